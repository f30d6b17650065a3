/** The built-in functions by family, written and registered as a user's are. */
@NullMarked
package io.fluxstreams.sql.internal.function.builtin;

import org.jspecify.annotations.NullMarked;
