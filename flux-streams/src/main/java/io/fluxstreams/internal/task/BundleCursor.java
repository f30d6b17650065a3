package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.Bundle;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.RepartitionFormat;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A reader's place within the first of the Kafka records that it has yet to finish, which may be a {@link Bundle}. */
final class BundleCursor {
    private long offset;
    private int taken;
    private Bundle.@Nullable Reader reader;
    private @Nullable InputRecord head;

    /** Starts after the first records of the bundle at an offset. */
    BundleCursor(long offset, int taken) {
        this.offset = offset;
        this.taken = taken;
    }

    /** The next record to take from a Kafka record, which must stay the same until {@link #advance} has finished it. */
    InputRecord peek(InputRecord first) {
        if (head != null) {
            return head;
        }
        if (!RepartitionFormat.isBundle(first)) {
            return first;
        }
        taken = takenAt(first.offset());
        offset = first.offset();
        reader = new Bundle.Reader(first);
        do {
            head = reader.next();
        } while (head.index() < taken);
        return head;
    }

    /** Moves past the record that {@link #peek} gave. Returns whether that was its Kafka record's last. */
    boolean advance() {
        if (head == null) {
            return true;
        }
        head = Objects.requireNonNull(reader).hasNext() ? reader.next() : null;
        taken = head == null ? 0 : taken + 1;
        return head == null;
    }

    /** Whether some, but not all, of the records of the bundle at {@link #offset} have been taken. */
    boolean isWithinBundle() {
        return head != null && taken > 0;
    }

    long offset() {
        return offset;
    }

    /** How many records have been taken from an unfinished bundle at this offset. */
    int takenAt(long next) {
        return next == offset ? taken : 0;
    }
}
