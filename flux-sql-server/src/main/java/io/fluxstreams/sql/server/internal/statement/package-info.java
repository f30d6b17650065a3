/** Runs the statements that change or describe the catalog, and those that write rows. */
@NullMarked
package io.fluxstreams.sql.server.internal.statement;

import org.jspecify.annotations.NullMarked;
