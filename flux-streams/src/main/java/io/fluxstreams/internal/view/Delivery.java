package io.fluxstreams.internal.view;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A run of a subscription's events, in the order of its components. With none, it only tells of progress.
 *
 * @param reset why a snapshot begins, if one does
 * @param position where the subscriber stands afterwards; null within a snapshot
 */
public record Delivery(
        @Nullable String reset,
        List<Change> changes,
        boolean ready,
        @Nullable Position position) {
    static final Delivery HEARTBEAT = new Delivery(null, List.of(), false, null);
}
