package io.fluxstreams.internal.operator.window;

import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.store.CacheEntry;
import io.fluxstreams.internal.store.CachedStore;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.LongStream;

/**
 * Where each key's sliding windows start. Those near a record are found with two lookups, which the cache can answer,
 * rather than a search of the disk.
 *
 * <p>Time is cut into spans of twice the time difference plus 2 ms. Under {@code 0x04}, a span's number (big-endian
 * int64) and the serialized key, the index has that key's starts in that span (int64, ascending).
 */
final class WindowStarts {
    private static final byte STARTS = 4;

    private final CachedStore<byte[]> index;
    private final long span;

    WindowStarts(CachedStore<byte[]> index, long difference) {
        this.index = index;
        this.span = Times.plus(Times.plus(difference, difference), 2);
    }

    /** The starts in a range of at most one span, inclusive and ascending. Some may be of rows that are gone. */
    long[] between(byte[] key, long from, long to) {
        LongStream.Builder found = LongStream.builder();
        for (long number = from / span; number <= to / span; number++) {
            for (long start : read(entry(key, number))) {
                if (start >= from && start <= to) {
                    found.add(start);
                }
            }
        }
        return found.build().toArray();
    }

    void add(byte[] key, long start, long timestamp) {
        CacheEntry<byte[]> slot = entry(key, start / span);
        long[] starts = read(slot);
        int place = -Arrays.binarySearch(starts, start) - 1;
        if (place >= 0) {
            ByteBuffer out = ByteBuffer.allocate(Long.BYTES * (starts.length + 1));
            out.asLongBuffer().put(starts, 0, place).put(start).put(starts, place, starts.length - place);
            index.write(slot, out.array(), timestamp);
        }
    }

    /** Windows expire in order, so a span is deleted when its last window expires. */
    void expire(byte[] key, long start, long timestamp) {
        CacheEntry<byte[]> slot = entry(key, start / span);
        long[] starts = read(slot);
        if (starts.length > 0 && starts[starts.length - 1] <= start) {
            index.update(slot, null, timestamp);
        }
    }

    private CacheEntry<byte[]> entry(byte[] key, long number) {
        return index.entry(ByteBuffer.allocate(1 + Long.BYTES + key.length)
                .put(STARTS)
                .putLong(number)
                .put(key)
                .array());
    }

    private long[] read(CacheEntry<byte[]> slot) {
        byte[] bytes = index.read(slot);
        long[] starts = new long[bytes == null ? 0 : bytes.length / Long.BYTES];
        if (bytes != null) {
            ByteBuffer.wrap(bytes).asLongBuffer().get(starts);
        }
        return starts;
    }
}
