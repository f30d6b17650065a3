package io.fluxstreams.processor;

/**
 * What can be given to a processor along with its supplier: a {@link Store}, {@link Timers}, a {@link Timeline} or a
 * {@link ReadableTable}. Only Flux Streams implements it.
 */
public interface Attachment {}
