/**
 * Stream processing on Kafka with Reactor. Describe a {@link io.fluxstreams.Topology}, then run it with {@link
 * io.fluxstreams.FluxStreams} or test it with {@link io.fluxstreams.TestDriver}.
 */
@NullMarked
package io.fluxstreams;

import org.jspecify.annotations.NullMarked;
