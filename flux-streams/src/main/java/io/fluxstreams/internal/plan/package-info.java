/**
 * The {@code Graph} of operators that the DSL builds, the {@code Plan} that splits it into stages, and the contract
 * between an {@code Operator} and the task that runs it. Not API.
 */
@NullMarked
package io.fluxstreams.internal.plan;

import org.jspecify.annotations.NullMarked;
