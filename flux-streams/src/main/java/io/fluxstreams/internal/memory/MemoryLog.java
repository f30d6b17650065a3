package io.fluxstreams.internal.memory;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.RecordBatch;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxSink;

/** Topics in memory. Readers may come from any thread; records are appended and delivered on the event loop. */
final class MemoryLog {
    private static final int MAX_BATCH = 500;

    /** A topic's records, by partition and in the order of their arrival. */
    private record TopicLog(Uuid id, List<List<InputRecord>> partitions, List<InputRecord> all) {}

    /** A subscriber. Each step emits at most one item, and returns whether it did. */
    private record Reader(FluxSink<?> sink, BooleanSupplier step) {}

    private final Map<String, TopicLog> topics = new ConcurrentHashMap<>();
    private final List<Reader> readers = new CopyOnWriteArrayList<>();
    private final EventLoop loop = new EventLoop(this::deliver);
    private @Nullable Consumer<FluxSink<?>> terminalSignal;

    EventLoop loop() {
        return loop;
    }

    boolean has(String topic) {
        return topics.containsKey(topic);
    }

    void create(String topic, int partitions) {
        topics.computeIfAbsent(
                topic,
                unused -> new TopicLog(
                        new Uuid(1, topics.size()),
                        Stream.<List<InputRecord>>generate(ArrayList::new)
                                .limit(partitions)
                                .toList(),
                        new ArrayList<>()));
    }

    /** The topic must have no reader. */
    void delete(String topic) {
        topics.remove(topic);
    }

    Map<String, Integer> partitionCounts() {
        return topics.keySet().stream().collect(Collectors.toMap(topic -> topic, this::partitions));
    }

    int partitions(String topic) {
        return topicLog(topic).partitions().size();
    }

    Uuid id(String topic) {
        return topicLog(topic).id();
    }

    List<InputRecord> partition(TopicPartition partition) {
        return topicLog(partition.topic()).partitions().get(partition.partition());
    }

    List<InputRecord> all(String topic) {
        return topicLog(topic).all();
    }

    InputRecord append(OutputRecord record) {
        byte[] key = record.key();
        int number = record.partition() != OutputRecord.ANY_PARTITION
                ? record.partition()
                : key == null ? 0 : OutputRecord.partitionOf(key, partitions(record.topic()));
        TopicPartition partition = new TopicPartition(record.topic(), number);
        Headers headers = record.headers() == null || record.headers().toArray().length == 0 ? null : record.headers();
        InputRecord appended = new InputRecord(
                partition, partition(partition).size(), record.timestamp(), key, record.value(), headers);
        partition(partition).add(appended);
        all(record.topic()).add(appended);
        return appended;
    }

    /** Reads a partition from an offset on, in batches, as a consumer would. */
    Flux<RecordBatch> read(TopicPartition partition, long from) {
        return subscribe(true, sink -> {
            AtomicInteger position = new AtomicInteger(-1);
            List<InputRecord> records = partition(partition);
            return () -> {
                if (from < 0 || from > records.size()) {
                    sink.error(new FluxStreamsException("Offset " + from + " is not in " + partition));
                    return false;
                }
                if (position.get() == records.size()) {
                    return false;
                }
                int start = Math.max(position.get(), (int) from);
                int end = Math.min(records.size(), start + MAX_BATCH);
                position.set(end);
                sink.next(new RecordBatch(
                        partition,
                        records.subList(start, end).stream()
                                .map(MemoryLog::copy)
                                .toList(),
                        end,
                        records.size() - end));
                return true;
            };
        });
    }

    /** A whole topic, in the order of arrival. */
    Flux<InputRecord> readAll(String topic) {
        return subscribe(false, sink -> {
            AtomicInteger position = new AtomicInteger();
            return () -> {
                boolean available = position.get() < all(topic).size();
                if (available) {
                    sink.next(all(topic).get(position.getAndIncrement()));
                } else if (terminalSignal != null) {
                    terminalSignal.accept(sink);
                }
                return available;
            };
        });
    }

    /** Completes or fails every present and future {@link #readAll} subscriber, after its last record. */
    void end(@Nullable Throwable error) {
        terminalSignal = error == null ? FluxSink::complete : sink -> sink.error(error);
    }

    /** A task must be served at once, or it would act on the lag that its last batch reported. */
    private <T> Flux<T> subscribe(boolean serveAtOnce, Function<FluxSink<T>, BooleanSupplier> steps) {
        return Flux.create(sink -> {
            Reader reader = new Reader(sink, steps.apply(sink));
            readers.add(reader);
            sink.onDispose(() -> readers.remove(reader));
            sink.onRequest(count -> {
                if (Thread.holdsLock(loop) && serveAtOnce) {
                    deliver(reader);
                }
                loop.execute(() -> {});
            });
            loop.execute(() -> {});
        });
    }

    private void deliver() {
        readers.forEach(this::deliver);
    }

    private void deliver(Reader reader) {
        boolean more = true;
        // Ignore demand after the end: the log no longer grows, and the terminal signal must get through.
        while (more
                && !reader.sink().isCancelled()
                && (reader.sink().requestedFromDownstream() > 0 || terminalSignal != null)) {
            more = reader.step().getAsBoolean();
        }
    }

    /** A byte-array serde passes these arrays to the topology, which could otherwise change the log through them. */
    private static InputRecord copy(InputRecord record) {
        byte[] key = record.key();
        byte[] value = record.value();
        return new InputRecord(
                record.topicPartition(),
                record.offset(),
                record.timestamp(),
                key == null ? null : key.clone(),
                value == null ? null : value.clone(),
                record.headers());
    }

    private TopicLog topicLog(String topic) {
        TopicLog log = topics.get(topic);
        if (log == null) {
            throw new FluxStreamsException("Topic " + topic + " does not exist");
        }
        return log;
    }
}
