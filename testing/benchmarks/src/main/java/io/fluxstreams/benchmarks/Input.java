package io.fluxstreams.benchmarks;

import static java.util.stream.Collectors.toMap;

import io.fluxstreams.error.FluxStreamsException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import java.util.stream.IntStream;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A job's input topics, written once for all its runs. A run reads a tail of the input, so that a slow side need not
 * work through what a fast one needs, and yet every run ends where the topic ends.
 */
final class Input {
    private static final Logger LOG = LoggerFactory.getLogger(Input.class);

    /** The last records of the input: the offsets at which they begin, and what must come of them. */
    record Tail(long records, Map<TopicPartition, Long> start, Tally.Digest expected) {}

    /** The tail of so many records, when the input had that size. */
    private record Span(long size, long records) {}

    private final Bench bench;
    private final Job job;
    private final String name;
    private final Map<Span, Tail> tails = new HashMap<>();

    /** Of the partitions. All the jobs that read the topic share the array. */
    private final long[] ends;

    Input(Bench bench, String workload, Job job) {
        this(bench, job, bench.uniqueName(workload), new long[Bench.PARTITIONS]);
        bench.broker().createTopic(topic(), Bench.PARTITIONS);
        writeTable(bench, tableTopic(), job);
    }

    private Input(Bench bench, Job job, String name, long[] ends) {
        this.bench = bench;
        this.job = job;
        this.name = name;
        this.ends = ends;
    }

    /** Creates and fills the topic of a job's table, if it has one. */
    static void writeTable(Bench bench, String topic, Job job) {
        List<Event> table = job.table();
        if (!table.isEmpty()) {
            bench.broker().createTopic(topic, Bench.PARTITIONS);
            write(bench, topic, index -> table.get((int) index), 0, table.size(), new long[Bench.PARTITIONS]);
        }
    }

    /** The same topics, for a job that has the same events and table. */
    Input readBy(Job other) {
        return new Input(bench, other, name, ends);
    }

    Job job() {
        return job;
    }

    String topic() {
        return name + "-input";
    }

    String tableTopic() {
        return name + "-table";
    }

    /** Makes the input longer first, if it must. */
    Tail tail(long records) {
        long size = Arrays.stream(ends).sum();
        Span span = new Span(Math.max(size, records), records);
        if (records > size) {
            LOG.info("Writing {} records to {}", records - size, topic());
            // This tail is the whole input, so it can be worked out while that is being written.
            var whole = CompletableFuture.supplyAsync(() -> workOut(span, new long[ends.length]));
            write(bench, topic(), job::event, size, records, ends);
            tails.put(span, new Tail(records, offsets(new long[ends.length]), whole.join()));
        }
        return tails.computeIfAbsent(span, unused -> {
            long[] start = ends.clone();
            Tally.Digest expected = workOut(span, start);
            return new Tail(records, offsets(start), expected);
        });
    }

    void delete() throws ExecutionException, InterruptedException {
        bench.deleteTopicsOf(name);
    }

    /** Also moves each partition's offset back by its records in the tail. */
    private Tally.Digest workOut(Span span, long[] offsets) {
        Tally expected = new Tally();
        Consumer<Event> model = job.model(expected);
        for (long index = span.size() - span.records(); index < span.size(); index++) {
            Event event = job.event(index);
            offsets[event.partition(index)]--;
            model.accept(event);
        }
        return expected.digest();
    }

    private Map<TopicPartition, Long> offsets(long[] byPartition) {
        return IntStream.range(0, byPartition.length)
                .boxed()
                .collect(toMap(p -> new TopicPartition(topic(), p), p -> byPartition[p]));
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private static void write(
            Bench bench, String topic, LongFunction<Event> events, long from, long to, long[] counts) {
        Map<String, Object> config = new HashMap<>(bench.connection());
        config.put("batch.size", 256 << 10);
        config.put("linger.ms", 200);
        AtomicReference<Exception> failure = new AtomicReference<>();
        Callback callback = (written, error) -> {
            if (error != null) {
                failure.compareAndSet(null, error);
            }
        };
        try (Producer<byte[], byte[]> producer =
                new KafkaProducer<>(config, new ByteArraySerializer(), new ByteArraySerializer())) {
            for (long index = from; index < to && failure.get() == null; index++) {
                Event event = events.apply(index);
                int partition = event.partition(index);
                counts[partition]++;
                producer.send(
                        new ProducerRecord<>(topic, partition, event.timestamp(), event.key(), event.value()),
                        callback);
                if (Thread.currentThread().isInterrupted()) {
                    failure.compareAndSet(null, new InterruptedException());
                }
            }
        }
        if (failure.get() != null) {
            throw new FluxStreamsException("Cannot write the input " + topic + ": " + failure.get(), failure.get());
        }
    }
}
