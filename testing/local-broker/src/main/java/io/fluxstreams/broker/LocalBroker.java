package io.fluxstreams.broker;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.metadata.storage.Formatter;
import org.jspecify.annotations.Nullable;

/** A running KRaft node, broker and controller in one. Its methods block. It creates no topic unasked. */
public final class LocalBroker implements AutoCloseable {
    /** Fixed, so that nodes in separate processes agree without being told. */
    private static final String CLUSTER_ID = "Zmx1eC1sb2NhbC1rcmFmdA";

    private static final int START_ATTEMPTS = 3;
    private static final long TOPIC_TIMEOUT_NANOS = 60_000_000_000L;

    private static @Nullable LocalBroker shared;

    private final DataDirectory directory;
    private final NodeSettings settings;
    private final KafkaRaftServer server;
    private @Nullable Admin admin;
    private volatile boolean closeable = true;

    private LocalBroker(DataDirectory directory, NodeSettings settings, KafkaRaftServer server) {
        this.directory = directory;
        this.settings = settings;
        this.server = server;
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
                return new LocalBroker(directory, settings, startServer(directory, settings));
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
     */
    public static synchronized LocalBroker shared() {
        if (shared == null) {
            Path dir;
            try {
                dir = Files.createTempDirectory("flux-broker-");
            } catch (IOException e) {
                throw new UncheckedIOException("Cannot create a temporary directory. Check java.io.tmpdir.", e);
            }
            // Tests use timestamps near zero, which the default retention would delete under them at its next check.
            LocalBroker broker = start(dir, BrokerOptions.defaults().with("log.retention.hours", "2000000"));
            broker.closeable = false;
            Runtime.getRuntime().addShutdownHook(new Thread(broker::stopAndDelete, "local-broker-exit"));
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
        broker.server.awaitShutdown();
    }

    /** Returns the client addresses of every node in the cluster. */
    public String bootstrapServers() {
        return settings.bootstrapServers();
    }

    /** Returns this node's port for clients. */
    public int port() {
        return settings.port();
    }

    /** Creates a topic unless it exists, and waits until each of its partitions is served. */
    public void createTopic(String name, int partitions) {
        createTopic(name, partitions, Map.of());
    }

    /** Does the same with topic settings, such as {@code cleanup.policy}. */
    public void createTopic(String name, int partitions, Map<String, String> topicSettings) {
        NewTopic topic = new NewTopic(name, Optional.of(partitions), Optional.empty()).configs(topicSettings);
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

    /** Stops the node cleanly and keeps its data. Closing again does nothing. */
    @Override
    public synchronized void close() {
        if (closeable) {
            closeable = false;
            stop();
        }
    }

    private synchronized void stop() {
        try (directory) {
            if (admin != null) {
                admin.close(Duration.ZERO);
            }
            server.shutdown();
            server.awaitShutdown();
        }
    }

    private void stopAndDelete() {
        stop();
        try {
            Utils.delete(directory.path().toFile());
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot remove " + directory.path(), e);
        }
    }

    /** Uses the internal listener, which stays plain whatever security clients are given. */
    private synchronized Admin admin() {
        if (admin == null) {
            admin = Admin.create(Map.of(
                    "bootstrap.servers", NodeSettings.address(settings.internalPort()), "retry.backoff.ms", "10"));
        }
        return admin;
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

    private static KafkaRaftServer startServer(DataDirectory directory, NodeSettings settings) throws Exception {
        requireFree(settings.port());
        requireFree(settings.controllerPort());
        KafkaConfig config = KafkaConfig.fromProps(settings.toProperties(directory.logs()), false);
        new Formatter()
                .setPrintStream(new PrintStream(OutputStream.nullOutputStream(), false, StandardCharsets.UTF_8))
                .setClusterId(CLUSTER_ID)
                .setNodeId(settings.options().node())
                .setControllerListenerName("CONTROLLER")
                .addDirectory(directory.logs().toString())
                .setMetadataLogDirectory(directory.logs().toString())
                .setIgnoreFormatted(true)
                .run();
        KafkaRaftServer server = new KafkaRaftServer(config, Time.SYSTEM);
        try {
            server.startup();
        } catch (Exception e) {
            server.shutdown();
            throw e;
        }
        return server;
    }

    private static void requireFree(int port) throws IOException {
        try {
            listen(port).close();
        } catch (BindException e) {
            throw new BindException("port " + port + " is busy (" + e.getMessage() + "). Free it, or choose another.");
        }
    }

    private static ServerSocket listen(int port) throws IOException {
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
