package io.fluxstreams.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** A class of this class path, running in a JVM of its own. Closing kills it if it is still alive. */
public final class Jvm implements AutoCloseable {
    private final Process process;
    private final List<Thread> readers;

    private Jvm(Process process, Consumer<String> out, Consumer<String> err) {
        this.process = process;
        this.readers = List.of(relay(process.inputReader(UTF_8), out), relay(process.errorReader(UTF_8), err));
    }

    /** Starts a main class. Each line of its standard output and error is handed on, from a thread for each. */
    public static Jvm start(
            List<String> flags, Class<?> main, List<String> args, Consumer<String> out, Consumer<String> err) {
        return start(flags, List.of("-cp", System.getProperty("java.class.path"), main.getName()), args, out, err);
    }

    /** Starts a jar, with the class path that its manifest gives. */
    public static Jvm start(
            List<String> flags, Path jar, List<String> args, Consumer<String> out, Consumer<String> err) {
        return start(flags, List.of("-jar", jar.toString()), args, out, err);
    }

    private static Jvm start(
            List<String> flags, List<String> program, List<String> args, Consumer<String> out, Consumer<String> err) {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.add("--enable-native-access=ALL-UNNAMED");
        command.addAll(flags);
        command.addAll(program);
        command.addAll(args);
        try {
            return new Jvm(new ProcessBuilder(command).start(), out, err);
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot start " + command.get(0), e);
        }
    }

    /** In a child: blocks until the parent calls {@link #release} or dies, so that no child outlives its parent. */
    public static void awaitRelease() {
        try {
            System.in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Writes a line to its standard input. */
    public void send(String line) throws IOException {
        process.getOutputStream().write((line + "\n").getBytes(UTF_8));
        process.getOutputStream().flush();
    }

    /** Ends the child's {@link #awaitRelease}. */
    public void release() throws IOException {
        process.getOutputStream().close();
    }

    /** Sends SIGTERM. */
    public void terminate() {
        // Process.destroy would also close the pipes, and lose the last lines.
        process.toHandle().destroy();
    }

    /** Whether it has not exited yet. */
    public boolean isAlive() {
        return process.isAlive();
    }

    /** Returns the exit status, once all output has been handed on. */
    public int awaitExit(Duration limit) throws InterruptedException {
        if (!process.waitFor(limit.toSeconds(), SECONDS)) {
            throw new IllegalStateException("Process " + process.pid() + " is still running after " + limit);
        }
        for (Thread reader : readers) {
            reader.join();
        }
        return process.exitValue();
    }

    /** The processor time that all its threads have used; zero once it has exited. */
    public Duration cpuTime() {
        return process.info().totalCpuDuration().orElse(Duration.ZERO);
    }

    /** The most memory that it has had resident, native memory included. Only Linux tells. */
    public OptionalLong peakBytes() {
        try (Stream<String> status = Files.lines(Path.of("/proc", String.valueOf(process.pid()), "status"))) {
            return status.filter(line -> line.startsWith("VmHWM:"))
                    .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) * 1024)
                    .findFirst();
        } catch (IOException e) {
            return OptionalLong.empty();
        }
    }

    /** Sends SIGKILL, and waits until the process is gone. */
    public void kill() {
        process.toHandle().destroyForcibly();
        process.onExit().join();
    }

    @Override
    public void close() {
        kill();
    }

    private static Thread relay(BufferedReader from, Consumer<String> to) {
        Thread thread = new Thread(
                () -> {
                    try (from) {
                        for (String line = from.readLine(); line != null; line = from.readLine()) {
                            to.accept(line);
                        }
                    } catch (IOException e) {
                        to.accept("(The rest of the output is lost: " + e + ")");
                    }
                },
                "child-output");
        thread.setDaemon(true);
        thread.start();
        return thread;
    }
}
