/** What is needed to write a scalar, aggregate or table function in Java. Start at {@code SqlFunction}. */
@NullMarked
package io.fluxstreams.sql.function;

import org.jspecify.annotations.NullMarked;
