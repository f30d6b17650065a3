package io.fluxstreams.nexmark;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.process.Jvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/**
 * A side's JVM, which runs one query after another and so stays warm, as a cluster would. It is sent a line of arguments
 * for each query, with tabs between them, and an empty line to stop the query. It answers each with a word.
 */
final class Engine implements AutoCloseable {
    /** Its start-up is over, and the clock is to start. */
    static final String STARTED = "started";

    static final String STOPPED = "stopped";

    private static final Duration PATIENCE = Duration.ofMinutes(5);

    private final BlockingQueue<String> answers = new LinkedBlockingQueue<>();
    private final Side side;
    private final Jvm jvm;

    /** A point in time, with the processor time that the JVM had used by then. */
    record Moment(long nanos, Duration cpu) {}

    Engine(Side side, Path dir, List<String> moreFlags) throws IOException {
        List<String> flags = new ArrayList<>(List.of(
                "-Xms2g",
                "-Xmx2g",
                "-XX:+UseParallelGC",
                "-XX:+ExitOnOutOfMemoryError",
                "-Duser.timezone=UTC",
                "-Djava.io.tmpdir=" + Files.createDirectories(dir),
                "-Dlog.level=WARN",
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=error"));
        moreFlags.forEach(flag -> flags.add(flag.replace("{side}", side.toString())));
        this.side = side;
        this.jvm = side.launch(flags, line -> {
            if (Set.of(STARTED, STOPPED).contains(line)) {
                answers.add(line);
            } else {
                System.err.println(line);
            }
        });
    }

    Side side() {
        return side;
    }

    /** Returns when the query begins to read. */
    Moment start(Query query, Side.Place place) throws IOException, InterruptedException {
        ask(String.join("\t", side.arguments(query, place)), STARTED);
        return now();
    }

    void stop() throws IOException, InterruptedException {
        ask("", STOPPED);
    }

    Moment now() {
        if (!jvm.isAlive()) {
            throw new FluxStreamsException("It failed. See its log above.");
        }
        return new Moment(System.nanoTime(), jvm.cpuTime());
    }

    /** Lets the JVM end by itself if it will, so that a profile is written. */
    @Override
    public void close() throws IOException {
        try (jvm) {
            jvm.release();
            for (long end = System.nanoTime() + Duration.ofSeconds(30).toNanos();
                    jvm.isAlive() && System.nanoTime() < end; ) {
                Thread.sleep(20);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void ask(String line, String answer) throws IOException, InterruptedException {
        long asked = now().nanos;
        jvm.send(line);
        while (!answer.equals(answers.poll(100, MILLISECONDS))) {
            if (now().nanos - asked > PATIENCE.toNanos()) {
                throw new FluxStreamsException("It has not " + answer + " after " + PATIENCE.toMinutes() + " minutes.");
            }
        }
    }
}
