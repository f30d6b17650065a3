/** Rows and SQL's values as a program's own records and classes, and back. */
@NullMarked
package io.fluxstreams.sql.internal.mapping;

import org.jspecify.annotations.NullMarked;
