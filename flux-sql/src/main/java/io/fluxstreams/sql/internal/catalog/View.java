package io.fluxstreams.sql.internal.catalog;

import io.fluxstreams.sql.internal.syntax.Query;
import java.util.Set;

/**
 * A named query that stores nothing. It becomes a part of each query that reads it.
 *
 * @param shape its columns, and whether it is a stream or a table
 * @param reads the names of the streams, tables and views that it needs
 */
public record View(Query.Named definition, Source shape, Set<String> reads) {}
