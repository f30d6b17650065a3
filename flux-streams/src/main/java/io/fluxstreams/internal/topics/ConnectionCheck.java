package io.fluxstreams.internal.topics;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.config.EngineConfig;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeConfigsOptions;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.utils.Utils;

/** Connects to the brokers, and diagnoses the problems that the clients would otherwise retry for ever. */
public final class ConnectionCheck {
    private static final int PROBE_MILLIS = 500;
    private static final int MAX_PROBES = 3;
    private static final int SETTINGS_TIMEOUT_MILLIS = 5000;
    /** How long to wait for more brokers, in case a cluster that is too small is still starting. */
    private static final Duration CLUSTER_STARTUP_WAIT = Duration.ofSeconds(3);

    private ConnectionCheck() {}

    /** Connects and logs in. */
    public static AdminCalls connect(EngineConfig config) {
        return connect(config, new AdminClients(config.clientId()));
    }

    static AdminCalls connect(EngineConfig config, AdminClients clients) {
        AdminCalls cluster = new AdminCalls(config, clients);
        try {
            brokers(cluster);
            return cluster;
        } catch (FluxStreamsException e) {
            cluster.close();
            Throwable cause = e.getCause();
            if (cause instanceof AuthenticationException) {
                throw cluster.failure("log in to the brokers at " + config.bootstrapServers(), cause);
            }
            throw cause instanceof TimeoutException || isUnresolvable(config) ? unreachable(config, e) : e;
        }
    }

    /** Refuses a cluster that cannot hold a group's offsets, or run the transactions that the guarantee needs. */
    static void requireCoordinators(AdminCalls cluster) {
        List<String> problems = cluster.deadline(CLUSTER_STARTUP_WAIT).poll(() -> problems(cluster), List::isEmpty);
        if (!problems.isEmpty()) {
            throw new FluxStreamsException(String.join(" ", problems));
        }
    }

    static Admin createAdmin(EngineConfig config, Map<String, Object> properties) {
        try {
            return Admin.create(properties);
        } catch (KafkaException e) {
            if (isUnresolvable(config)) {
                throw unreachable(config, e);
            }
            StringBuilder why = new StringBuilder();
            for (Throwable cause = e.getCause() == null ? e : e.getCause(); cause != null; cause = cause.getCause()) {
                why.append(AdminCalls.sentence(cause)).append(' ');
            }
            throw new FluxStreamsException(
                    "Cannot make a Kafka client: " + why + "Check the client settings, such as sasl. and ssl. ones.",
                    e);
        }
    }

    private static Collection<Node> brokers(AdminCalls cluster) {
        return cluster.await(
                "list the brokers", cluster.admin().describeCluster().nodes());
    }

    private static List<String> problems(AdminCalls cluster) {
        Collection<Node> brokers = brokers(cluster);
        ReportedConfig settings = brokers.stream()
                .findFirst()
                .map(broker -> settingsOf(cluster, broker))
                .orElse(ReportedConfig.UNKNOWN);
        List<String> problems = new ArrayList<>();
        String size = "it has " + brokers.size() + (brokers.size() == 1 ? " broker" : " brokers");
        long offsetReplicas =
                settings.number("offsets.topic.replication.factor").orElse(0L);
        if (offsetReplicas > brokers.size() && isKnownToBeMissing(cluster, "__consumer_offsets")) {
            problems.add("The cluster cannot keep a group's offsets: " + size + ", but offsets.topic.replication.factor"
                    + " is " + offsetReplicas + ". Start more brokers, or lower that setting on the brokers.");
        }
        if (!cluster.config().exactlyOnce()) {
            return problems;
        }
        long replicas =
                settings.number("transaction.state.log.replication.factor").orElse(0L);
        long inSync = settings.number("transaction.state.log.min.isr").orElse(0L);
        if (replicas > brokers.size() && isKnownToBeMissing(cluster, "__transaction_state")) {
            problems.add("The cluster cannot do transactions: " + size
                    + ", but transaction.state.log.replication.factor"
                    + " is " + replicas + " and transaction.state.log.min.isr is " + inSync + ". Start more brokers,"
                    + " lower both settings on the brokers, or set processing.guarantee=at_least_once.");
        }
        long maxTimeout = settings.number("transaction.max.timeout.ms").orElse(Long.MAX_VALUE);
        long timeout = cluster.config().transactionTimeout().toMillis();
        if (timeout > maxTimeout) {
            problems.add("The brokers refuse a transaction.timeout.ms of " + timeout + ", since their"
                    + " transaction.max.timeout.ms is " + maxTimeout + ". Lower the one, or raise the other.");
        }
        return problems;
    }

    /** Managed clusters deny this request, reject it as invalid, or leave it unanswered. The checks can do without. */
    private static ReportedConfig settingsOf(AdminCalls cluster, Node broker) {
        ConfigResource resource = new ConfigResource(ConfigResource.Type.BROKER, broker.idString());
        DescribeConfigsOptions options = new DescribeConfigsOptions().timeoutMs(SETTINGS_TIMEOUT_MILLIS);
        return cluster.awaitUnless(
                        KafkaException.class,
                        "read the settings of broker " + broker.id(),
                        cluster.admin()
                                .describeConfigs(List.of(resource), options)
                                .all())
                .map(all -> all.get(resource))
                .map(ReportedConfig::new)
                .orElse(ReportedConfig.UNKNOWN);
    }

    /** A list of the topics cannot tell, because it leaves out those that this user may not describe. */
    private static boolean isKnownToBeMissing(AdminCalls cluster, String topic) {
        try {
            return cluster.describe(List.of(topic)).isEmpty();
        } catch (FluxStreamsException e) {
            if (AdminCalls.isRefusal(e)) {
                return false;
            }
            throw e;
        }
    }

    private static FluxStreamsException unreachable(EngineConfig config, RuntimeException failure) {
        String findings = addresses(config).stream()
                .limit(MAX_PROBES)
                .map(ConnectionCheck::probe)
                .collect(Collectors.joining(" "));
        return new FluxStreamsException(
                "Cannot reach the brokers at " + config.bootstrapServers() + ". " + findings,
                failure instanceof FluxStreamsException ? failure.getCause() : failure);
    }

    private static boolean isUnresolvable(EngineConfig config) {
        return !Thread.currentThread().isInterrupted()
                && addresses(config).stream().allMatch(InetSocketAddress::isUnresolved);
    }

    private static List<InetSocketAddress> addresses(EngineConfig config) {
        List<InetSocketAddress> addresses = new ArrayList<>();
        for (String address : config.bootstrapServers().split(",", -1)) {
            addresses.add(new InetSocketAddress(Utils.getHost(address), Utils.getPort(address)));
        }
        return addresses;
    }

    private static String probe(InetSocketAddress address) {
        if (address.isUnresolved()) {
            return "The name " + address.getHostString() + " does not resolve: correct bootstrap.servers.";
        }
        String where = address.getHostString() + ":" + address.getPort();
        try (Socket socket = new Socket()) {
            socket.connect(address, PROBE_MILLIS);
            return where + " accepts connections, but gave no answer within startup.timeout.ms: check that it is a"
                    + " broker, that security.protocol matches its listener, and its advertised.listeners.";
        } catch (IOException e) {
            return where + " accepts no connection (" + e.getMessage() + "): start the broker, or correct"
                    + " bootstrap.servers.";
        }
    }
}
