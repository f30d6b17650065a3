/** A SQL server that speaks ksqlDB's REST API. {@link io.fluxstreams.sql.server.SqlServer} starts one. */
@NullMarked
package io.fluxstreams.sql.server;

import org.jspecify.annotations.NullMarked;
