package io.fluxstreams.internal.view;

import io.fluxstreams.internal.engine.Tables;
import io.fluxstreams.internal.engine.Tables.TopicInfo;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.RecordBatch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/** A table's changelog, as subscriptions see it. Thread-safe. */
final class ChangelogTopic {
    /** The longest that any step of a subscription waits before it sends a heartbeat. */
    static final Duration PATIENCE = Duration.ofSeconds(5);

    /**
     * The changelog at a moment.
     *
     * @param topic the digest of its id
     * @param time when it was asked for, so whatever lies beyond the ends was committed later
     */
    record Extent(TopicInfo info, long topic, long time, long[] starts, long[] ends) {
        /** How many offsets lie between these and the ends. */
        long lag(long[] offsets) {
            long lag = 0;
            for (int partition = 0; partition < ends.length; partition++) {
                lag += Math.max(0, ends[partition] - offsets[partition]);
            }
            return lag;
        }

        boolean isOf(long otherTopic, int partitions) {
            return topic == otherTopic && ends.length == partitions;
        }
    }

    private static final Logger LOG = LoggerFactory.getLogger(ChangelogTopic.class);
    private static final long REPORT_SPACING_MS = 10_000;

    private final AtomicLong nextReport = new AtomicLong();
    private final Tables tables;
    private final String topic;

    /** Completes when the request that is out has ended. It holds no result, or each would keep all before it alive. */
    private Mono<Void> running = Mono.empty();

    private @Nullable Mono<Extent> next;

    ChangelogTopic(Tables tables, String topic) {
        this.tables = tables;
        this.topic = topic;
    }

    static long now() {
        return Schedulers.parallel().now(TimeUnit.MILLISECONDS);
    }

    /** Whether each offset is at or beyond its mark. */
    static boolean reached(long[] offsets, long[] marks) {
        for (int partition = 0; partition < offsets.length; partition++) {
            if (offsets[partition] < marks[partition]) {
                return false;
            }
        }
        return true;
    }

    String topic() {
        return topic;
    }

    /** Asks the brokers afresh. All who ask while one request is out share the next, so a crowd costs two. */
    Mono<Extent> describe() {
        return Mono.defer(this::join);
    }

    Flux<RecordBatch> read(long[] offsets) {
        Map<TopicPartition, Long> from = new HashMap<>();
        for (int partition = 0; partition < offsets.length; partition++) {
            from.put(new TopicPartition(topic, partition), offsets[partition]);
        }
        return Flux.defer(() -> tables.read(from));
    }

    /** Logs a failure that will be retried. Thousands of subscribers can meet the same one, so most are left out. */
    void report(Throwable error) {
        long now = now();
        long due = nextReport.get();
        if (now >= due && nextReport.compareAndSet(due, now + REPORT_SPACING_MS)) {
            LOG.warn("Subscriptions to {} will try again after: {}", topic, error.toString());
        }
    }

    /** The changes in a batch. Only a global table's topic can have records without a key, which are not rows. */
    static List<SerializedRow> changes(RecordBatch batch) {
        List<SerializedRow> changes = new ArrayList<>(batch.records().size());
        for (InputRecord record : batch.records()) {
            if (record.key() != null) {
                changes.add(new SerializedRow(record.key(), record.value(), record.timestamp(), record.offset()));
            }
        }
        return changes;
    }

    private synchronized Mono<Extent> join() {
        if (next == null) {
            next = running.then(Mono.defer(this::begin)).cache();
        }
        return next;
    }

    private Mono<Extent> begin() {
        Sinks.Empty<Void> ended = Sinks.empty();
        synchronized (this) {
            running = ended.asMono();
            next = null;
        }
        long time = now();
        return Mono.defer(() -> tables.describe(topic))
                .timeout(PATIENCE.multipliedBy(6))
                .map(info -> new Extent(
                        info, ResumeToken.digest(info.id()), time, array(info.startOffsets()), array(info.endOffsets())))
                .doFinally(signal -> ended.tryEmitEmpty());
    }

    private static long[] array(List<Long> offsets) {
        return offsets.stream().mapToLong(Long::longValue).toArray();
    }
}
