package io.fluxstreams.internal.view;

/** Bytes that subscribers share, and the identity of whatever decided their format. */
record CachedEncoding(Object format, byte[] bytes) {}
