package io.fluxstreams.state;

import java.util.Arrays;

/** Sorts longs a byte at a time, which for a large array takes a fraction of the time of {@link Arrays#sort(long[])}. */
final class RadixSort {
    private static final int MIN_LENGTH = 512;
    private static final int DIGITS = 1 << Byte.SIZE;

    private RadixSort() {}

    /** Sorts in signed order. The values must already ascend in their lowest bits, so that those need no pass. */
    static void sort(long[] values, int ascendingBits) {
        if (values.length < MIN_LENGTH) {
            Arrays.sort(values);
            return;
        }
        long[] from = values;
        long[] to = new long[values.length];
        for (int shift = ascendingBits / Byte.SIZE * Byte.SIZE; shift < Long.SIZE; shift += Byte.SIZE) {
            scatter(from, to, shift, bucketStarts(from, shift));
            long[] spare = from;
            from = to;
            to = spare;
        }
        System.arraycopy(from, 0, values, 0, values.length);
    }

    private static int[] bucketStarts(long[] values, int shift) {
        int[] starts = new int[DIGITS + 1];
        for (long value : values) {
            starts[digit(value, shift) + 1]++;
        }
        for (int digit = 0; digit < DIGITS; digit++) {
            starts[digit + 1] += starts[digit];
        }
        return starts;
    }

    private static void scatter(long[] from, long[] to, int shift, int[] starts) {
        for (long value : from) {
            to[starts[digit(value, shift)]++] = value;
        }
    }

    private static int digit(long value, int shift) {
        return (int) ((value ^ Long.MIN_VALUE) >>> shift) & (DIGITS - 1);
    }
}
