/**
 * Records, and the typed topics that they are read from and written to.
 */
@NullMarked
package io.fluxstreams.record;

import org.jspecify.annotations.NullMarked;
