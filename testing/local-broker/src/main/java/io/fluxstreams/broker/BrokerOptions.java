package io.fluxstreams.broker;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * How to start a {@link LocalBroker}. Begin with {@link #defaults()} or {@link #clusterNode}.
 *
 * @param node this node's id, which is its index in both lists
 * @param ports every node's port for clients; a lone node may give 0 for any free one
 * @param controllerPorts every node's port for the metadata quorum, likewise
 * @param settings Kafka broker settings that replace the local defaults
 */
public record BrokerOptions(
        int node, List<Integer> ports, List<Integer> controllerPorts, Map<String, String> settings) {
    /** Checks that the ports describe a cluster with this node in it. */
    public BrokerOptions {
        ports = List.copyOf(ports);
        controllerPorts = List.copyOf(controllerPorts);
        settings = Map.copyOf(settings);
        if (ports.size() != controllerPorts.size() || node < 0 || node >= ports.size()) {
            throw new IllegalArgumentException("Node " + node + " does not fit the ports " + ports + " and "
                    + controllerPorts + ". Give one of each for every node, and number the nodes from 0.");
        }
        int lowest = ports.size() == 1 ? 0 : 1;
        for (List<Integer> list : List.of(ports, controllerPorts)) {
            if (list.stream().anyMatch(port -> port < lowest || port > 65_535)) {
                throw new IllegalArgumentException("The ports " + list + " must be from " + lowest + " to 65535.");
            }
        }
    }

    /** Returns a single node on free ports. */
    public static BrokerOptions defaults() {
        return clusterNode(0, List.of(0), List.of(0));
    }

    /**
     * Returns one node of a cluster; {@link LocalBroker#freePorts} finds ports. Start the nodes in parallel, since each
     * waits for a majority. Topics get up to three replicas, of which a majority must be in sync.
     */
    public static BrokerOptions clusterNode(int node, List<Integer> ports, List<Integer> controllerPorts) {
        return new BrokerOptions(node, ports, controllerPorts, Map.of());
    }

    /** Sets a single node's port for clients, for example to restart it where they expect it. */
    public BrokerOptions withPort(int port) {
        return new BrokerOptions(node, List.of(port), controllerPorts, settings);
    }

    /**
     * Overrides a Kafka broker setting. The listeners are named {@code CLIENT}, {@code INTERNAL} and {@code CONTROLLER}.
     * With {@code transaction.state.log.replication.factor=3} a single node cannot do transactions.
     */
    public BrokerOptions with(String name, String value) {
        Map<String, String> changed = new HashMap<>(settings);
        changed.put(name, value);
        return new BrokerOptions(node, ports, controllerPorts, changed);
    }

    /** Makes clients log in with {@code SASL_PLAINTEXT} and the {@code PLAIN} mechanism as this one user. */
    public BrokerOptions withSaslPlain(String user, String password) {
        return with("listener.security.protocol.map", "CLIENT:SASL_PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT")
                .with("listener.name.client.sasl.enabled.mechanisms", "PLAIN")
                .with(
                        "listener.name.client.plain.sasl.jaas.config",
                        "org.apache.kafka.common.security.plain.PlainLoginModule required " + quoted("user_" + user)
                                + "=" + quoted(password) + ";");
    }

    /**
     * Turns on the standard authorizer, so that a user who {@linkplain #withSaslPlain logs in} may do only what ACLs
     * allow. {@link LocalBroker#admin} may do everything.
     */
    public BrokerOptions withAuthorizer() {
        return with("authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer")
                .with("super.users", "User:ANONYMOUS");
    }

    private static String quoted(String text) {
        return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
    }
}
