package io.fluxstreams.internal.store;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A hash table keyed by byte arrays, whose entries are the caller's own objects. A lookup allocates nothing, which
 * {@code HashMap} with a wrapped key cannot offer, and it is made once for every record.
 */
public final class ByteMap<E extends ByteMap.Entry> {
    /** Differs between processes, so that no fixed set of keys always collides. */
    private static final long SEED = ThreadLocalRandom.current().nextLong();

    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
    private static final VarHandle INTS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);
    private static final long GOLDEN = 0x9E3779B97F4A7C15L;
    private static final int MIN_BUCKETS = 16;

    /** A smaller table stays in the processor's cache anyway. */
    private static final int MIN_PREFETCHED_SIZE = 2_048;

    /** What the table needs of an entry. */
    public abstract static class Entry {
        final byte[] key;
        final int hash;

        @Nullable
        Entry next;

        protected Entry(byte[] key) {
            this.key = key;
            this.hash = hash(key);
        }

        public final byte[] key() {
            return key;
        }

        /** Reads a little of each object that the entry's user will need. The result means nothing. */
        protected int touch() {
            return key.length;
        }
    }

    private @Nullable Entry[] buckets = new Entry[MIN_BUCKETS];
    private int size;
    private int hand;

    /** Keeps the compiler from dropping the loads of {@link #prefetch}. */
    @SuppressWarnings("UnusedVariable")
    private int prefetched;

    public int size() {
        return size;
    }

    @SuppressWarnings("unchecked")
    public @Nullable E get(byte[] key) {
        int hash = hash(key);
        for (Entry entry = buckets[hash & (buckets.length - 1)]; entry != null; entry = entry.next) {
            if (entry.hash == hash && Arrays.equals(entry.key, key)) {
                return (E) entry;
            }
        }
        return null;
    }

    /**
     * Pulls the entries of some keys into the processor's cache, and returns about how many it found. A lookup is a chain of
     * loads, each of which may wait for memory. Taking one link for all the keys at a time lets those waits overlap.
     */
    public int prefetch(List<byte[]> keys) {
        if (size < MIN_PREFETCHED_SIZE) {
            return 0;
        }
        int[] hashes = new int[keys.size()];
        @Nullable Entry[] found = new Entry[hashes.length];
        for (int i = 0; i < hashes.length; i++) {
            hashes[i] = hash(keys.get(i));
        }
        for (int i = 0; i < hashes.length; i++) {
            found[i] = buckets[hashes[i] & (buckets.length - 1)];
        }
        // A mispredicted branch on what is still being loaded would end the overlap, so this loop decides nothing.
        int sum = 0;
        for (Entry first : found) {
            sum += first == null ? 0 : first.hash;
        }
        int count = 0;
        for (int i = 0; i < hashes.length; i++) {
            Entry first = found[i];
            Entry entry = first == null || first.hash == hashes[i] ? first : first.next;
            if (entry != null) {
                found[count++] = entry;
            }
        }
        for (int i = 0; i < count; i++) {
            sum += Objects.requireNonNull(found[i]).touch();
        }
        prefetched = sum;
        return count;
    }

    /** Adds an entry whose key is not present. */
    public void add(E entry) {
        if (++size > buckets.length / 2) {
            resize(buckets.length * 2);
        }
        link(entry);
    }

    public void remove(E entry) {
        sweepBucket(entry.hash & (buckets.length - 1), candidate -> candidate == entry);
    }

    public void clear() {
        Arrays.fill(buckets, null);
        size = 0;
    }

    /** A clock sweep: removes entries, starting where the last sweep stopped, until done or after two passes. */
    public void sweep(Predicate<E> remove, BooleanSupplier done) {
        for (int left = 2 * buckets.length; left > 0 && !done.getAsBoolean(); left--) {
            hand = (hand + 1) & (buckets.length - 1);
            sweepBucket(hand, remove);
        }
        if (buckets.length > MIN_BUCKETS && size < buckets.length / 16) {
            resize(Math.max(MIN_BUCKETS, 8 * Integer.highestOneBit(size)));
        }
    }

    @SuppressWarnings("unchecked")
    private void sweepBucket(int index, Predicate<E> remove) {
        Entry previous = null;
        for (Entry entry = buckets[index]; entry != null; entry = entry.next) {
            if (!remove.test((E) entry)) {
                previous = entry;
                continue;
            }
            size--;
            if (previous == null) {
                buckets[index] = entry.next;
            } else {
                previous.next = entry.next;
            }
        }
    }

    private void resize(int capacity) {
        @Nullable Entry[] old = buckets;
        buckets = new Entry[capacity];
        for (Entry first : old) {
            Entry entry = first;
            while (entry != null) {
                Entry next = entry.next;
                link(entry);
                entry = next;
            }
        }
    }

    private void link(Entry entry) {
        int index = entry.hash & (buckets.length - 1);
        entry.next = buckets[index];
        buckets[index] = entry;
    }

    private static int hash(byte[] key) {
        long hash = SEED + key.length;
        int last = key.length - Long.BYTES;
        long tail = 0;
        if (last >= 0) {
            for (int i = 0; i < last; i += Long.BYTES) {
                hash = mix(hash ^ (long) LONGS.get(key, i));
            }
            tail = (long) LONGS.get(key, last);
        } else if (key.length >= Integer.BYTES) {
            tail = (long) (int) INTS.get(key, 0) << Integer.SIZE
                    | Integer.toUnsignedLong((int) INTS.get(key, key.length - Integer.BYTES));
        } else {
            for (byte next : key) {
                tail = tail << Byte.SIZE | (next & 0xFF);
            }
        }
        return (int) mix(hash ^ tail);
    }

    private static long mix(long bits) {
        return bits * GOLDEN ^ Math.multiplyHigh(bits, GOLDEN);
    }
}
