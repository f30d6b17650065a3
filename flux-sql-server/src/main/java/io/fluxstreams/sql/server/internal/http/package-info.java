/** The routes: ksqlDB's REST API, the tables' HTTP contract and the console, behind one gate. */
@NullMarked
package io.fluxstreams.sql.server.internal.http;

import org.jspecify.annotations.NullMarked;
