package io.fluxstreams.internal.kafka;

import io.fluxstreams.internal.engine.Engine.Written;
import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.format.OutputRecord;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * The steps of a commit, on one producer. One thread calls at a time, and every step blocks until the brokers have
 * answered. A step throws a {@link RetriableWriteException} if trying again can help, and a {@code FluxStreamsException} if not.
 */
public interface TransactionWriter {
    void begin();

    /** Writes runs of records in order, and returns where the last of each went. No run is empty. */
    List<Written> write(List<Collection<OutputRecord>> runs);

    void sendOffsets(Map<TopicPartition, CommittedOffset> offsets, Membership membership);

    void commit();

    void abort();

    /** Given time, it aborts a transaction that has not begun to commit. */
    void close(Duration timeout);
}
