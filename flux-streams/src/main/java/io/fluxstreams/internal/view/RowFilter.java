package io.fluxstreams.internal.view;

import io.fluxstreams.internal.store.WindowKeys;
import io.fluxstreams.state.KeyRange;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.TreeSet;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * A selection of rows by their keys in the store.
 *
 * @param ranges ascending and disjoint
 * @param keys the serialized keys, without windows or indexed values, if the ranges hold no others
 * @param since the earliest start of a window; 0 if the table has none
 * @param until the start of a window to stop before; {@link Long#MAX_VALUE} if the table has none
 */
public record RowFilter(List<KeyRange> ranges, @Nullable List<byte[]> keys, long since, long until) {
    private static final byte[] LOWEST = {};

    /** Selects the listed keys plus a range of keys. With neither, selects every row. */
    static RowFilter of(
            boolean windowed, @Nullable List<byte[]> keys, @Nullable KeyRange keyRange, long since, long until) {
        KeyRange scanned = keys == null && keyRange == null ? KeyRange.all() : keyRange;
        TreeSet<byte[]> distinct = new TreeSet<>(Arrays::compareUnsigned);
        distinct.addAll(keys == null ? List.of() : keys);
        List<KeyRange> ranges = new ArrayList<>();
        for (byte[] key : distinct) {
            if (scanned == null || !scanned.contains(key)) {
                ranges.add(windowed ? WindowKeys.range(key, since, until - 1) : singleKey(key));
            }
        }
        if (scanned != null) {
            ranges.add(windowed ? KeyRange.range(windowBound(scanned.from()), windowBound(scanned.to())) : scanned);
        }
        ranges.removeIf(KeyRange::isEmpty);
        ranges.sort(Comparator.comparing(RowFilter::start, Arrays::compareUnsigned));
        return new RowFilter(List.copyOf(ranges), scanned == null ? List.copyOf(distinct) : null, since, until);
    }

    /** One row, whose key in the store is {@code rowKey}. */
    static RowFilter row(byte[] key, byte[] rowKey) {
        return new RowFilter(List.of(singleKey(rowKey)), List.of(key), 0, Long.MAX_VALUE);
    }

    /** The part of this filter that lies after a row. */
    public RowFilter after(byte[] rowKey) {
        List<KeyRange> rest = ranges.stream()
                .map(range -> range.after(rowKey))
                .filter(range -> !range.isEmpty())
                .toList();
        return new RowFilter(rest, keys, since, until);
    }

    boolean matches(byte[] rowKey) {
        int low = 0;
        int high = ranges.size() - 1;
        while (low <= high) {
            int middle = (low + high) >>> 1;
            KeyRange range = ranges.get(middle);
            if (range.contains(rowKey)) {
                return matchesWindow(rowKey);
            } else if (Arrays.compareUnsigned(rowKey, start(range)) < 0) {
                high = middle - 1;
            } else {
                low = middle + 1;
            }
        }
        return false;
    }

    boolean matchesWindow(byte[] rowKey) {
        if (since == 0 && until == Long.MAX_VALUE) {
            return true;
        }
        long start = WindowKeys.window(rowKey).start();
        return start >= since && start < until;
    }

    /** A checksum of the filter, which keeps a token from resuming a different selection. */
    int fingerprint() {
        CRC32C sum = new CRC32C();
        sum.update(ByteBuffer.allocate(16).putLong(since).putLong(until).flip());
        for (KeyRange range : ranges) {
            for (byte[] bound : Arrays.asList(range.from(), range.to())) {
                sum.update(ByteBuffer.allocate(4)
                        .putInt(bound == null ? -1 : bound.length)
                        .flip());
                sum.update(bound == null ? LOWEST : bound);
            }
        }
        return (int) sum.getValue();
    }

    static byte[] start(KeyRange range) {
        byte[] from = range.from();
        return from == null ? LOWEST : from;
    }

    static KeyRange singleKey(byte[] rowKey) {
        return KeyRange.range(rowKey, Arrays.copyOf(rowKey, rowKey.length + 1));
    }

    private static byte @Nullable [] windowBound(byte @Nullable [] key) {
        return key == null ? null : WindowKeys.prefix(key);
    }
}
