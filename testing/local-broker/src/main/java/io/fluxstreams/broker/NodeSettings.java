package io.fluxstreams.broker;

import static java.util.stream.Collectors.joining;

import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import java.util.stream.IntStream;

/** The Kafka settings of one node, once its ports are known: light on memory and disk, and quick to notice failure. */
record NodeSettings(BrokerOptions options, List<Integer> ports, List<Integer> controllerPorts, int internalPort) {
    static final String HOST = "127.0.0.1";

    static NodeSettings choosePorts(BrokerOptions options) {
        List<Integer> free = LocalBroker.freePorts(3 + 2 * options.ports().size()).stream()
                .filter(port -> !options.ports().contains(port)
                        && !options.controllerPorts().contains(port))
                .toList();
        return new NodeSettings(
                options,
                orElse(options.ports(), free.get(0)),
                orElse(options.controllerPorts(), free.get(1)),
                free.get(2));
    }

    private static List<Integer> orElse(List<Integer> wanted, int free) {
        return wanted.equals(List.of(0)) ? List.of(free) : wanted;
    }

    int port() {
        return ports.get(options.node());
    }

    int controllerPort() {
        return controllerPorts.get(options.node());
    }

    String bootstrapServers() {
        return ports.stream().map(NodeSettings::address).collect(joining(","));
    }

    static String address(int port) {
        return HOST + ":" + port;
    }

    Properties toProperties(Path logDir) {
        Properties all = new Properties();
        String listeners = "CLIENT://" + address(port()) + ",INTERNAL://" + address(internalPort) + ",CONTROLLER://"
                + address(controllerPort());
        all.put("process.roles", "broker,controller");
        all.put("node.id", String.valueOf(options.node()));
        all.put("log.dirs", logDir.toString());
        all.put("listeners", listeners);
        all.put("advertised.listeners", listeners);
        all.put("listener.security.protocol.map", "CLIENT:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT");
        all.put("inter.broker.listener.name", "INTERNAL");
        all.put("controller.listener.names", "CONTROLLER");
        all.put(
                "controller.quorum.voters",
                IntStream.range(0, ports.size())
                        .mapToObj(node -> node + "@" + address(controllerPorts.get(node)))
                        .collect(joining(",")));
        all.put("auto.create.topics.enable", "false");

        int replicas = Math.min(3, ports.size());
        String inSync = String.valueOf(replicas / 2 + 1);
        all.put("default.replication.factor", String.valueOf(replicas));
        all.put("min.insync.replicas", inSync);
        for (String topic : List.of("offsets.topic", "transaction.state.log", "share.coordinator.state.topic")) {
            all.put(topic + ".replication.factor", String.valueOf(replicas));
            all.put(topic + ".num.partitions", "2");
        }
        all.put("transaction.state.log.min.isr", inSync);
        all.put("share.coordinator.state.topic.min.isr", inSync);

        all.put("log.cleaner.dedupe.buffer.size", String.valueOf(8 << 20));
        all.put("log.index.size.max.bytes", String.valueOf(512 << 10));
        all.put("num.network.threads", "2");
        all.put("num.io.threads", "4");
        all.put("background.threads", "2");

        all.put("group.initial.rebalance.delay.ms", "0");
        all.put("group.min.session.timeout.ms", "500");
        all.put("transaction.abort.timed.out.transaction.cleanup.interval.ms", "500");
        // A killed node cannot rejoin until its session has expired; a short one fences live nodes on a busy machine.
        all.put("broker.session.timeout.ms", "4000");
        all.put("broker.heartbeat.interval.ms", "250");

        all.putAll(options.settings());
        return all;
    }
}
