package io.fluxstreams.internal.view;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * What the tailer has read and not yet shown to its subscribers: the last change of each row. Showing it all at once keeps
 * the subscribers at one position, where they share batches. Confined to the tailer's executor.
 */
final class HeldChanges {
    private static final Duration PAUSE_PER_SUBSCRIBER = Duration.ofMillis(1);
    private static final int MAX_SUBSCRIBERS_WITHOUT_PAUSE = 10;
    private static final int SUBSCRIBERS_AT_LONGEST_PAUSE = 1_000;

    /** Changes of one partition in the order of their offsets, and the reader's position after them. */
    record Fetch(int partition, List<SerializedRow> changes, long position) {}

    private static final class Partition {
        final Map<ByteBuffer, SerializedRow> latest = new LinkedHashMap<>();
        long position;
        long bytes;
    }

    private final Map<Integer, Partition> partitions = new LinkedHashMap<>();

    /** How long to hold further changes after some have woken this many subscribers. */
    static Duration pauseAfter(int woken) {
        return woken <= MAX_SUBSCRIBERS_WITHOUT_PAUSE
                ? Duration.ZERO
                : PAUSE_PER_SUBSCRIBER.multipliedBy(Math.min(woken, SUBSCRIBERS_AT_LONGEST_PAUSE));
    }

    /** Returns how much of its partition's {@link RecentChanges} the held changes will take. */
    long add(Fetch fetch) {
        Partition held = partitions.computeIfAbsent(fetch.partition(), absent -> new Partition());
        for (SerializedRow change : fetch.changes()) {
            ByteBuffer key = ByteBuffer.wrap(change.key());
            // Removed first, so that the row moves to the end.
            SerializedRow superseded = held.latest.remove(key);
            held.latest.put(key, change);
            held.bytes += RecentChanges.cost(change) - (superseded == null ? 0 : RecentChanges.cost(superseded));
        }
        held.position = fetch.position();
        return held.bytes;
    }

    List<Fetch> takeAll() {
        List<Fetch> all = new ArrayList<>();
        partitions.forEach(
                (partition, held) -> all.add(new Fetch(partition, List.copyOf(held.latest.values()), held.position)));
        partitions.clear();
        return all;
    }
}
