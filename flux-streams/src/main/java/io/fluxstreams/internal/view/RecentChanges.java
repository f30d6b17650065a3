package io.fluxstreams.internal.view;

import io.fluxstreams.state.KeyRange;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * A bounded buffer of one partition's recent changes. From {@link #startOffset} on, it holds at least the last change
 * of every row. Confined to the tailer's executor.
 */
final class RecentChanges {
    /** The heap that a change takes beyond its bytes: object headers, and entries in the list and the map. */
    private static final int OVERHEAD = 128;

    private final List<SerializedRow> log = new ArrayList<>();
    private final NavigableMap<byte[], SerializedRow> latest = new TreeMap<>(Arrays::compareUnsigned);
    private long startOffset;
    private long end;
    private long bytes;

    RecentChanges(long start) {
        startOffset = start;
        end = start;
    }

    long startOffset() {
        return startOffset;
    }

    /** The offset after the last change. */
    long end() {
        return end;
    }

    /** Evicts before it appends, so that the newest changes are readable however large they are. */
    void append(List<SerializedRow> changes, long maxBytes) {
        if (bytes > maxBytes) {
            shrinkTo(maxBytes / 4 * 3);
        }
        for (SerializedRow change : changes) {
            SerializedRow previous = latest.put(change.key(), change);
            if (previous != null) {
                previous.supersededAt = change.offset();
            }
            log.add(change);
            bytes += cost(change);
            end = change.offset() + 1;
        }
    }

    /** The changes from {@code offset} to {@code roundEnd}, in order. May include others, which the caller skips. */
    List<SerializedRow> changesFrom(long offset, long roundEnd, RowFilter filter) {
        if (filter.keys() != null && roundEnd == end) {
            return latestOf(filter, offset);
        }
        int low = 0;
        for (int high = log.size(); low < high; ) {
            int middle = (low + high) >>> 1;
            if (log.get(middle).offset() < offset) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return log.subList(low, log.size());
    }

    private List<SerializedRow> latestOf(RowFilter filter, long offset) {
        List<SerializedRow> found = new ArrayList<>();
        for (KeyRange range : filter.ranges()) {
            for (SerializedRow change : latest.tailMap(RowFilter.start(range)).values()) {
                if (!range.contains(change.key())) {
                    break;
                } else if (change.offset() >= offset) {
                    found.add(change);
                }
            }
        }
        found.sort(Comparator.comparingLong(SerializedRow::offset));
        return found;
    }

    /** Evicts superseded changes first, since no subscriber needs them to reach the right state. Then the oldest. */
    private void shrinkTo(long target) {
        log.removeIf(change -> change.supersededAt != Long.MAX_VALUE);
        bytes = log.stream().mapToLong(RecentChanges::cost).sum();
        int dropped = 0;
        while (bytes > target) {
            SerializedRow oldest = log.get(dropped++);
            latest.remove(oldest.key());
            bytes -= cost(oldest);
            startOffset = oldest.offset() + 1;
        }
        log.subList(0, dropped).clear();
    }

    /** A change is held twice: as it was read, and as it was encoded. */
    static long cost(SerializedRow change) {
        return OVERHEAD + 2L * change.estimatedBytes();
    }
}
