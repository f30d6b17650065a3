package io.fluxstreams.sql.internal.topology;

import io.fluxstreams.internal.view.SnapshotScan;
import io.fluxstreams.sql.internal.plan.PullPlan;
import io.fluxstreams.sql.type.Row;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

/**
 * One run of a pull query on a part of an index in which rows can move. If a partition changes between two of its pages,
 * the query starts again on the table, where no row moves. So the results are held back until the index has been read.
 */
final class IndexRun {
    private final PullPlan plan;
    private final PullMemory held;

    /** Whether the results are too many to hold back. */
    private volatile boolean overflowed;

    IndexRun(PullPlan plan) {
        this.plan = plan;
        this.held = new PullMemory(plan.at());
    }

    Flux<Row> results(Flux<@Nullable Object[]> index, Flux<@Nullable Object[]> table) {
        boolean sorted = plan.access().sorted();
        Flux<Row> fromIndex = new PullRun(plan).results(SnapshotScan.of(index), sorted);
        Flux<Row> fromTable = Flux.defer(() -> new PullRun(plan).results(table, false));
        if (plan.grouping() != null || (!sorted && !plan.order().isEmpty())) {
            // These have no result before they have read every row.
            return fromIndex.onErrorResume(SnapshotScan::sawChange, changed -> fromTable);
        } else if (!sorted) {
            return fromIndex
                    .takeUntil(this::overflows)
                    .collectList()
                    .map(rows -> overflowed ? fromTable : Flux.fromIterable(rows))
                    .onErrorReturn(SnapshotScan::sawChange, fromTable)
                    .flatMapMany(Function.identity());
        }
        // What is too much to hold back is too much to sort, so then only the index can give it.
        return fromIndex
                .bufferUntil(this::overflows)
                .concatMapIterable(Function.identity(), 1)
                .onErrorResume(SnapshotScan::sawChange, changed -> overflowed ? Flux.error(tooLarge()) : fromTable);
    }

    private boolean overflows(Row row) {
        if (!overflowed && !held.tryHold(row)) {
            overflowed = true;
        }
        return overflowed;
    }

    private RuntimeException tooLarge() {
        return plan.at()
                .error("The table changed while this query read its index, and the result is over "
                        + (PullMemory.MOST_BYTES >> 20) + " MiB, which is too much to sort without it. Narrow it with"
                        + " WHERE or LIMIT, or leave out ORDER BY.");
    }
}
