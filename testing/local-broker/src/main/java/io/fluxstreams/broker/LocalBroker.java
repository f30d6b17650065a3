package io.fluxstreams.broker;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** A running KRaft node, broker and controller in one. Its methods block. It creates no topic unasked. */
public final class LocalBroker implements AutoCloseable {
    /** The system property that gives {@link #shared} the address of a broker that is already running. */
    private static final String EXTERNAL = "flux.test.broker";

    private static final int START_ATTEMPTS = 3;
    private static final long TOPIC_TIMEOUT_NANOS = 60_000_000_000L;

    private static @Nullable LocalBroker shared;

    private final @Nullable KraftNode node;
    private final String bootstrapServers;
    private final int port;
    private final String adminServers;
    private @Nullable Admin admin;
    private volatile boolean closeable = true;

    private LocalBroker(KraftNode node, NodeSettings settings) {
        this.node = node;
        bootstrapServers = settings.bootstrapServers();
        port = settings.port();
        adminServers = NodeSettings.address(settings.internalPort());
    }

    private LocalBroker(String externalAddress) {
        node = null;
        bootstrapServers = externalAddress;
        port = Integer.parseInt(externalAddress.substring(externalAddress.lastIndexOf(':') + 1));
        adminServers = externalAddress;
        closeable = false;
    }

    /** Starts a single node on free ports, with whatever data an earlier one left in the directory. */
    public static LocalBroker start(Path dataDir) {
        return start(dataDir, BrokerOptions.defaults());
    }

    /** Starts a node, with whatever data an earlier one left in the directory, and returns once it serves clients. */
    public static LocalBroker start(Path dataDir, BrokerOptions options) {
        DataDirectory directory = DataDirectory.lock(dataDir);
        for (int attempt = 1; ; attempt++) {
            NodeSettings settings = NodeSettings.choosePorts(options);
            try {
                return new LocalBroker(new KraftNode(directory, settings), settings);
            } catch (Exception e) {
                // Another process can take a free port between our finding it and Kafka's binding it.
                if (attempt == START_ATTEMPTS || !(rootCause(e) instanceof BindException)) {
                    directory.close();
                    throw new IllegalStateException(
                            "Cannot start a broker in " + dataDir + ": "
                                    + rootCause(e).getMessage(),
                            e);
                }
            }
        }
    }

    /**
     * Returns this JVM's one broker for tests, starting it on first use. It is stopped and its data removed at exit, and
     * ignores {@link #close}. Give topics and groups names of their own.
     *
     * <p>If the system property {@code flux.test.broker} has a {@code host:port}, that broker is used instead.
     */
    public static synchronized LocalBroker shared() {
        if (shared == null && System.getProperty(EXTERNAL) != null) {
            shared = new LocalBroker(System.getProperty(EXTERNAL));
        }
        if (shared == null) {
            Path dir;
            try {
                dir = Files.createTempDirectory("flux-broker-");
            } catch (IOException e) {
                throw new UncheckedIOException("Cannot create a temporary directory. Check java.io.tmpdir.", e);
            }
            BrokerOptions options = BrokerOptions.defaults()
                    // Tests use timestamps near zero, which the default retention would delete at its next check.
                    .with("log.retention.hours", "2000000")
                    // Nobody reads its JMX beans, follows its metadata log or takes over its partitions.
                    .with("metric.reporters", "")
                    .with("metadata.max.idle.interval.ms", "0")
                    .with("controlled.shutdown.enable", "false");
            LocalBroker broker = start(dir, options);
            broker.closeable = false;
            Runtime.getRuntime().addShutdownHook(new Thread(() -> broker.stopAndDelete(dir), "local-broker-exit"));
            shared = broker;
        }
        return shared;
    }

    /** Returns distinct loopback ports that are free at this moment. */
    public static List<Integer> freePorts(int count) {
        List<ServerSocket> sockets = new ArrayList<>();
        try {
            while (sockets.size() < count) {
                sockets.add(listen(0));
            }
            return sockets.stream().map(ServerSocket::getLocalPort).toList();
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot listen on " + NodeSettings.HOST, e);
        } finally {
            sockets.forEach(socket -> Utils.closeQuietly(socket, "probe"));
        }
    }

    /**
     * Runs a node until the process is stopped, printing {@code READY host:port} once it serves. The arguments are {@code
     * DIR NODE PORT,PORT,... CONTROLLER_PORT,CONTROLLER_PORT,... [name=value]...}, as for {@link BrokerOptions}.
     */
    public static void main(String[] args) {
        if (args.length < 4 || Arrays.stream(args).skip(4).anyMatch(setting -> !setting.contains("="))) {
            System.err.println("Usage: LocalBroker DIR NODE PORT,... CONTROLLER_PORT,... [name=value]...");
            System.exit(2);
        }
        BrokerOptions options = BrokerOptions.clusterNode(Integer.parseInt(args[1]), ports(args[2]), ports(args[3]));
        for (int i = 4; i < args.length; i++) {
            String[] setting = args[i].split("=", 2);
            options = options.with(setting[0], setting[1]);
        }
        LocalBroker broker = start(Path.of(args[0]), options);
        Runtime.getRuntime().addShutdownHook(new Thread(broker::close, "local-broker-exit"));
        System.out.println("READY " + NodeSettings.address(broker.port()));
        Objects.requireNonNull(broker.node).awaitShutdown();
    }

    /** Returns the client addresses of every node in the cluster. */
    public String bootstrapServers() {
        return bootstrapServers;
    }

    /** Returns this node's port for clients. */
    public int port() {
        return port;
    }

    /** Creates a topic unless it exists, and waits until each of its partitions is served. */
    public void createTopic(String name, int partitions) {
        createTopic(name, partitions, Map.of());
    }

    /** Does the same with topic settings, such as {@code cleanup.policy}. */
    public void createTopic(String name, int partitions, Map<String, String> topicSettings) {
        Map<String, String> all = new HashMap<>(topicSettings);
        if (node == null) {
            // Tests use timestamps near zero, and an external broker may limit them by default.
            all.putIfAbsent("message.timestamp.before.max.ms", Long.toString(Long.MAX_VALUE - 1));
            all.putIfAbsent("message.timestamp.after.max.ms", Long.toString(Long.MAX_VALUE - 1));
        }
        NewTopic topic = new NewTopic(name, Optional.of(partitions), Optional.empty()).configs(all);
        try {
            try {
                admin().createTopics(List.of(topic)).all().get();
            } catch (ExecutionException e) {
                if (!(e.getCause() instanceof TopicExistsException)) {
                    throw e;
                }
            }
            awaitLeaders(name);
        } catch (ExecutionException e) {
            throw new IllegalStateException(
                    "Cannot create the topic " + name + ": " + rootCause(e).getMessage(), e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("Interrupted while creating the topic " + name, e);
        }
    }

    /** Returns a client that may do everything, whatever security other clients are given. Do not close it. */
    public synchronized Admin admin() {
        if (admin == null) {
            admin = Admin.create(Map.of("bootstrap.servers", adminServers, "retry.backoff.ms", "10"));
        }
        return admin;
    }

    /** Stops the node cleanly and keeps its data. Closing again does nothing. */
    @Override
    public synchronized void close() {
        if (closeable) {
            closeable = false;
            stop();
        }
    }

    private synchronized void stop() {
        if (admin != null) {
            admin.close(Duration.ZERO);
        }
        Objects.requireNonNull(node).stop();
    }

    private void stopAndDelete(Path directory) {
        stop();
        try {
            Utils.delete(directory.toFile());
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot remove " + directory, e);
        }
    }

    private void awaitLeaders(String topic) throws ExecutionException, InterruptedException {
        long start = System.nanoTime();
        while (true) {
            try {
                Map<TopicPartition, OffsetSpec> ends = new HashMap<>();
                admin().describeTopics(List.of(topic)).allTopicNames().get().values().stream()
                        .flatMap(description -> description.partitions().stream())
                        .forEach(info -> ends.put(new TopicPartition(topic, info.partition()), OffsetSpec.latest()));
                admin().listOffsets(ends).all().get();
                return;
            } catch (ExecutionException e) {
                if (!(e.getCause() instanceof RetriableException) || System.nanoTime() - start > TOPIC_TIMEOUT_NANOS) {
                    throw e;
                }
                Thread.sleep(10);
            }
        }
    }

    static ServerSocket listen(int port) throws IOException {
        return new ServerSocket(port, 1, InetAddress.getAllByName(NodeSettings.HOST)[0]);
    }

    private static List<Integer> ports(String list) {
        return Arrays.stream(list.split(",", -1)).map(Integer::valueOf).toList();
    }

    private static Throwable rootCause(Throwable error) {
        Throwable cause = error.getCause();
        return cause == null ? error : rootCause(cause);
    }
}
