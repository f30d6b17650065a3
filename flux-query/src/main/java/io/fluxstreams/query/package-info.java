/**
 * Tables over HTTP: lookups, scans and live changes, from any instance.
 *
 * <p>{@link io.fluxstreams.query.QueryHandler} turns requests into responses and knows no web server. {@link
 * io.fluxstreams.query.QueryServer} runs it on a port of its own; a framework can mount it instead. Either also lets the
 * application's table views read other instances' partitions.
 */
@NullMarked
package io.fluxstreams.query;

import org.jspecify.annotations.NullMarked;
