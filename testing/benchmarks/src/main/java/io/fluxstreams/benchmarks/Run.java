package io.fluxstreams.benchmarks;

import static java.util.stream.Collectors.toMap;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.process.Jvm;
import io.fluxstreams.samples.host.GroupProgress;
import io.fluxstreams.samples.host.WholeTopic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Utils;

/**
 * One side's pass over a tail of the input, as a new application in a fresh JVM. The clock runs from the first record
 * that it fetches until the brokers hold the last commit.
 */
final class Run {
    private static final Duration PATIENCE = Duration.ofMinutes(3);

    /** What a run took. Its processor time is that of the whole process, while the clock ran. */
    record Result(
            long records,
            double seconds,
            Duration cpu,
            Map<ThreadTimes.Role, Long> threadNanos,
            OptionalLong peakBytes,
            boolean correct) {
        Result(long records, double seconds, Duration cpu, OptionalLong peakBytes, boolean correct) {
            this(records, seconds, cpu, Map.of(), peakBytes, correct);
        }

        double perSecond() {
            return records / seconds;
        }

        double cpuNanosPerRecord() {
            return (double) cpu.toNanos() / records;
        }
    }

    private final Bench bench;
    private final Input input;
    private final Side side;
    private final String id;
    private final Path dir;
    private final Job.Topics topics;
    private final Map<ThreadTimes.Role, Long> threadNanos = new ConcurrentHashMap<>();

    Run(Bench bench, Input input, Side side) {
        this.bench = bench;
        this.input = input;
        this.side = side;
        this.id = bench.uniqueName(side.toString());
        this.dir = bench.dir().resolve(id);
        this.topics = new Job.Topics(input.topic(), input.tableTopic(), id + "-output");
    }

    Result measure(long records, List<String> jvmFlags, Map<String, String> settings)
            throws IOException, ExecutionException, InterruptedException {
        Input.Tail tail = input.tail(records);
        bench.broker().createTopic(topics.output(), Bench.PARTITIONS);
        Map<TopicPartition, OffsetAndMetadata> start = tail.start().entrySet().stream()
                .collect(toMap(Map.Entry::getKey, entry -> new OffsetAndMetadata(entry.getValue())));
        bench.admin().alterConsumerGroupOffsets(id, start).all().get();
        Files.createDirectories(dir);

        CompletableFuture<Long> started = new CompletableFuture<>();
        Result result;
        try (GroupProgress progress = new GroupProgress(bench.admin(), bench.connection(), id);
                Jvm jvm = fork(jvmFlags, settings, started)) {
            CompletableFuture<Duration> cpuAtStart = started.thenApply(time -> jvm.cpuTime());
            long finished = progress.awaitDrained(PATIENCE, () -> requireAlive(jvm));
            Duration cpu = jvm.cpuTime().minus(cpuAtStart.get());
            OptionalLong peak = jvm.peakBytes();
            jvm.release();
            if (jvm.awaitExit(PATIENCE) != 0) {
                throw failed();
            }
            result = new Result(
                    records,
                    (finished - started.get()) / 1e9,
                    cpu,
                    threadNanos,
                    peak,
                    output().equals(tail.expected()));
        }
        bench.deleteTopicsOf(id);
        Utils.delete(dir.toFile());
        return result;
    }

    private Jvm fork(List<String> jvmFlags, Map<String, String> settings, CompletableFuture<Long> started) {
        List<String> flags = new ArrayList<>(jvmFlags);
        // RocksDB unpacks its library there, and a killed JVM would leave it behind.
        flags.addAll(List.of("-Djava.io.tmpdir=" + dir, "-Dlog.level=WARN"));
        flags.addAll(bench.options().jvmFlagsOf(side));

        Map<String, String> all = new HashMap<>(settings);
        all.put("application.id", id);
        all.put("bootstrap.servers", bench.broker().bootstrapServers());
        all.put("state.dir", dir.resolve("state").toString());
        all.put("consumer.interceptor.classes", StartSignal.class.getName());
        return Jvm.start(
                flags,
                bench.options().mainClass(),
                Contender.arguments(bench.options().engineOf(side), input.job(), topics, all),
                line -> {
                    if (line.equals(StartSignal.LINE)) {
                        started.complete(System.nanoTime());
                    } else if (!ThreadTimes.parse(line, threadNanos)) {
                        System.err.println(line);
                    }
                },
                System.err::println);
    }

    private void requireAlive(Jvm jvm) {
        if (!jvm.isAlive()) {
            throw failed();
        }
    }

    private FluxStreamsException failed() {
        return new FluxStreamsException("The side " + side + " failed on " + topics.input() + ". See its log above.");
    }

    private Tally.Digest output() {
        Tally actual = new Tally();
        WholeTopic.read(bench.connection(), topics.output(), record -> tally(record, actual));
        return actual.digest();
    }

    private void tally(ConsumerRecord<byte[], byte[]> record, Tally actual) {
        if (input.job().writesTable()) {
            actual.set(record.key(), record.value());
        } else {
            actual.append(record.key(), record.value());
        }
    }
}
