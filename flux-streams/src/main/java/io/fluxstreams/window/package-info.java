/**
 * Windows of event time, and the keys of windowed tables.
 */
@NullMarked
package io.fluxstreams.window;

import org.jspecify.annotations.NullMarked;
