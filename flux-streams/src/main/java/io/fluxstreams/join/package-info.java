/**
 * The options of joins. The joins themselves are methods of {@link io.fluxstreams.KStream} and
 * {@link io.fluxstreams.KTable}.
 */
@NullMarked
package io.fluxstreams.join;

import org.jspecify.annotations.NullMarked;
