package io.fluxstreams.internal.group;

import io.fluxstreams.internal.kafka.PartitionReader;
import io.fluxstreams.status.Health;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.TopicPartition;

/** How much input a task has yet to commit, and for how long it has committed none. Thread-safe. */
public final class TaskLag {
    private final Map<TopicPartition, PartitionReader> readers = new ConcurrentHashMap<>();
    private final Map<TopicPartition, Long> endOffsets = new ConcurrentHashMap<>();
    private volatile Map<TopicPartition, Long> committed = Map.of();
    private volatile long stallTimerStart = System.nanoTime();

    public Map<TopicPartition, Long> committedOffsets() {
        return committed;
    }

    void setCommittedOffsets(Map<TopicPartition, Long> offsets) {
        if (!offsets.equals(committed)) {
            committed = offsets;
            resetStallTimer();
        }
    }

    void addReader(TopicPartition partition, PartitionReader reader) {
        readers.put(partition, reader);
    }

    /** Takes end offsets from the admin client, since a paused reader learns none from its fetches. */
    public void updateEndOffsets(Map<TopicPartition, Long> offsets) {
        committed.keySet().forEach(partition -> endOffsets.put(partition, offsets.getOrDefault(partition, 0L)));
    }

    public long records() {
        return byPartition().stream().mapToLong(Health.Lag::lag).sum();
    }

    public List<Health.Lag> byPartition() {
        List<Health.Lag> lags = new ArrayList<>();
        committed.forEach((partition, offset) -> {
            PartitionReader reader = readers.get(partition);
            long end = Math.max(reader == null ? 0 : reader.end(), endOffsets.getOrDefault(partition, 0L));
            lags.add(new Health.Lag(partition.topic(), partition.partition(), Math.max(0, end - offset)));
        });
        return lags;
    }

    /** Notes that the task has made progress, or is not expected to. */
    void resetStallTimer() {
        stallTimerStart = System.nanoTime();
    }

    public boolean isStalledFor(Duration time) {
        return Duration.ofNanos(System.nanoTime() - stallTimerStart).compareTo(time) > 0 && records() > 0;
    }
}
