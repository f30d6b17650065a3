package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.expression.Context;
import io.fluxstreams.sql.internal.syntax.Expression;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The part of an index that holds all the rows that a WHERE can be true for. The condition must still be applied.
 *
 * @param fixed how many of the index's first columns the condition fixes
 * @param prefixes the combinations of values that those can have
 * @param bounds of the column after them, if there is just one combination
 * @param sorted whether the rows come in the query's order
 */
public record IndexScan(Index index, int fixed, List<List<Object>> prefixes, KeyRanges.Bounds bounds, boolean sorted) {

    /**
     * The scan that narrows the rows down by the most columns, or else gives their order. Null if no index does either.
     *
     * @param order that of the query, or empty if it is not just of the table's columns
     */
    static @Nullable IndexScan best(
            List<Index> indexes, @Nullable Expression where, List<Index.Part> order, Context context) {
        return indexes.stream()
                .map(index -> of(index, where, order, context))
                .filter(scan -> scan.narrows() || scan.sorted)
                .max(Comparator.comparingInt(IndexScan::fixed)
                        .thenComparing(scan -> scan.bounds.any())
                        .thenComparing(IndexScan::sorted))
                .orElse(null);
    }

    /** Whether it leaves some of the index out. */
    public boolean narrows() {
        return fixed > 0 || bounds.any();
    }

    /** Whether a change can move a row within it. The rows of one whole value are in the order of their keys. */
    public boolean rowsCanMove() {
        return fixed < index.parts().size() || prefixes.size() > 1;
    }

    private static IndexScan of(Index index, @Nullable Expression where, List<Index.Part> order, Context context) {
        List<Index.Part> parts = index.parts();
        List<List<Object>> prefixes = List.of(List.of());
        List<Index.Part> varying = new ArrayList<>(parts);
        List<Index.Part> wanted = new ArrayList<>(order);
        int fixed = 0;
        for (Index.Part part : parts) {
            Set<Object> values = KeyLookups.values(part.column(), where, context);
            List<List<Object>> longer = KeyLookups.extend(prefixes, values);
            if (longer == null) {
                break;
            }
            prefixes = longer;
            fixed++;
            // A column with one value has no bearing on the order.
            if (Objects.requireNonNull(values).size() == 1) {
                varying.remove(part);
                wanted.removeIf(sort -> sort.column().equals(part.column()));
            }
        }
        KeyRanges.Bounds bounds = fixed < parts.size() && prefixes.size() == 1
                ? KeyRanges.bounds(parts.get(fixed).column(), where, context)
                : KeyRanges.Bounds.NONE;
        boolean sorted = !order.isEmpty()
                && wanted.size() <= varying.size()
                && varying.subList(0, wanted.size()).equals(wanted);
        return new IndexScan(index, fixed, prefixes, bounds, sorted);
    }
}
