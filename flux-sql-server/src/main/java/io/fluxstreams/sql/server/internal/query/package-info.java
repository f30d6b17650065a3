/** Pull queries, push queries and PRINT. Each gives a flux of events, whatever the route that asked. */
@NullMarked
package io.fluxstreams.sql.server.internal.query;

import org.jspecify.annotations.NullMarked;
