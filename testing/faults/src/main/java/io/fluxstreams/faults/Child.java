package io.fluxstreams.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.process.Jvm;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** Light JVMs, since seven of them may share two cores, that log to files and never outlive the run. */
final class Child {
    private Child() {}

    /** Starts a main class that keeps its log and temporary files in {@code home}. */
    static Jvm start(Path home, String heap, Class<?> main, List<String> args, Consumer<String> out) {
        Path tmp = home.resolve("tmp");
        try {
            // A killed JVM leaves its unpacked native libraries behind.
            Utils.delete(tmp.toFile());
            Files.createDirectories(tmp);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        List<String> flags = List.of(
                "-XX:+UnlockDiagnosticVMOptions",
                "-XX:-PrintWarnings",
                "-XX:-BytecodeVerificationRemote",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-Xms" + heap,
                "-Xmx" + heap,
                "-Djava.io.tmpdir=" + tmp,
                "-Dlog.level=" + System.getProperty("log.level", "INFO"));
        return Jvm.start(flags, main, args, out, line -> append(home.resolve("log"), line));
    }

    /** Sends {@code STOP} or {@code CONT} to a child, by the id that it has printed. */
    static void signal(@Nullable Jvm child, long pid, String signal) throws IOException, InterruptedException {
        runTool(child, "sh", "-c", "kill -s " + signal + " " + pid);
    }

    /** Runs a command that names a child's id, unless the child has ended: its id may then be another's. */
    static void runTool(@Nullable Jvm child, String... command) throws IOException, InterruptedException {
        if (child != null && child.isAlive()) {
            Process tool = new ProcessBuilder(command).redirectErrorStream(true).start();
            String said = new String(tool.getInputStream().readAllBytes(), UTF_8);
            if (tool.waitFor() != 0 && child.isAlive()) {
                throw new FluxStreamsException(String.join(" ", command) + " failed: " + said.strip());
            }
        }
    }

    /** Called in the child. */
    static void dieWithParent() {
        background("parent", () -> {
            Jvm.awaitRelease();
            Runtime.getRuntime().halt(1);
        });
    }

    static void background(String name, Runnable work) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        thread.start();
    }

    private static void append(Path log, String line) {
        try {
            Files.writeString(log, line + "\n", CREATE, APPEND);
        } catch (IOException e) {
            // The run is over and its directory gone. The pipe must be drained all the same.
        }
    }
}
