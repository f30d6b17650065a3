package io.fluxstreams.internal.format;

/** What the group keeps for one input partition: the next offset to read, and the metadata beside it. */
public record CommittedOffset(long offset, PendingWatermarks unannounced) {}
