package io.fluxstreams.benchmarks;

import io.fluxstreams.broker.LocalBroker;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.process.Jvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.common.utils.Utils;

/** A side that is fed while it runs, in a fresh JVM, with topics of its own and a port to serve on. */
final class LiveSide implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    final int port = LocalBroker.freePorts(1).get(0);
    final Job.Topics topics;

    private final Bench bench;
    private final Side side;
    private final String id;
    private final Path dir;
    private final KafkaProducer<String, String> producer;

    LiveSide(Bench bench, Side side) throws IOException {
        this.bench = bench;
        this.side = side;
        this.id = bench.uniqueName(side.toString());
        this.dir = Files.createDirectories(bench.dir().resolve(id));
        this.topics = new Job.Topics(id + "-input", id + "-table", id + "-output");
        bench.broker().createTopic(topics.input(), Bench.PARTITIONS);
        bench.broker().createTopic(topics.output(), Bench.PARTITIONS);
        Map<String, Object> config = new HashMap<>(bench.connection());
        config.put("linger.ms", 0);
        this.producer = new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
    }

    /** Writes the job's table, if it has one. */
    void writeTable(Job job) {
        Input.writeTable(bench, topics.table(), job);
    }

    /** Starts the side's engine under exactly-once, and otherwise at its defaults. */
    Jvm start(String heap, Job job) {
        Map<String, String> settings = new HashMap<>();
        settings.put("processing.guarantee", Guarantee.EXACTLY_ONCE_V2.toString());
        settings.put("application.id", id);
        settings.put("bootstrap.servers", bench.broker().bootstrapServers());
        settings.put("state.dir", dir.resolve("state").toString());
        Side engine = bench.options().engineOf(side);
        if (engine == Side.FLUX) {
            settings.put("application.server", "127.0.0.1:" + port);
        } else {
            settings.put("enable.metrics.push", "false");
        }
        settings.putAll(bench.options().settingsOf(side));
        return start(heap, bench.options().mainClass(), Contender.arguments(engine, job, topics, settings));
    }

    Jvm start(String heap, Class<?> main, List<String> arguments) {
        List<String> flags = new ArrayList<>(List.of(
                "-Xmx" + heap,
                "-XX:+UseG1GC",
                "-XX:+ExitOnOutOfMemoryError",
                "-Djava.io.tmpdir=" + dir,
                "-Dlog.level=WARN"));
        flags.addAll(bench.options().jvmFlagsOf(side));
        return Jvm.start(flags, main, arguments, System.err::println, System.err::println);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A record that is lost never arrives, and that is noticed.
    void send(String key, String value) {
        producer.send(new ProducerRecord<>(topics.input(), key, value));
    }

    /** Repeats a step, which should itself wait a little, until it returns true. */
    void await(Jvm jvm, String what, BooleanSupplier step) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!step.getAsBoolean()) {
            if (!jvm.isAlive() || System.nanoTime() > deadline) {
                throw new FluxStreamsException("The side " + side + " did not " + what + ". See its log above.");
            }
        }
    }

    /** Removes the topics and the directory, once the JVM is gone. */
    void delete() throws IOException, ExecutionException, InterruptedException {
        producer.close();
        bench.deleteTopicsOf(id);
        Utils.delete(dir.toFile());
    }

    @Override
    public void close() {
        producer.close(Duration.ZERO);
    }
}
