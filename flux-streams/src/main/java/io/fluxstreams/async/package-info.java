/**
 * Options for the operators that call other systems.
 */
@NullMarked
package io.fluxstreams.async;

import org.jspecify.annotations.NullMarked;
