package io.fluxstreams.sql.internal.catalog;

import io.fluxstreams.processor.TimeDomain;
import java.time.Duration;

/**
 * When a table's rows are deleted.
 *
 * @param declared whether each query must expire its own copy. Otherwise the table is a query's result, and that query
 *     writes the deletions
 */
public record RowExpiry(Duration after, TimeDomain domain, boolean declared) {}
