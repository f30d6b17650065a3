/**
 * The functions behind the public {@code Aggregation}, for the operators that run one. Not API. This package depends on
 * no other, so that both the public type and the operators can depend on it.
 */
@NullMarked
package io.fluxstreams.internal.aggregation;

import org.jspecify.annotations.NullMarked;
