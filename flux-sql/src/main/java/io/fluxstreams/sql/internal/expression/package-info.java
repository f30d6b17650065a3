/**
 * Checks the types of expressions and compiles them to closures, which any thread may call. A {@link
 * io.fluxstreams.sql.internal.expression.Scope} says what names mean, so the same compiler serves every clause.
 */
@NullMarked
package io.fluxstreams.sql.internal.expression;

import org.jspecify.annotations.NullMarked;
