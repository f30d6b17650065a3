/** Finds the Java method that a call in SQL means, and binds it to the types of the call's arguments. */
@NullMarked
package io.fluxstreams.sql.internal.function;

import org.jspecify.annotations.NullMarked;
