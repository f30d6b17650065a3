/** Watermarks, clocks, idleness and the stored timer queue. Not API. */
@NullMarked
package io.fluxstreams.internal.time;

import org.jspecify.annotations.NullMarked;
