package io.fluxstreams.faults;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import io.fluxstreams.process.Jvm;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import org.apache.kafka.common.utils.Utils;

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
