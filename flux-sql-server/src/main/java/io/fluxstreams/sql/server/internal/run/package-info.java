/** Runs each persistent query of the catalog as an application, and removes what the ended ones leave. */
@NullMarked
package io.fluxstreams.sql.server.internal.run;

import org.jspecify.annotations.NullMarked;
