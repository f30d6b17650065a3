package io.fluxstreams.internal.kafka;

import io.fluxstreams.internal.engine.Engine.Written;
import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.format.OutputRecord;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The steps of a commit, on one producer. One thread calls at a time, and every step blocks until the brokers have
 * answered. A step throws a {@link Setback} if trying again can help, and a {@code FluxStreamsException} if not.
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

    /** A step did not succeed this time. */
    final class Setback extends RuntimeException {
        private static final long serialVersionUID = 1L;

        /** What is left of the writer. */
        public enum Kind {
            /** The group has a newer generation. The writer works again after an abort. */
            STALE_MEMBERSHIP,
            /** A later member has this one's {@code group.instance.id}. The writer must be replaced. */
            REPLACED,
            /** No answer came. The same step may be repeated, and no other. */
            TIMED_OUT,
            /** The writer must be replaced. */
            BROKEN
        }

        private final Kind kind;

        public Setback(Kind kind, @Nullable Throwable cause) {
            super(cause == null ? kind.name() : Causes.describe(cause), cause);
            this.kind = kind;
        }

        public Kind kind() {
            return kind;
        }
    }
}
