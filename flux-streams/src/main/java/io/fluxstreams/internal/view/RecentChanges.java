package io.fluxstreams.internal.view;

import io.fluxstreams.state.KeyRange;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * The recent changes of one partition, within a memory bound. From {@link #floor} on it has at least the last change of
 * every row. Only the tail's thread touches it.
 */
final class RecentChanges {
    /** The objects around a change's bytes, and its entries in the list and the map. */
    private static final int OVERHEAD = 128;

    private final List<SerializedRow> log = new ArrayList<>();
    private final NavigableMap<byte[], SerializedRow> latest = new TreeMap<>(Arrays::compareUnsigned);
    private long floor;
    private long end;
    private long bytes;

    RecentChanges(long start) {
        floor = start;
        end = start;
    }

    long floor() {
        return floor;
    }

    /** The offset after the last change. */
    long end() {
        return end;
    }

    /** Makes room first, so that the newest changes can be read however large they are. */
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

    /** In order, the changes from an offset on that a reader up to {@code horizon} must look at, and maybe more. */
    List<SerializedRow> from(long offset, long horizon, RowFilter filter) {
        if (filter.keys() != null && horizon == end) {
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

    /** Superseded changes go first, since nobody needs them to end up right. Then the oldest go. */
    private void shrinkTo(long target) {
        log.removeIf(change -> change.supersededAt != Long.MAX_VALUE);
        bytes = log.stream().mapToLong(RecentChanges::cost).sum();
        int dropped = 0;
        while (bytes > target) {
            SerializedRow oldest = log.get(dropped++);
            latest.remove(oldest.key());
            bytes -= cost(oldest);
            floor = oldest.offset() + 1;
        }
        log.subList(0, dropped).clear();
    }

    /** A change is held twice: as it was read, and as it was encoded. */
    private static long cost(SerializedRow change) {
        return OVERHEAD + 2L * change.weight();
    }
}
