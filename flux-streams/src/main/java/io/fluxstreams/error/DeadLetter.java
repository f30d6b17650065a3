package io.fluxstreams.error;

import io.fluxstreams.record.Origin;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A record in a dead-letter topic, and what has become of it. Only Flux Streams implements it, and may add methods. */
public interface DeadLetter {
    /** How far a letter's replay has come. */
    enum Status {
        /** No replay has been asked for. */
        NEW,
        /** A running instance of the application will process it. */
        REQUESTED,
        /** It has been processed and committed. If it failed again, the error policy has dealt with that. */
        REPLAYED,
        /** It has been processed, but an operator further on dropped it as late. {@link #reason} names the operator. */
        LATE,
        /** It was not replayed, or cannot be. {@link #reason} says why. */
        REFUSED
    }

    /** Where the letter itself is. */
    Origin location();

    /** The record of one of your topics that it stems from; null if no single one is to blame. */
    @Nullable
    Origin source();

    /** When it failed. */
    Instant time();

    /** The operator that failed, such as {@code mapAsync 'charge'}. */
    String operator();

    /** What was being done to it. */
    Phase phase();

    /** The exception's class and message. */
    String error();

    /** The key that the failed task had read. */
    byte @Nullable [] key();

    /** The value that the failed task had read. */
    byte @Nullable [] value();

    /** Its status when it was read. */
    Status status();

    /** Why its status is {@link Status#REFUSED} or {@link Status#LATE}; null for any other. */
    @Nullable
    String reason();
}
