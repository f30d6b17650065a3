/**
 * The operators that join streams and tables. Each works within one partition number, and relies on its task to bring
 * the inputs in timestamp order. Not API.
 */
@NullMarked
package io.fluxstreams.internal.operator.join;

import org.jspecify.annotations.NullMarked;
