package io.fluxstreams.internal.view;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * What a paced tailer has read and not yet shown to its subscribers. Showing it all at once conflates it, and keeps the
 * subscribers at one position, where they share batches. Confined to the tailer's executor.
 */
final class HeldChanges {
    private static final Duration PAUSE_PER_SUBSCRIBER = Duration.ofMillis(1);
    private static final int MAX_SUBSCRIBERS_WITHOUT_PAUSE = 10;
    private static final int SUBSCRIBERS_AT_LONGEST_PAUSE = 1_000;

    /** The changes of one fetch, and the reader's position after it. */
    record Fetch(int partition, List<SerializedRow> changes, long position) {}

    private final List<Fetch> fetches = new ArrayList<>();
    private final long[] bytes;

    HeldChanges(int partitions) {
        bytes = new long[partitions];
    }

    /** How long to hold further changes after some have woken this many subscribers. */
    static Duration pauseAfter(int woken) {
        return woken <= MAX_SUBSCRIBERS_WITHOUT_PAUSE
                ? Duration.ZERO
                : PAUSE_PER_SUBSCRIBER.multipliedBy(Math.min(woken, SUBSCRIBERS_AT_LONGEST_PAUSE));
    }

    /** Returns how much of its partition's {@link RecentChanges} the held changes will take. */
    long add(Fetch fetch) {
        fetches.add(fetch);
        for (SerializedRow change : fetch.changes()) {
            bytes[fetch.partition()] += RecentChanges.cost(change);
        }
        return bytes[fetch.partition()];
    }

    List<Fetch> takeAll() {
        List<Fetch> all = List.copyOf(fetches);
        fetches.clear();
        Arrays.fill(bytes, 0);
        return all;
    }
}
