package io.fluxstreams.internal.view;

import io.fluxstreams.internal.store.Checkpoint;
import reactor.core.Exceptions;
import reactor.core.publisher.Flux;
import reactor.util.context.ContextView;

/**
 * Lets a scan insist that all the pages of a partition are of one checkpoint. Between two checkpoints, a row of an index
 * can move to the other side of the scan's position, and would then be read twice or not at all.
 */
public final class SnapshotScan {
    private static final class Changed extends RuntimeException {
        private static final long serialVersionUID = 1;

        Changed() {
            super("A partition changed between two pages of a scan.", null, false, false);
        }
    }

    private SnapshotScan() {}

    /** The scan of a view, which fails before it gives a row of a partition that has changed since its first page. */
    public static <T> Flux<T> of(Flux<T> scan) {
        return scan.contextWrite(context -> context.put(SnapshotScan.class, true));
    }

    /** Whether a scan failed for that reason alone. */
    public static boolean sawChange(Throwable error) {
        return Exceptions.unwrapMultiple(error).stream().allMatch(Changed.class::isInstance);
    }

    static boolean isAskedFor(ContextView context) {
        return context.hasKey(SnapshotScan.class);
    }

    static void requireSame(Checkpoint earlier, Checkpoint later) {
        if (!earlier.topicId().equals(later.topicId()) || !earlier.offsets().equals(later.offsets())) {
            throw new Changed();
        }
    }
}
