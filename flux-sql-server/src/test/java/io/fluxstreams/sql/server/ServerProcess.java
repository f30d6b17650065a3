package io.fluxstreams.sql.server;

import static io.fluxstreams.sql.server.Answer.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fluxstreams.broker.LocalBroker;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A server in a JVM of its own with a heap of 1 GiB, which can be killed and started again on the same port. */
final class ServerProcess implements AutoCloseable {
    final TestServer client;

    private final Map<String, String> properties;
    private final Path log;
    private Process process;

    ServerProcess(Map<String, String> service, Path directory, String name) throws IOException {
        URI uri = URI.create("http://127.0.0.1:" + LocalBroker.freePorts(1).get(0));
        properties = new HashMap<>(service);
        properties.put("listeners", uri.toString());
        client = new TestServer(properties, uri, () -> {});
        log = Path.of("target", "server-" + name + ".log");
        Files.deleteIfExists(log);
        process = launch(directory);
    }

    public static void main(String[] arguments) throws IOException {
        Map<String, String> properties = new HashMap<>();
        for (int i = 0; i < arguments.length; i += 2) {
            properties.put(arguments[i], arguments[i + 1]);
        }
        SqlServer server = SqlServer.start(properties);
        // The input ends when the test closes it, or dies.
        System.in.readAllBytes();
        server.close();
        System.exit(0);
    }

    void awaitAnswer() {
        await().atMost(PATIENCE.multipliedBy(3))
                .failFast(() -> !process.isAlive())
                .ignoreException(UncheckedIOException.class)
                .until(() -> client.get("/info").statusCode() == 200);
    }

    void restart(Path directory) throws IOException {
        process = launch(directory);
        awaitAnswer();
    }

    void stop() throws IOException, InterruptedException {
        process.getOutputStream().close();
        assertThat(process.waitFor()).isZero();
    }

    /** Those that Linux counts, so also the JVM's own and RocksDB's. */
    long threads() throws IOException {
        try (Stream<Path> tasks = Files.list(Path.of("/proc", Long.toString(process.pid()), "task"))) {
            return tasks.count();
        }
    }

    Duration cpuTime() {
        return process.info().totalCpuDuration().orElseThrow();
    }

    /** The nanoseconds of CPU by thread id, of the threads whose names match. Linux keeps 15 characters of a name. */
    Map<Path, Long> cpuNanos(String names) {
        Map<Path, Long> nanos = new HashMap<>();
        for (File task : new File("/proc/" + process.pid() + "/task").listFiles()) {
            Path thread = task.toPath();
            try {
                if (Files.readString(thread.resolve("comm")).strip().matches(names)) {
                    nanos.put(
                            thread,
                            Long.valueOf(Files.readString(thread.resolve("schedstat"))
                                    .split(" ", 2)[0]));
                }
            } catch (IOException ended) {
                // It was idle, or it would not have ended.
            }
        }
        return nanos;
    }

    void kill() {
        process.destroyForcibly().onExit().join();
    }

    @Override
    public void close() {
        kill();
    }

    private Process launch(Path directory) throws IOException {
        properties.put("ksql.streams.state.dir", directory.toString());
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx1g",
                "-XX:+ExitOnOutOfMemoryError",
                "-cp",
                System.getProperty("java.class.path"),
                ServerProcess.class.getName()));
        properties.forEach((name, value) -> command.addAll(List.of(name, value)));
        return new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()))
                .start();
    }
}
