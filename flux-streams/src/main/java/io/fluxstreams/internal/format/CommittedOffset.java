package io.fluxstreams.internal.format;

/** An input partition's committed offset, which is the next one to read, and the metadata committed with it. */
public record CommittedOffset(long offset, PendingWatermarks unannounced) {}
