package io.fluxstreams.internal.memory;

import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.replay.TopicAccess;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicPartition;

/** Dead letters and replays on the log in memory. */
final class MemoryTopicAccess implements TopicAccess {
    private final MemoryLog log;
    private final LongSupplier clock;
    private final Runnable onRequests;

    MemoryTopicAccess(MemoryLog log, LongSupplier clock, Runnable onRequests) {
        this.log = log;
        this.clock = clock;
        this.onRequests = onRequests;
    }

    @Override
    public Map<TopicPartition, Long> endOffsets(String topic) {
        Map<TopicPartition, Long> ends = new HashMap<>();
        synchronized (log.loop()) {
            for (int number = 0; log.has(topic) && number < log.partitions(topic); number++) {
                TopicPartition partition = new TopicPartition(topic, number);
                ends.put(partition, (long) log.partition(partition).size());
            }
        }
        return ends;
    }

    @Override
    public void scan(Map<TopicPartition, Long> from, Predicate<InputRecord> stop) {
        synchronized (log.loop()) {
            for (InputRecord record : log.all(from.keySet().iterator().next().topic())) {
                if (record.offset() >= from.getOrDefault(record.topicPartition(), Long.MAX_VALUE)
                        && stop.test(record)) {
                    return;
                }
            }
        }
    }

    @Override
    public void writeRequests(List<OutputRecord> requests) {
        synchronized (log.loop()) {
            log.create(requests.get(0).topic(), 1);
            requests.forEach(log::append);
            onRequests.run();
        }
    }

    @Override
    public long lastResetAt() {
        return 0;
    }

    @Override
    public long wallClock() {
        return clock.getAsLong();
    }
}
