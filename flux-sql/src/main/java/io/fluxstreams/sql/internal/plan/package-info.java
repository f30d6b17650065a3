/**
 * Queries to typed logical plans. This is where names are resolved and ksqlDB's rules for keys and column names apply.
 * A plan is a tree of {@link io.fluxstreams.sql.internal.plan.Step}s that names all its state. Whatever can be refused is
 * refused here, with its place in the statement.
 */
@NullMarked
package io.fluxstreams.sql.internal.plan;

import org.jspecify.annotations.NullMarked;
