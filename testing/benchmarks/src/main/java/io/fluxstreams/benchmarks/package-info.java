/**
 * The benchmark. A {@code Workload} measures one thing and reports JSON lines. Most are a {@code Race}: Flux Streams,
 * Kafka Streams and a bare loop take turns over one input topic, each in a fresh JVM, while the broker and the clock
 * stay in the harness.
 */
@NullMarked
package io.fluxstreams.benchmarks;

import org.jspecify.annotations.NullMarked;
