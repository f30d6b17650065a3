/**
 * Starts and stops an application on Kafka. Not API.
 *
 * <p>{@code KafkaEngine.open} builds an instance from the packages below, and is the place to start reading. {@code
 * Maintenance} has its periodic jobs, {@code KafkaTables} gives queries access to it, and {@code Sender} writes the
 * records that users send outside the topology.
 */
@NullMarked
package io.fluxstreams.internal.runtime;

import org.jspecify.annotations.NullMarked;
