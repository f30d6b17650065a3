package io.fluxstreams.internal.view;

import io.fluxstreams.internal.engine.Tables;
import io.fluxstreams.internal.engine.Tables.TopicInfo;
import io.fluxstreams.internal.format.FillMark;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.RecordBatch;
import io.fluxstreams.internal.store.GlobalRows;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** A table's changelog, as subscriptions see it. Thread-safe. */
final class ChangelogTopic {
    /** The longest that any step of a subscription waits before it sends a heartbeat. */
    static final Duration HEARTBEAT_INTERVAL = Duration.ofSeconds(5);

    /**
     * The changelog's start and end offsets at one moment.
     *
     * @param topic the digest of the topic's id
     * @param time when the offsets were requested. Any record beyond the ends was committed after this
     */
    record LogOffsets(TopicInfo info, long topic, long time, long[] starts, long[] ends) {
        /** How many offsets lie between these and the ends. */
        long lag(long[] offsets) {
            long lag = 0;
            for (int partition = 0; partition < ends.length; partition++) {
                lag += Math.max(0, ends[partition] - offsets[partition]);
            }
            return lag;
        }

        boolean isSameTopic(long otherTopic, int partitions) {
            return topic == otherTopic && ends.length == partitions;
        }
    }

    private static final Logger LOG = LoggerFactory.getLogger(ChangelogTopic.class);

    private final LogThrottle warnings = new LogThrottle();
    private final Tables tables;
    private final String topic;
    private final @Nullable GlobalRows globalRows;
    private final SharedRequest<LogOffsets> offsets = new SharedRequest<>(this::sendRequest);

    ChangelogTopic(Tables tables, String topic, @Nullable GlobalRows globalRows) {
        this.tables = tables;
        this.topic = topic;
        this.globalRows = globalRows;
    }

    static long now() {
        return Schedulers.parallel().now(TimeUnit.MILLISECONDS);
    }

    /** Whether every offset has reached its target. */
    static boolean reached(long[] offsets, long[] targets) {
        for (int partition = 0; partition < offsets.length; partition++) {
            if (offsets[partition] < targets[partition]) {
                return false;
            }
        }
        return true;
    }

    String topic() {
        return topic;
    }

    /** Fetches fresh offsets. */
    Mono<LogOffsets> describe() {
        return offsets.fresh();
    }

    Flux<RecordBatch> read(Uuid topicId, long[] offsets) {
        Map<TopicPartition, Long> from = new HashMap<>();
        for (int partition = 0; partition < offsets.length; partition++) {
            from.put(new TopicPartition(topic, partition), offsets[partition]);
        }
        return Flux.defer(() -> tables.read(topicId, from));
    }

    /** Logs a failure that will be retried. Thousands of subscribers can meet the same one, so most are left out. */
    void logRetry(Throwable error) {
        if (warnings.tryAcquire()) {
            LOG.warn("Subscriptions to {} will try again after: {}", topic, error.toString());
        }
    }

    /** The changes in a batch. Only a global table's topic can have records without a key, which are not rows. */
    List<SerializedRow> changes(RecordBatch fetched) {
        List<SerializedRow> changes = new ArrayList<>(fetched.records().size());
        for (InputRecord read : fetched.records()) {
            InputRecord record = globalRows == null ? read : globalRows.toRow(read);
            if (record.key() != null) {
                SerializedRow change =
                        new SerializedRow(record.key(), record.value(), record.timestamp(), record.offset());
                change.filled = globalRows == null && FillMark.isIn(record.headers());
                changes.add(change);
            }
        }
        return changes;
    }

    private Mono<LogOffsets> sendRequest() {
        long time = now();
        return Mono.defer(() -> tables.describe(topic))
                .timeout(HEARTBEAT_INTERVAL.multipliedBy(6))
                .map(info -> new LogOffsets(
                        info,
                        ResumeToken.digest(info.id()),
                        time,
                        array(info.startOffsets()),
                        array(info.endOffsets())));
    }

    private static long[] array(List<Long> offsets) {
        return offsets.stream().mapToLong(Long::longValue).toArray();
    }
}
