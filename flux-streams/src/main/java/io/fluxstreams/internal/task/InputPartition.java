package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.PendingWatermarks;
import io.fluxstreams.internal.format.Watermark;
import io.fluxstreams.internal.time.EventClock;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** A task's view of one input partition. Used on the task's thread. */
interface InputPartition {
    /** The next record, or null if there is none yet. */
    @Nullable
    InputRecord peek();

    /** The records at hand, from the one that {@link #peek} gave on. There may be none. */
    default List<InputRecord> waiting() {
        return List.of();
    }

    /** Moves past the record that {@link #peek} gave. */
    void advance();

    /**
     * While {@link #peek} gives nothing, the lowest position that may still come: {@link EventClock#NEVER} if the input
     * has caught up, and {@link Watermark#UNKNOWN} if there is no telling.
     */
    long frontier();

    /** The offset to commit: every record before it has been taken. */
    long offset();

    /** Whether more is known to wait in the log, or it is not known yet whether any does. */
    boolean lags();

    /** The greatest position among the records that it has read ahead. */
    default long furthestPosition() {
        return Watermark.UNKNOWN;
    }

    /** The upstream partition that the merge is waiting for, if any. */
    default @Nullable TopicPartition heldBy() {
        return null;
    }

    /** Takes in what has changed since the last turn. */
    default void refresh() {}

    /** Keeps what a successor needs besides the offset: in a store, or in the offsets' metadata, which it returns. */
    default PendingWatermarks save(String topic, PendingWatermarks metadata) {
        return metadata;
    }

    void close();
}
