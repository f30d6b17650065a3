package io.fluxstreams.samples;

import static org.awaitility.Awaitility.await;

import io.fluxstreams.process.Jvm;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A command of the samples in a real process. */
final class Sample implements AutoCloseable {
    static final Duration PATIENCE = Duration.ofSeconds(150);

    final List<String> out = new CopyOnWriteArrayList<>();
    final List<String> err = new CopyOnWriteArrayList<>();
    final Jvm jvm;

    /** Its temporary files go to {@code tmp}. */
    Sample(Path tmp, List<String> args) {
        List<String> flags = List.of(
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Xmx256m",
                "-Dfile.encoding=US-ASCII",
                "-Djava.io.tmpdir=" + tmp);
        jvm = Jvm.start(flags, Main.class, args, out::add, line -> {
            err.add(line);
            System.err.println(line);
        });
    }

    /** Waits until it is running, and returns the address in the line that it offers to try. */
    URI awaitChanges() {
        await().atMost(PATIENCE).until(() -> !jvm.isAlive() || err.stream().anyMatch(line -> line.contains("curl")));
        return err.stream()
                .filter(line -> line.contains("curl"))
                .map(line -> URI.create(line.substring(line.indexOf("http://"))))
                .findFirst()
                .orElseThrow(() -> new AssertionError("It exited: " + err));
    }

    int awaitExit() throws InterruptedException {
        return jvm.awaitExit(PATIENCE);
    }

    @Override
    public void close() {
        jvm.close();
    }
}
