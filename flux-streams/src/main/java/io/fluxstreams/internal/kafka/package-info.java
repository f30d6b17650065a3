/**
 * Records from and to Kafka, through reactor-kafka: a {@code Poller} gives each partition as a {@code Flux} of batches,
 * and a {@code TransactionWriter} takes the steps of a commit. No class outside this package and {@code cluster} below it holds a
 * Kafka client. Not API.
 */
@NullMarked
package io.fluxstreams.internal.kafka;

import org.jspecify.annotations.NullMarked;
