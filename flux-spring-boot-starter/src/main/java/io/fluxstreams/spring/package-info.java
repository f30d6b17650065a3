/**
 * Flux Streams inside Spring Boot. A {@link io.fluxstreams.Topology} bean and the {@code flux-streams.*} properties give
 * a {@link io.fluxstreams.FluxStreams} bean that starts and stops with the context.
 *
 * <p>Controllers take tables with {@link io.fluxstreams.spring.ViewOf} and stream them with {@link
 * io.fluxstreams.spring.EventStreams}. Tests replace Kafka with {@link io.fluxstreams.spring.AutoConfigureTestDriver}.
 */
@NullMarked
package io.fluxstreams.spring;

import org.jspecify.annotations.NullMarked;
