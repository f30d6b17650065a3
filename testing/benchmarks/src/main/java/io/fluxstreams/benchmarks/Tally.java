package io.fluxstreams.benchmarks;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An output in 16 bytes a key: the key's hash, and a hash of its latest value or of all its values in order. */
final class Tally {
    /** Outputs with equal digests have the same content, but for a collision of 64-bit hashes. */
    record Digest(long keys, long hash) {}

    /** Open addressing: a key's hash, never 0, and then its state. */
    private long[] slots = new long[1 << 10];

    private int size;
    private final List<Runnable> atEnd = new ArrayList<>();

    /** Replaces a row of a table. Null deletes it without a trace, since engines conflate short-lived rows away. */
    void set(byte[] key, byte @Nullable [] value) {
        if (value == null) {
            remove(key);
            return;
        }
        int slot = slot(key);
        slots[slot] = code(value);
    }

    /** Sets a row when the digest is taken, for a value that changes often and is costly to serialize. */
    void setAtEnd(byte[] key, Supplier<byte[]> value) {
        atEnd.add(() -> set(key, value.get()));
    }

    /** Adds one to a row whose value is a serialized {@code Long}. */
    void increment(byte[] key) {
        int slot = slot(key);
        slots[slot]++;
    }

    /** Adds a record to a stream, in which the order within each key matters. */
    void append(byte[] key, byte @Nullable [] value) {
        int slot = slot(key);
        slots[slot] = Dice.mix(slots[slot] + 1) + code(value);
    }

    Digest digest() {
        atEnd.forEach(Runnable::run);
        long hash = 0;
        for (int i = 0; i < slots.length; i += 2) {
            hash += Dice.mix(slots[i] + Dice.mix(slots[i + 1]));
        }
        return new Digest(size, hash);
    }

    /** The index of a key's state. It may replace the array. */
    private int slot(byte[] key) {
        if (size * 3L > slots.length) {
            grow();
        }
        long hash = hash(key) | 1;
        int at = find(hash);
        if (slots[at] == 0) {
            slots[at] = hash;
            size++;
        }
        return at + 1;
    }

    private void remove(byte[] key) {
        int at = find(hash(key) | 1);
        if (slots[at] == 0) {
            return;
        }
        size--;
        Arrays.fill(slots, at, at + 2, 0);
        // The keys behind the gap may have been pushed past it, so each is placed again.
        int mask = slots.length - 2;
        for (at = (at + 2) & mask; slots[at] != 0; at = (at + 2) & mask) {
            int place = find(slots[at]);
            if (place != at) {
                System.arraycopy(slots, at, slots, place, 2);
                Arrays.fill(slots, at, at + 2, 0);
            }
        }
    }

    private int find(long hash) {
        int mask = slots.length - 2;
        int at = (int) (hash >>> 16) & mask;
        while (slots[at] != 0 && slots[at] != hash) {
            at = (at + 2) & mask;
        }
        return at;
    }

    private void grow() {
        long[] old = slots;
        slots = new long[old.length * 2];
        for (int i = 0; i < old.length; i += 2) {
            if (old[i] != 0) {
                System.arraycopy(old, i, slots, find(old[i]), 2);
            }
        }
    }

    /** Eight bytes stand for themselves, so that counts can be added up in place. */
    private static long code(byte @Nullable [] value) {
        if (value == null) {
            return Long.MIN_VALUE;
        }
        return value.length == Long.BYTES ? ByteBuffer.wrap(value).getLong() : hash(value);
    }

    private static long hash(byte[] bytes) {
        ByteBuffer buffer = ByteBuffer.wrap(bytes);
        long hash = bytes.length;
        while (buffer.remaining() >= Long.BYTES) {
            hash = Dice.mix(hash) + buffer.getLong();
        }
        long rest = 0;
        while (buffer.hasRemaining()) {
            rest = rest << 8 | (buffer.get() & 0xff);
        }
        return Dice.mix(Dice.mix(hash) + rest);
    }
}
