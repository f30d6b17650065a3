package io.fluxstreams.sql.server.internal.command;

import io.fluxstreams.broker.BrokerOptions;
import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.sql.server.SqlServer;
import io.fluxstreams.sql.server.internal.shell.Screen;
import io.fluxstreams.sql.server.internal.shell.ShellFailure;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** A server in this process, with a broker too if no cluster is named. It stops when it is closed or the JVM exits. */
final class OwnServer implements AutoCloseable {
    static final int USUAL_PORT = 8088;

    private final Screen screen;
    private final Deque<AutoCloseable> started = new ArrayDeque<>();
    private final Thread hook = new Thread(this::stop, "flux-sql-exit");
    private @Nullable SqlServer server;
    private String description = "";

    private OwnServer(Screen screen) {
        this.screen = screen;
    }

    /** With a shell, the log goes to a file, and any free port will do if the usual one is taken. */
    static OwnServer start(CommandLine line, Screen screen, boolean withShell) {
        Map<String, String> properties = ServerOptions.properties(line);
        if (withShell && !properties.containsKey("listeners") && !isFree(USUAL_PORT)) {
            properties.putIfAbsent(ServerOptions.PORT, "0");
        }
        OwnServer own = new OwnServer(screen);
        Runtime.getRuntime().addShutdownHook(own.hook);
        try {
            own.open(properties, ServerOptions.needsBroker(line, properties), withShell);
            return own;
        } catch (IOException e) {
            own.close();
            throw new ShellFailure(
                    ShellFailure.MISTAKE,
                    "Cannot create the data directory " + e.getMessage() + ". Choose another with --data-dir.");
        } catch (IllegalArgumentException | IllegalStateException | UncheckedIOException | FluxStreamsException e) {
            own.close();
            throw new ShellFailure(ShellFailure.MISTAKE, String.valueOf(e.getMessage()));
        }
    }

    String url() {
        return Objects.requireNonNull(server).uri().toString();
    }

    /** Where its data is, in lines for the user. */
    String description() {
        return description;
    }

    @Override
    public void close() {
        stop();
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException e) {
            // The JVM is already exiting.
        }
    }

    /** A signal during the start waits for it, so that everything is stopped. */
    private synchronized void open(Map<String, String> properties, boolean withBroker, boolean withShell)
            throws IOException {
        String given = properties.get(ServerOptions.STATE);
        if (withBroker || withShell) {
            Path directory = given == null ? temporaryDirectory() : Files.createDirectories(Path.of(given));
            if (withShell) {
                Logging.toFile(directory.resolve("flux-sql.log"));
            }
            if (withBroker || given == null) {
                properties.put(ServerOptions.STATE, directory.resolve("state").toString());
            }
            if (withBroker) {
                screen.remark("Starting a local Kafka broker and a server...");
                // Rows with old timestamps must not expire under someone who is trying things out.
                LocalBroker broker = LocalBroker.start(
                        directory.resolve("broker"), BrokerOptions.defaults().with("log.retention.ms", "-1"));
                started.push(broker);
                properties.put(ServerOptions.BROKERS, broker.bootstrapServers());
                description = "Kafka is at " + broker.bootstrapServers()
                        + (given == null
                                ? ". Its data is deleted at the end; --data-dir keeps it."
                                : ", with its data in " + directory + ".");
            } else {
                description = "Persistent queries run while this shell, or another server of the service, does.";
            }
        }
        server = SqlServer.start(properties);
        started.push(server);
    }

    private Path temporaryDirectory() throws IOException {
        File directory = Files.createTempDirectory("flux-sql-").toFile();
        started.push(() -> Utils.delete(directory));
        return directory.toPath();
    }

    private synchronized void stop() {
        while (!started.isEmpty()) {
            try {
                started.pop().close();
            } catch (Exception e) {
                screen.remark("warning: The stop was not clean: " + e.getMessage());
            }
        }
    }

    private static boolean isFree(int port) {
        try (ServerSocket probe = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return probe.isBound();
        } catch (IOException e) {
            return false;
        }
    }
}
