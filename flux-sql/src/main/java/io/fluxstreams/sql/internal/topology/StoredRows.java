package io.fluxstreams.sql.internal.topology;

import io.fluxstreams.sql.internal.plan.Step;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.StructType;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * How a query keeps the table that it makes.
 *
 * @param type that of the stored values
 * @param finish gives the table's values for a key and what is stored under it, or null if the table has no such row
 */
record StoredRows(String store, StructType type, BiFunction<Object, Row, @Nullable Row> finish) {
    /** For the root of the query, which for a source table is its scan. */
    static StoredRows of(Step root) {
        if (root instanceof Step.Aggregate aggregate) {
            AggregateRows rows = new AggregateRows(aggregate);
            return new StoredRows(aggregate.store(), rows.storedType(), rows::finish);
        }
        Choice choice = Choice.endingWith(root);
        if (choice.input() instanceof Step.Over over && Rankings.storesOneRow(over)) {
            OrderedPartition order = new OrderedPartition(over);
            return new StoredRows(
                    over.store(),
                    Rows.listType(over.input().row()),
                    (key, list) -> choice.function()
                            .apply(key, order.results(Rows.elements(list)).get(0)));
        }
        return root instanceof Step.Scan scan
                ? new StoredRows(scan.store(), scan.source().valueType(), (key, row) -> row)
                : new StoredRows(((Step.Project) root).store(), root.row(), (key, row) -> row);
    }
}
