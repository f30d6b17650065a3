/**
 * Text to syntax trees. {@link io.fluxstreams.sql.internal.syntax.Script} cuts a script into statements and parses each
 * when its turn comes, since one statement can define a variable for the next. Every node knows its place in the text.
 * Nothing here knows a catalog or a type, and the generated parser is used nowhere else.
 */
@NullMarked
package io.fluxstreams.sql.internal.syntax;

import org.jspecify.annotations.NullMarked;
