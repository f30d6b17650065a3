/**
 * The Kafka clients and reactor-kafka, behind the few operations that the runtime needs. Not API.
 */
@NullMarked
package io.fluxstreams.internal.kafka;

import org.jspecify.annotations.NullMarked;
