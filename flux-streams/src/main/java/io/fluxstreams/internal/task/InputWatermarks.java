package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.RepartitionFormat;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoredRow;
import io.fluxstreams.internal.time.EventClock;
import java.nio.charset.StandardCharsets;

/**
 * What the tasks that write one repartition topic have said of their time.
 *
 * <p>Stored under the key {@code upstreams}: for each upstream partition its time, and the generation that it is idle in.
 */
final class InputWatermarks {
    private static final byte[] KEY = "upstreams".getBytes(StandardCharsets.UTF_8);

    private final CachedStore<long[]> store;
    private final long[] row;

    InputWatermarks(CachedStore<long[]> store, int count) {
        this.store = store;
        this.row = new long[2 * count];
        for (int i = 0; i < row.length; i += 2) {
            row[i] = EventClock.UNKNOWN;
            row[i + 1] = RepartitionFormat.ACTIVE;
        }
        StoredRow<long[]> stored = store.get(KEY);
        if (stored != null) {
            System.arraycopy(stored.value(), 0, row, 0, Math.min(row.length, stored.value().length));
        }
    }

    void accept(RepartitionFormat.Marker marker) {
        int i = 2 * marker.partition();
        // A partition that this plan lacks belongs to a newer one, which a rebalance is about to bring here.
        if (i < row.length) {
            row[i] = Math.max(row[i], marker.time());
            row[i + 1] = marker.idleIn();
            store.update(store.entry(KEY), row, 0);
        }
    }

    /**
     * The time of the slowest task that is not idle; {@link EventClock#NEVER} if all are. A rebalance ends all idleness,
     * because an idle task may since have died with input waiting. Generations are only told apart, not ordered: a
     * group that has expired counts them from the start again.
     */
    long slowest(int generation) {
        long slowest = EventClock.NEVER;
        for (int i = 0; i < row.length; i += 2) {
            if (row[i + 1] != generation) {
                slowest = Math.min(slowest, row[i]);
            }
        }
        return slowest;
    }

    long fastest() {
        long fastest = EventClock.UNKNOWN;
        for (int i = 0; i < row.length; i += 2) {
            fastest = Math.max(fastest, row[i]);
        }
        return fastest;
    }
}
