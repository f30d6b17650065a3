package io.fluxstreams.internal.view;

import java.util.Arrays;
import java.util.function.Function;
import reactor.core.publisher.Flux;

/** Where a reader stands in one partition. One step at a time touches it. */
final class PartitionScan {
    private RowFilter rest;
    private byte[] first = {};
    private boolean more = true;

    private PartitionScan(RowFilter filter) {
        rest = filter;
    }

    /** Repeats a step until it has passed the last page. Each begins only once something is requested of it. */
    static <T> Flux<T> read(RowFilter filter, Function<PartitionScan, Flux<T>> step) {
        return Flux.defer(() -> {
            PartitionScan pager = new PartitionScan(filter);
            return Backpressure.<T>awaited()
                    .concatWith(Flux.defer(() -> step.apply(pager)))
                    .repeat(() -> pager.more);
        });
    }

    /** The rows that are left. */
    RowFilter rest() {
        return rest;
    }

    /** The lowest key that the next page answers for. */
    byte[] first() {
        return first;
    }

    void pass(Page page) {
        byte[] last = page.last();
        if (last != null) {
            first = Arrays.copyOf(last, last.length + 1);
            rest = rest.after(last);
        }
        more = last != null && !rest.ranges().isEmpty();
    }

    boolean hasMore() {
        return more;
    }
}
