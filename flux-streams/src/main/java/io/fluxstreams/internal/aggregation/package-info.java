/**
 * The inside of an {@code Aggregation}, for the operators that run one. Not API. It depends on nothing, so that the
 * public type and all its readers can depend on it.
 */
@NullMarked
package io.fluxstreams.internal.aggregation;

import org.jspecify.annotations.NullMarked;
