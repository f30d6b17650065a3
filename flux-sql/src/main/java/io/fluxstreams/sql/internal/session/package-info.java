/**
 * Runs statements. A statement changes the catalog and the list of planned queries, and nothing else: the topology is
 * made from that list afterwards, so a query that is dropped or replaced leaves no trace in it.
 */
@NullMarked
package io.fluxstreams.sql.internal.session;

import org.jspecify.annotations.NullMarked;
