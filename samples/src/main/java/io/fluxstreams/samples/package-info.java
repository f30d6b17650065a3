/** The commands of {@code samples/run}. Each is one class, listed in {@link io.fluxstreams.samples.Main}. */
@NullMarked
package io.fluxstreams.samples;

import org.jspecify.annotations.NullMarked;
