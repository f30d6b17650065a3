package io.fluxstreams.internal.store;

/** A row as a store gives it out. The holder may keep and change the value, but must not change the key. */
public record StoredRow<S>(byte[] key, S value, long timestamp) {}
