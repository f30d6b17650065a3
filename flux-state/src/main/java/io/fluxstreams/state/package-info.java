/** Ordered byte stores. */
@NullMarked
package io.fluxstreams.state;

import org.jspecify.annotations.NullMarked;
