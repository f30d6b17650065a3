package io.fluxstreams.benchmarks;

/** Randomness that is a function of an index, so that any part of an input can be made again without the rest. */
final class Dice {
    private static final int LETTERS = 1 << 20;
    private static final byte[] TEXT = new byte[LETTERS + 4096];

    static {
        for (int i = 0; i < TEXT.length; i++) {
            TEXT[i] = (byte) ('a' + uniform(-i, 26));
        }
    }

    private Dice() {}

    /** Spreads bits. No two inputs give the same output. */
    static long mix(long x) {
        x = (x ^ (x >>> 30)) * 0xbf58476d1ce4e5b9L;
        x = (x ^ (x >>> 27)) * 0x94d049bb133111ebL;
        return x ^ (x >>> 31);
    }

    /** From 0, included, to 1. */
    static double fraction(long index) {
        return (mix((index + 1) * 0x9e3779b97f4a7c15L) >>> 11) * 0x1.0p-53;
    }

    static int uniform(long index, int bound) {
        return (int) (fraction(index) * bound);
    }

    /** Up to 4,096 lower-case letters, independent of the numbers for the same index. */
    static byte[] letters(long index, int length) {
        byte[] letters = new byte[length];
        System.arraycopy(TEXT, uniform(mix(~index), LETTERS), letters, 0, length);
        return letters;
    }
}
