package io.fluxstreams.internal.view;

import io.fluxstreams.internal.store.Checkpoint;
import java.util.Arrays;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

/** A scan of one partition, a page at a time. Pages never overlap, so there are no locks. */
final class PartitionScan {
    private final boolean ofSnapshot;
    private @Nullable Checkpoint previous;
    private RowFilter remaining;
    private byte[] startKey = {};
    private boolean more = true;

    private PartitionScan(RowFilter filter, boolean ofSnapshot) {
        this.ofSnapshot = ofSnapshot;
        remaining = filter;
    }

    /** Calls {@code readPage} until it has advanced past the last page. Each call waits for demand. */
    static <T> Flux<T> read(RowFilter filter, Function<PartitionScan, Flux<T>> readPage) {
        return Flux.deferContextual(context -> {
            PartitionScan scan = new PartitionScan(filter, SnapshotScan.isAskedFor(context));
            return Reads.onDemand(Flux.defer(() -> readPage.apply(scan))).repeat(() -> scan.more);
        });
    }

    /** The rows that are left. */
    RowFilter remaining() {
        return remaining;
    }

    /** The lowest key that the next page covers. */
    byte[] startKey() {
        return startKey;
    }

    void advancePast(Page page) {
        if (ofSnapshot && previous != null) {
            SnapshotScan.requireSame(previous, page.checkpoint());
        }
        previous = page.checkpoint();
        byte[] last = page.last();
        if (last != null) {
            startKey = Arrays.copyOf(last, last.length + 1);
            remaining = remaining.after(last);
        }
        more = last != null && !remaining.ranges().isEmpty();
    }

    boolean hasMore() {
        return more;
    }
}
