package io.fluxstreams.record;

/** Where a source starts in a partition for which the application has no committed offset. */
public enum OffsetReset {
    /** At the oldest record. */
    EARLIEST,
    /** After the newest record. */
    LATEST,
    /** Nowhere: the application refuses to start. */
    NONE
}
