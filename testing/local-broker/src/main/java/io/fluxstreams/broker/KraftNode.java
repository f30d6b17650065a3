package io.fluxstreams.broker;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.BindException;
import java.nio.charset.StandardCharsets;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.metadata.storage.Formatter;

/** Kafka's server in this JVM. Apart from {@link LocalBroker}, which must also load beside another version's client. */
final class KraftNode {
    /** Fixed, so that nodes in separate processes agree without being told. */
    private static final String CLUSTER_ID = "Zmx1eC1sb2NhbC1rcmFmdA";

    private final DataDirectory directory;
    private final KafkaRaftServer server;

    /** Returns once the node serves clients. */
    KraftNode(DataDirectory directory, NodeSettings settings) throws Exception {
        this.directory = directory;
        server = startServer(directory, settings);
    }

    void awaitShutdown() {
        server.awaitShutdown();
    }

    /** Also releases the directory. */
    void stop() {
        try (directory) {
            server.shutdown();
            server.awaitShutdown();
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
            LocalBroker.listen(port).close();
        } catch (BindException e) {
            throw new BindException("port " + port + " is busy (" + e.getMessage() + "). Free it, or choose another.");
        }
    }
}
