/**
 * The operators that keep something for each key: tables, their versions and expiry, and deduplication. A table is a
 * stream of {@code RowChange}s, and a {@code TableLookup} of its current rows. Not API.
 */
@NullMarked
package io.fluxstreams.internal.operator.table;

import org.jspecify.annotations.NullMarked;
