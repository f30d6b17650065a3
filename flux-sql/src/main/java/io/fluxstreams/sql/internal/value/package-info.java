/**
 * What can be done with values: casts, coercion, arithmetic, comparison and LIKE. Each operation is chosen once, from
 * the types, and returned as a closure that any thread may call. Choosing throws an {@code IllegalArgumentException}
 * whose message is for the user if the types do not fit. A closure throws a {@code RuntimeException} if a value does not.
 */
@NullMarked
package io.fluxstreams.sql.internal.value;

import org.jspecify.annotations.NullMarked;
