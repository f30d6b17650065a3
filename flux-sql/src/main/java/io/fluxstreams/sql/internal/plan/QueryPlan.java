package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.catalog.Column;
import io.fluxstreams.sql.internal.catalog.Source;
import java.util.List;

/**
 * A planned query.
 *
 * @param columns those of the result. Its key columns are in the records' keys, and the rest are the root's row
 * @param sources leftmost first
 * @param unkeyed whether it says PARTITION BY NULL
 * @param beyondKsql whether ksqlDB has no such query, so that its result need not have the key format that ksqlDB would give it
 * @param warnings what its author may not expect
 * @param fingerprint a text that differs whenever its rows may
 */
public record QueryPlan(
        Step root,
        List<Column> columns,
        List<Source> sources,
        boolean unkeyed,
        boolean beyondKsql,
        List<String> warnings,
        String fingerprint) {
    public QueryPlan(Step root, List<Column> columns, List<Source> sources, boolean unkeyed, List<String> warnings) {
        this(root, columns, sources, unkeyed, false, warnings, "");
    }
}
