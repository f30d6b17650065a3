/** The lexer and parser that ANTLR generates from {@code Sql.g4}. Only the package {@code syntax} uses them. */
@NullMarked
package io.fluxstreams.sql.internal.grammar;

import org.jspecify.annotations.NullMarked;
