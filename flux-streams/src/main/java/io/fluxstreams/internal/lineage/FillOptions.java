package io.fluxstreams.internal.lineage;

import java.util.Set;

/**
 * The settings that decide what may be done with a store.
 *
 * @param acceptedGaps the tables that may go on without stream records which they have missed
 */
public record FillOptions(Set<String> acceptedGaps, boolean exactlyOnce) {}
