package io.fluxstreams.benchmarks;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.process.Jvm;
import io.fluxstreams.samples.host.GroupProgress;
import io.fluxstreams.samples.host.WholeTopic;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.utils.Utils;

/** One side's {@link Count} application with topics of its own, whose instances come and go. */
final class Deployment implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofMinutes(3);

    final String id;
    final Job.Topics topics;
    final KafkaProducer<byte[], byte[]> producer;

    private final Bench bench;
    private final Side side;
    private final Count job = new Count();
    private final Map<String, String> settings;
    private final Map<String, Jvm> instances = new HashMap<>();

    /** The workload's settings replace the usual tuning, and the command line's replace both. */
    Deployment(Bench bench, Side side, Guarantee guarantee, Map<String, String> more) {
        this.bench = bench;
        this.side = side;
        this.id = bench.uniqueName(side.toString());
        this.topics = new Job.Topics(id + "-input", id + "-table", id + "-output");
        bench.broker().createTopic(topics.input(), Bench.PARTITIONS);
        bench.broker().createTopic(topics.output(), Bench.PARTITIONS);
        settings = Tuning.settings(side, guarantee, job, bench.options());
        settings.putAll(more);
        settings.putAll(side == Side.FLUX ? bench.options().fluxSettings : bench.options().peerSettings);
        settings.put("application.id", id);
        settings.put("bootstrap.servers", bench.broker().bootstrapServers());
        Map<String, Object> config = new HashMap<>(bench.connection());
        config.put("batch.size", 256 << 10);
        producer = new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer());
    }

    /** The engines among the sides that were asked for, in the order of one pair. */
    static List<Side> turns(BenchOptions options, int pair) {
        return (pair % 2 == 0 ? List.of(Side.FLUX, Side.PEER) : List.of(Side.PEER, Side.FLUX))
                .stream().filter(options.sides::contains).toList();
    }

    /** Gives the group offsets, without which an instance refuses a changelog that it has not written. */
    void commitStartOfInput() throws ExecutionException, InterruptedException {
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        for (int partition = 0; partition < Bench.PARTITIONS; partition++) {
            offsets.put(new TopicPartition(topics.input(), partition), new OffsetAndMetadata(0));
        }
        bench.admin().alterConsumerGroupOffsets(id, offsets).all().get();
    }

    /** Starts an instance, whose name is also its client id and that of its directory. */
    Jvm start(String name, Consumer<String> out) throws IOException {
        return start(name, Map.of(), out);
    }

    /** The same, with further settings for this instance alone. */
    Jvm start(String name, Map<String, String> own, Consumer<String> out) throws IOException {
        Path dir = Files.createDirectories(bench.dir().resolve(id).resolve(name));
        List<String> flags = new ArrayList<>(Tuning.JVM_FLAGS);
        flags.addAll(List.of("-Djava.io.tmpdir=" + dir, "-Dlog.level=WARN"));
        bench.options().jvmFlags.forEach(flag -> flags.add(flag.replace("{side}", side.toString())));
        Map<String, String> all = new HashMap<>(settings);
        all.putAll(own);
        all.put("client.id", name);
        all.put("state.dir", dir.resolve("state").toString());
        Jvm jvm = Jvm.start(
                flags, Contender.class, Contender.arguments(side, job, topics, all), out, System.err::println);
        instances.put(name, jvm);
        return jvm;
    }

    /** Has an instance commit and leave the group, and waits for its exit. */
    void stop(String name) throws IOException, InterruptedException {
        try (Jvm jvm = Objects.requireNonNull(instances.remove(name))) {
            jvm.release();
            if (jvm.awaitExit(PATIENCE) != 0) {
                throw failed("did not stop cleanly");
            }
        }
    }

    void kill(String name) {
        Objects.requireNonNull(instances.remove(name)).kill();
    }

    void await(String what, BooleanSupplier condition) throws InterruptedException {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() > deadline || !instances.values().stream().allMatch(Jvm::isAlive)) {
                throw failed("failed to " + what);
            }
            Thread.sleep(50);
        }
    }

    /** Waits until all the input is committed, and returns each key's last count in the output. */
    Map<String, Long> finalCounts() throws InterruptedException {
        producer.flush();
        try (GroupProgress progress = new GroupProgress(bench.admin(), bench.connection(), id)) {
            progress.awaitDrained(PATIENCE, () -> {
                if (!instances.values().stream().allMatch(Jvm::isAlive)) {
                    throw failed("failed");
                }
            });
        }
        Map<String, Long> counts = new HashMap<>();
        WholeTopic.read(
                bench.connection(),
                topics.output(),
                record -> counts.put(
                        Event.text(record.key()),
                        ByteBuffer.wrap(record.value()).getLong()));
        return counts;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A record that is not written shows as a wrong result.
    void send(String topic, String key, byte[] value) {
        producer.send(new ProducerRecord<>(topic, Event.bytes(key), value));
    }

    @Override
    public void close() throws ExecutionException, InterruptedException, IOException {
        instances.values().forEach(Jvm::kill);
        producer.close(Duration.ZERO);
        bench.deleteTopicsOf(id);
        Utils.delete(bench.dir().resolve(id).toFile());
    }

    private FluxStreamsException failed(String what) {
        return new FluxStreamsException("The side " + side + " " + what + ". See its log above.");
    }
}
