/**
 * Stream processing on Kafka with Reactor. Describe a {@link io.fluxstreams.Topology}, then run it with {@link
 * io.fluxstreams.FluxStreams} or test it with {@link io.fluxstreams.TestDriver}.
 *
 * <h2>Names</h2>
 *
 * <p>In every module, {@code of} makes a value, {@code defaults} a set of options, and {@code create} something that is
 * later stopped or closed. Values and options are immutable: a method that changes one, usually named {@code with...},
 * returns a copy, so use its result. Something that is absent is null, never an {@code Optional}. {@code start} and {@code
 * stop} return a {@code Mono}, which does nothing until it is subscribed to; {@code close} acts at once, as does
 * {@code SqlServer.start}. A range includes its lower end and excludes its upper one.
 *
 * <h2>Compatibility</h2>
 *
 * <p>What is documented here and in the other modules keeps working in later releases, which may add to it:
 *
 * <ul>
 *   <li>An interface that says that only Flux Streams implements it may gain methods. Any other gains only default ones.
 *   <li>A record may gain components. Its constructors and accessors stay, but a record pattern would not compile.
 *   <li>An enum may gain constants, and a sealed type subtypes. Give a {@code switch} over one a {@code default}.
 * </ul>
 *
 * <p>Packages under {@code io.fluxstreams.internal} are not API, and change without notice. The modules reach each other
 * through them, so use the same version of all.
 */
@NullMarked
package io.fluxstreams;

import org.jspecify.annotations.NullMarked;
