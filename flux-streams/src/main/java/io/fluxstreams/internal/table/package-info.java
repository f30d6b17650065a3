/**
 * The operators on tables. A table is a stream of changes, and a way to look up its current rows. Not API.
 */
@NullMarked
package io.fluxstreams.internal.table;

import org.jspecify.annotations.NullMarked;
