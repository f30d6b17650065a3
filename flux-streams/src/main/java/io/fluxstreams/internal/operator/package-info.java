/**
 * The operators on streams: sinks, repartitions, and those that finish records later. Not API.
 */
@NullMarked
package io.fluxstreams.internal.operator;

import org.jspecify.annotations.NullMarked;
