/**
 * The orders, keys and values of tables that are ranked, indexed or joined. The operators themselves are methods of
 * {@link io.fluxstreams.KTable}.
 */
@NullMarked
package io.fluxstreams.table;

import org.jspecify.annotations.NullMarked;
