/**
 * The graph of operators that the DSL builds, and its cutting into stages. Not API.
 */
@NullMarked
package io.fluxstreams.internal.plan;

import org.jspecify.annotations.NullMarked;
