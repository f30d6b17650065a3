package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.function.BoundAggregate;
import io.fluxstreams.sql.internal.syntax.Span;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.StructType;
import io.fluxstreams.view.Selection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A query on a stored table. Its parts apply in the order of these components.
 *
 * @param input filters and projects the table's rows
 * @param order that of ORDER BY, even if an index gives it
 * @param row the result's columns. Until they are sorted, rows also have those that only ORDER BY reads
 */
public record PullPlan(
        Access access,
        Step.Project input,
        @Nullable Grouping grouping,
        boolean distinct,
        List<Sort> order,
        long offset,
        long limit,
        StructType row,
        Span at) {

    /** Which rows are read. With none of the three, that is all of them. An index is preferred to the range. */
    public record Access(
            @Nullable List<Row> keys,
            @Nullable Selection<Object> range,
            @Nullable IndexScan index) {
        /** Whether the rows come in the query's order. */
        public boolean sorted() {
            return index != null && index.sorted();
        }
    }

    /**
     * GROUP BY. HAVING and the columns read a row of the group's values and then the calls' results.
     *
     * @param groups how many of the input's first columns are the group
     */
    public record Grouping(
            int groups, List<Call> calls, @Nullable Compiled having, List<Compiled> columns, StructType row) {}

    /**
     * A call of an aggregate function.
     *
     * @param from where its arguments begin in the input's row
     * @param to where they end, and the condition of FILTER is if it has one
     * @param result reads a row of its state alone
     * @param nullIfEmpty whether it is null for a group with no values, whatever its function gives
     */
    public record Call(
            BoundAggregate function,
            int from,
            int to,
            boolean filtered,
            boolean distinct,
            Compiled result,
            boolean nullIfEmpty) {}

    /** An item of ORDER BY, with the position of its column. */
    public record Sort(int column, boolean descending, boolean nullsFirst, Span at) {}
}
