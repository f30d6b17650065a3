/**
 * Windowed aggregation. A {@code Windower} finds a record's windows, {@code WindowRows} changes them, and {@code
 * WindowLifecycle} closes and expires them as time passes. Not API.
 *
 * <p>Beside its table, each aggregation has an index store. The first byte of an index key says what the row is: the
 * {@code WindowMetadata}, which holds the format's version, an entry of a {@code WindowEndIndex}, or what a windower
 * keeps about one key.
 */
@NullMarked
package io.fluxstreams.internal.operator.window;

import org.jspecify.annotations.NullMarked;
