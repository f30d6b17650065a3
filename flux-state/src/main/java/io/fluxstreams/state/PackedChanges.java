package io.fluxstreams.state;

import io.fluxstreams.state.StoreException.Reason;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A batch's changes, numbered from 0 and packed into one array. As three objects each, they would burden the garbage
 * collector and be scattered over the heap, so that sorting them would spend its time on cache misses.
 *
 * <p>A change is its key's length (int32), its value's length or a negative code (int32), the key and the value.
 */
final class PackedChanges {
    static final int MAX_BYTES = 1 << 30;

    /** How many changes to {@link #prefetch} at a time. */
    static final int PREFETCH_ROWS = 128;

    private static final VarHandle INTS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.nativeOrder());
    private static final int HEADER_BYTES = 2 * Integer.BYTES;
    private static final int DELETED = -1;

    /** The code of the first value in {@link #large}. Those of the others count down from it. */
    private static final int FIRST_LARGE = -2;

    /** A longer value is not worth copying. */
    private static final int MAX_PACKED_VALUE = 1024;

    /** Ties are mostly a few keys that were changed again and again, such as the latest windows of one key. */
    private static final int MAX_INSERTION_SORTED = 24;

    private final List<byte[]> large = new ArrayList<>();
    private byte[] packed = new byte[256];
    private int[] starts = new int[8];
    private int count;
    private int end;

    /** Keeps the compiler from dropping {@link #prefetch}. */
    @SuppressWarnings("UnusedVariable")
    private int prefetched;

    /** A null value is a delete. */
    void add(byte[] key, byte @Nullable [] value) {
        boolean inline = value != null && value.length <= MAX_PACKED_VALUE;
        int code = value == null ? DELETED : inline ? value.length : FIRST_LARGE - large.size();
        ensureCapacity((long) HEADER_BYTES + key.length + Math.max(0, code));
        starts[count++] = end;
        INTS.set(packed, end, key.length);
        INTS.set(packed, end + Integer.BYTES, code);
        end += HEADER_BYTES;
        append(key);
        if (value != null && inline) {
            append(value);
        } else if (value != null) {
            large.add(value);
        }
    }

    void addAll(PackedChanges later) {
        if (!later.large.isEmpty()) {
            for (int change = 0; change < later.count; change++) {
                add(later.key(change), later.value(change));
            }
            return;
        }
        ensureCapacity(later.end);
        if (count + later.count > starts.length) {
            starts = Arrays.copyOf(starts, Math.max(count + later.count, 2 * starts.length));
        }
        for (int change = 0; change < later.count; change++) {
            starts[count++] = end + later.starts[change];
        }
        System.arraycopy(later.packed, 0, packed, end, later.end);
        end += later.end;
    }

    /** The heap that the changes take, not counting spare room. */
    long bytes() {
        return end
                + (long) Integer.BYTES * count
                + large.stream().mapToLong(value -> value.length).sum();
    }

    int count() {
        return count;
    }

    int keyLength(int change) {
        return (int) INTS.get(packed, starts[change]);
    }

    /** Returns -1 for a delete. */
    int valueLength(int change) {
        int code = code(change);
        return code <= FIRST_LARGE ? large.get(FIRST_LARGE - code).length : code;
    }

    byte[] key(int change) {
        return Arrays.copyOfRange(packed, keyStart(change), keyEnd(change));
    }

    byte @Nullable [] value(int change) {
        int code = code(change);
        if (code < 0) {
            return code == DELETED ? null : large.get(FIRST_LARGE - code);
        }
        return Arrays.copyOfRange(packed, keyEnd(change), keyEnd(change) + code);
    }

    void putKey(int change, ByteBuffer out) {
        out.put(packed, keyStart(change), keyLength(change));
    }

    /** Not for a delete. */
    void putValue(int change, ByteBuffer out) {
        int code = code(change);
        if (code < 0) {
            out.put(large.get(FIRST_LARGE - code));
        } else {
            out.put(packed, keyEnd(change), code);
        }
    }

    /**
     * Pulls some changes into the CPU cache. In key order they are scattered over the array, and the CPU overlaps the
     * cache misses only in a loop that does nothing else.
     */
    void prefetch(int[] changes, int from, int to) {
        int sum = 0;
        for (int i = from; i < to; i++) {
            int change = changes[i];
            sum += packed[starts[change]] + packed[(change + 1 < count ? starts[change + 1] : end) - 1];
        }
        prefetched = sum;
    }

    /**
     * Returns the last change of each key, in key order. It sorts longs that hold a key's first bits after the common
     * prefix, followed by the change's number. Whole keys are compared only where those bits are equal.
     */
    int[] sorted() {
        int shared = sharedPrefix();
        int numberBits = Integer.SIZE - Integer.numberOfLeadingZeros(count);
        long numberMask = (1L << numberBits) - 1;
        long[] order = new long[count];
        for (int change = 0; change < count; change++) {
            order[change] = (leadingBits(change, shared) & ~numberMask) | change;
        }
        RadixSort.sort(order, numberBits);

        int[] sorted = new int[count];
        int size = 0;
        int tieStart = 0;
        for (int i = 0; i < count; i++) {
            sorted[size++] = (int) (order[i] & numberMask);
            if (i + 1 == count || ((order[i] ^ order[i + 1]) & ~numberMask) != 0) {
                size = size - tieStart > 1 ? sortTies(sorted, tieStart, size) : size;
                tieStart = size;
            }
        }
        return size == count ? sorted : Arrays.copyOf(sorted, size);
    }

    /** Sorts a range stably by whole keys, drops the superseded changes, and returns its new end. */
    private int sortTies(int[] sorted, int from, int to) {
        int kept = from + 1;
        for (int next = kept; next < to; next++) {
            if (kept - from == MAX_INSERTION_SORTED) {
                System.arraycopy(sorted, next, sorted, kept, to - next);
                return sortManyTies(sorted, from, kept + to - next);
            }
            int change = sorted[next];
            int place = kept;
            int order = -1;
            while (place > from && (order = compareKeys(change, sorted[place - 1])) < 0) {
                place--;
            }
            if (order == 0) {
                sorted[place - 1] = change;
            } else {
                System.arraycopy(sorted, place, sorted, place + 1, kept++ - place);
                sorted[place] = change;
            }
        }
        return kept;
    }

    private int sortManyTies(int[] sorted, int from, int to) {
        Integer[] tied = new Integer[to - from];
        Arrays.setAll(tied, i -> sorted[from + i]);
        Arrays.sort(tied, this::compareKeys);
        int next = from;
        for (int i = 0; i < tied.length; i++) {
            if (i + 1 == tied.length || compareKeys(tied[i], tied[i + 1]) != 0) {
                sorted[next++] = tied[i];
            }
        }
        return next;
    }

    private int compareKeys(int a, int b) {
        return Arrays.compareUnsigned(packed, keyStart(a), keyEnd(a), packed, keyStart(b), keyEnd(b));
    }

    private int sharedPrefix() {
        int shared = count == 0 ? 0 : keyLength(0);
        for (int change = 1; change < count && shared > 0; change++) {
            int mismatch = Arrays.mismatch(packed, keyStart(0), keyEnd(0), packed, keyStart(change), keyEnd(change));
            if (mismatch >= 0) {
                shared = Math.min(shared, mismatch);
            }
        }
        return shared;
    }

    /** Returns eight bytes of a key, padded with zeros, as a long whose signed order is their unsigned one. */
    private long leadingBits(int change, int skip) {
        int from = keyStart(change) + skip;
        int keyEnd = keyEnd(change);
        long bits = 0;
        for (int i = from; i < from + Long.BYTES; i++) {
            bits = (bits << Byte.SIZE) | (i < keyEnd ? packed[i] & 0xFF : 0);
        }
        return bits ^ Long.MIN_VALUE;
    }

    private int code(int change) {
        return (int) INTS.get(packed, starts[change] + Integer.BYTES);
    }

    private int keyStart(int change) {
        return starts[change] + HEADER_BYTES;
    }

    private int keyEnd(int change) {
        return keyStart(change) + keyLength(change);
    }

    private void append(byte[] bytes) {
        System.arraycopy(bytes, 0, packed, end, bytes.length);
        end += bytes.length;
    }

    private void ensureCapacity(long bytes) {
        long needed = end + bytes;
        if (needed > MAX_BYTES) {
            throw new StoreException(Reason.TOO_LARGE, "A batch has reached the limit of 1 GiB. Split it.", null);
        }
        if (needed > packed.length) {
            packed = Arrays.copyOf(packed, (int) Math.min(MAX_BYTES, Math.max(needed, 2L * packed.length)));
        }
        if (count == starts.length) {
            starts = Arrays.copyOf(starts, 2 * count);
        }
    }
}
