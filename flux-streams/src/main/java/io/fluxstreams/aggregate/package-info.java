/**
 * Aggregations as values, which serve plain, windowed and table aggregations alike.
 */
@NullMarked
package io.fluxstreams.aggregate;

import org.jspecify.annotations.NullMarked;
