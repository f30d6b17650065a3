/**
 * NEXMark's queries q0 to q22 in SQL. Each is written three times, in the resources of this package: for Flux Streams,
 * for Flink, and for DuckDB, whose batch result both engines must give. {@code samples/run nexmark-sql} races the engines.
 */
@NullMarked
package io.fluxstreams.nexmark;

import org.jspecify.annotations.NullMarked;
