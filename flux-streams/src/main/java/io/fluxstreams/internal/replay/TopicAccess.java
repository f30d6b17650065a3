package io.fluxstreams.internal.replay;

import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.OutputRecord;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicPartition;

/** Blocking access to topics, on Kafka or in memory. */
public interface TopicAccess extends AutoCloseable {
    /** The end of each partition, open transactions included. Empty if the topic does not exist. */
    Map<TopicPartition, Long> endOffsets(String topic);

    /**
     * Passes on the committed records from these offsets to the partitions' ends, or until {@code stop} gives true. It
     * waits for open transactions.
     */
    void scan(Map<TopicPartition, Long> from, Predicate<InputRecord> stop);

    /** Writes records to the replay topic, which is created if need be. */
    void writeRequests(List<OutputRecord> requests);

    /** When the application's state was last reset; zero if no reset is known. */
    long lastResetAt();

    long wallClock();

    @Override
    default void close() {}
}
