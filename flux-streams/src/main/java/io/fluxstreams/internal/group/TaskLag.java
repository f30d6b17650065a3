package io.fluxstreams.internal.group;

import io.fluxstreams.internal.kafka.PartitionReader;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.TopicPartition;

/** How much input a task has yet to commit, and for how long none has gone. Thread-safe. */
public final class TaskLag {
    private final Map<TopicPartition, PartitionReader> feeds = new ConcurrentHashMap<>();
    private final Map<TopicPartition, Long> ends = new ConcurrentHashMap<>();
    private volatile Map<TopicPartition, Long> committed = Map.of();
    private volatile long excusedAt = System.nanoTime();

    public Map<TopicPartition, Long> committed() {
        return committed;
    }

    void committed(Map<TopicPartition, Long> offsets) {
        if (!offsets.equals(committed)) {
            committed = offsets;
            excuse();
        }
    }

    void watch(TopicPartition partition, PartitionReader feed) {
        feeds.put(partition, feed);
    }

    /** Takes note of ends that were asked for, since a paused feed learns none. */
    public void observe(Map<TopicPartition, Long> asked) {
        committed.keySet().forEach(partition -> ends.put(partition, asked.getOrDefault(partition, 0L)));
    }

    public long lag() {
        long lag = 0;
        for (Map.Entry<TopicPartition, Long> offset : committed.entrySet()) {
            PartitionReader feed = feeds.get(offset.getKey());
            long end = Math.max(feed == null ? 0 : feed.end(), ends.getOrDefault(offset.getKey(), 0L));
            lag += Math.max(0, end - offset.getValue());
        }
        return lag;
    }

    /** Notes that the task has made progress, or has a reason not to. */
    void excuse() {
        excusedAt = System.nanoTime();
    }

    public boolean isStuckFor(Duration time) {
        return Duration.ofNanos(System.nanoTime() - excusedAt).compareTo(time) > 0 && lag() > 0;
    }
}
