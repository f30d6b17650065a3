/** SQL's types, and the rows that hold their values. */
@NullMarked
package io.fluxstreams.sql.type;

import org.jspecify.annotations.NullMarked;
