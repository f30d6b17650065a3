package io.fluxstreams.internal.kafka;

import io.fluxstreams.internal.engine.Engine.Written;
import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.format.OutputRecord;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.TopicPartition;

/**
 * The steps of a commit, on one producer. One thread calls at a time, and every step but {@link #write} blocks until the
 * brokers have answered. A step fails with a {@link RetriableWriteException} if trying again can help, and with a {@code
 * FluxStreamsException} if not.
 */
public interface TransactionWriter {
    void begin();

    /** Writes runs of records in order, and completes with the place of the last of each. No run is empty. */
    CompletableFuture<List<Written>> write(List<Collection<OutputRecord>> runs);

    void sendOffsets(Map<TopicPartition, CommittedOffset> offsets, Membership membership);

    void commit();

    void abort();

    /** The partitions that have acknowledged records of the open transaction. Empty once its commit is asked for. */
    Set<TopicPartition> uncommittedPartitions();

    /** Whether the brokers have delayed this producer for exceeding a quota, within about the last minute. */
    boolean isThrottled();

    /** Given time, it aborts a transaction that has not begun to commit. */
    void close(Duration timeout);
}
