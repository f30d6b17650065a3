package io.fluxstreams.internal.view;

/** Encoded bytes that subscribers share. They are reused only for the same {@code format}. */
record CachedEncoding(Object format, byte[] bytes) {}
