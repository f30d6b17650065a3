package io.fluxstreams.sql.internal.topology;

import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Frame;
import io.fluxstreams.sql.internal.function.BoundAggregate;
import io.fluxstreams.sql.internal.plan.Analytic;
import io.fluxstreams.sql.internal.plan.Step;
import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.internal.value.Comparisons;
import io.fluxstreams.sql.internal.value.Temporals;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.StructType;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The order of a partition's rows under OVER, and the functions of their places in it. */
final class OrderedPartition implements Comparator<Row> {
    private final Step.Over step;
    private final StructType type;
    private final List<Comparator<Object>> orders;

    OrderedPartition(Step.Over step) {
        this.step = step;
        this.type = step.row();
        this.orders = step.order().stream()
                .map(item -> {
                    Comparator<Object> order = Comparisons.ordering(
                            item.value().type(), item.value().type());
                    order = item.descending() ? order.reversed() : order;
                    return item.nullsFirst() ? Comparator.nullsFirst(order) : Comparator.nullsLast(order);
                })
                .toList();
    }

    /** The rows may have more columns than those of the input. */
    @Override
    public int compare(Row a, Row b) {
        int order = 0;
        for (int i = 0; order == 0 && i < orders.size(); i++) {
            order = orders.get(i).compare(value(i, a), value(i, b));
        }
        return order;
    }

    /** Whether some ordered rows certainly leave no room within the limit for another. */
    boolean shutsOut(List<Row> rows, Row other) {
        Step.Top top = step.top();
        return top != null
                && top.rank() != Analytic.Rank.DENSE_RANK
                && rows.size() >= top.most()
                && compare(rows.get(rows.size() - 1), other) < 0;
    }

    /** How many of some ordered rows are within the limit, if there is one. */
    int within(List<Row> rows) {
        Step.Top top = step.top();
        if (top == null || top.rank() == Analytic.Rank.ROW_NUMBER) {
            return top == null ? rows.size() : Math.min(top.most(), rows.size());
        }
        long rank = 0;
        for (int i = 0; i < rows.size(); i++) {
            rank = top.rank().next(i, rank, isTied(rows, i));
            if (rank > top.most()) {
                return i;
            }
        }
        return rows.size();
    }

    /** The step's rows for the ordered rows of one partition, as far as they are within the limit. */
    List<Row> results(List<Row> ordered) {
        List<Row> rows = ordered.subList(0, within(ordered));
        int width = type.size() - step.functions().size();
        List<@Nullable Object[]> values = new ArrayList<>(rows.size());
        for (Row row : rows) {
            values.add(Arrays.copyOf(row.toArray(), type.size()));
        }
        for (int f = 0; f < step.functions().size(); f++) {
            if (step.functions().get(f) instanceof Analytic.Framed framed) {
                aggregate(framed, rows, values, width + f);
                continue;
            }
            long rank = 0;
            for (int i = 0; i < rows.size(); i++) {
                rank = ((Analytic.Rank) step.functions().get(f)).next(i, rank, isTied(rows, i));
                values.get(i)[width + f] = rank;
            }
        }
        List<Row> results = new ArrayList<>(rows.size());
        for (@Nullable Object[] row : values) {
            results.add(Row.of(type, row));
        }
        return results;
    }

    /** Both ends of the frame only move forwards, and the state is kept for as long as its start stands still. */
    private void aggregate(Analytic.Framed framed, List<Row> rows, List<@Nullable Object[]> values, int column) {
        Step.Call call = framed.call();
        BoundAggregate function = call.function();
        StructType stateType = Step.rowOf(List.of(function.stateType()));
        Object state = function.initial();
        int start = 0;
        int end = 0;
        for (int i = 0; i < rows.size(); i++) {
            int before = start;
            while (start < rows.size() && side(framed.bounds(), framed.bounds().from(), rows, i, start) < 0) {
                start++;
            }
            if (start != before) {
                state = function.initial();
                end = start;
            }
            for (; end < rows.size() && side(framed.bounds(), framed.bounds().to(), rows, i, end) <= 0; end++) {
                state = function.add(state, Compiled.evaluateAll(call.arguments(), Frame.ofRow(null, rows.get(end))));
            }
            values.get(i)[column] = call.result().evaluate(Frame.ofRow(null, Row.of(stateType, new Object[] {state})));
        }
    }

    /** Whether another row is before, at or after the bound at a distance from the current one. */
    private int side(Expression.Bounds bounds, long distance, List<Row> rows, int current, int other) {
        if (distance == Long.MIN_VALUE || distance == Long.MAX_VALUE) {
            return distance < 0 ? 1 : -1;
        } else if (!bounds.range()) {
            return Long.compare((long) other - current, distance);
        }
        Object own = distance == 0 ? null : value(0, rows.get(current));
        Object theirs = distance == 0 ? null : value(0, rows.get(other));
        if (own == null || theirs == null) {
            return compare(rows.get(other), rows.get(current));
        }
        BigDecimal apart = number(theirs).subtract(number(own));
        return (step.order().get(0).descending() ? apart.negate() : apart).compareTo(BigDecimal.valueOf(distance));
    }

    private boolean isTied(List<Row> rows, int index) {
        return index > 0 && compare(rows.get(index - 1), rows.get(index)) == 0;
    }

    private @Nullable Object value(int item, Row row) {
        return step.order().get(item).value().evaluate(Frame.ofRow(null, row));
    }

    private static BigDecimal number(Object value) {
        return BigDecimal.valueOf(value instanceof Number number ? number.longValue() : Temporals.toNumber(value));
    }
}
