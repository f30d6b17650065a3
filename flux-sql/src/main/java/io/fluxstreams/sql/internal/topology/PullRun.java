package io.fluxstreams.sql.internal.topology;

import io.fluxstreams.sql.internal.plan.PullPlan;
import io.fluxstreams.sql.internal.value.Comparisons;
import io.fluxstreams.sql.type.Row;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

/** One run of a pull query: groups, sorts and counts the rows that it reads. Each row costs little, so none waits long. */
final class PullRun {
    private final PullPlan plan;
    private final PullMemory memory;
    private long arrivals;

    /** Of rows that sort alike, the earlier comes first. */
    private record Arrival(@Nullable Object[] row, long number) {}

    PullRun(PullPlan plan) {
        this.plan = plan;
        this.memory = new PullMemory(plan.at());
    }

    /** With {@code sorted}, the input is already in the query's order. */
    Flux<Row> results(Flux<@Nullable Object[]> input, boolean sorted) {
        PullPlan.Grouping grouping = plan.grouping();
        Flux<@Nullable Object[]> rows = grouping == null
                ? input
                : input.collect(() -> new PullGroups(grouping, memory), PullGroups::add)
                        .flatMapMany(PullGroups::rows);
        if (plan.distinct()) {
            Set<List<@Nullable Object>> seen = new HashSet<>();
            rows = rows.filter(row -> isNew(PullGroups.identity(row, 0, row.length), seen));
        }
        if (!sorted && !plan.order().isEmpty()) {
            rows = rows.collect(() -> new TreeSet<Arrival>(this::compare), this::rank)
                    .flatMapIterable(best -> best)
                    .map(Arrival::row);
        }
        return rows.skip(plan.offset())
                .take(plan.limit())
                .map(row -> Row.of(plan.row(), Arrays.copyOf(row, plan.row().size())));
    }

    private boolean isNew(List<@Nullable Object> row, Set<List<@Nullable Object>> seen) {
        boolean isNew = seen.add(row);
        if (isNew) {
            memory.hold(row);
        }
        return isNew;
    }

    /** Keeps no more rows than the result can need. */
    private void rank(NavigableSet<Arrival> best, @Nullable Object[] row) {
        Arrival arrival = new Arrival(row, arrivals++);
        if (best.size() - plan.offset() >= plan.limit()) {
            if (compare(arrival, best.last()) > 0) {
                return;
            }
            memory.release(Arrays.asList(Objects.requireNonNull(best.pollLast()).row));
        }
        memory.hold(Arrays.asList(row));
        best.add(arrival);
    }

    private int compare(Arrival first, Arrival second) {
        for (PullPlan.Sort sort : plan.order()) {
            Object a = first.row[sort.column()];
            Object b = second.row[sort.column()];
            int order = a instanceof Double x && b instanceof Double y
                    ? Double.compare(x + 0.0, y + 0.0)
                    : Integer.signum(Comparisons.NATURAL.compare(a, b));
            if (order != 0) {
                boolean reversed = (a == null || b == null) ? !sort.nullsFirst() : sort.descending();
                return reversed ? -order : order;
            }
        }
        return Long.compare(first.number, second.number);
    }
}
