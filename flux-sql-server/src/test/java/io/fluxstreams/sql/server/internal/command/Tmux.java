package io.fluxstreams.sql.server.internal.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** A real terminal that a test types into and looks at: a tmux server of its own, with one window. */
final class Tmux implements AutoCloseable {
    private final Path socket;

    /** Runs a script of {@code sh}, with the directory as its home. */
    Tmux(Path directory, int width, int height, String script) throws IOException {
        socket = directory.resolve("tmux");
        Path file = Files.writeString(directory.resolve("run.sh"), "export HOME='" + directory + "'\n" + script);
        run("-f", "/dev/null", "new-session", "-d", "-x", "" + width, "-y", "" + height, "sh", file.toString());
    }

    static boolean isInstalled() {
        return Stream.of(System.getenv("PATH").split(":", -1))
                .anyMatch(dir -> Files.isExecutable(Path.of(dir, "tmux")));
    }

    /** Sends each character as a key. It goes as bytes, so that no locale has a say. */
    void type(String text) {
        List<String> command = new ArrayList<>(List.of("send-keys", "-H"));
        for (byte b : text.replace('\n', '\r').getBytes(UTF_8)) {
            command.add(Integer.toHexString(b & 0xFF));
        }
        run(command.toArray(String[]::new));
    }

    /** Presses a key such as {@code Up} or {@code C-c}. */
    void press(String key) {
        run("send-keys", key);
    }

    void resize(int width, int height) {
        run("resize-window", "-x", "" + width, "-y", "" + height);
    }

    /** Waits until the text on the screen passes a check. */
    void shows(Consumer<String> check) {
        await().atMost(Duration.ofSeconds(90))
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(50))
                .untilAsserted(() -> check.accept(run("capture-pane", "-p").stripTrailing()));
    }

    void showsAtTheEnd(String text) {
        shows(screen -> assertThat(screen).endsWith(text.stripTrailing()));
    }

    @Override
    public void close() {
        long pane = Long.parseLong(run("display-message", "-p", "#{pane_pid}").strip());
        ProcessHandle.of(pane).ifPresent(shell -> shell.descendants().forEach(ProcessHandle::destroyForcibly));
        run("kill-server");
    }

    private String run(String... arguments) {
        List<String> command = new ArrayList<>(List.of("tmux", "-u", "-S", socket.toString()));
        command.addAll(List.of(arguments));
        try {
            ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
            builder.environment().put("LC_ALL", "C.UTF-8");
            Process process = builder.start();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            assertThat(process.onExit().join().exitValue()).as(output).isZero();
            return output;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
