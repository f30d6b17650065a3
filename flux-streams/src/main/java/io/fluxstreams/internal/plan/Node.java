package io.fluxstreams.internal.plan;

/** One operator of the graph. */
public final class Node {}
