package io.fluxstreams.benchmarks;

/** Ranks from 0, where rank r is drawn in proportion to 1 / (r + 1), as words are in a language. */
final class Zipf {
    private final double[] cumulative;

    /** For each equal slice of the unit interval, the first rank that reaches into it. */
    private final int[] guide;

    Zipf(int ranks) {
        cumulative = new double[ranks];
        guide = new int[ranks];
        double sum = 0;
        for (int rank = 0; rank < ranks; rank++) {
            sum += 1.0 / (rank + 1);
            cumulative[rank] = sum;
        }
        for (int rank = 0, slice = 0; rank < ranks; rank++) {
            cumulative[rank] /= sum;
            while (slice < ranks && (double) slice / ranks < cumulative[rank]) {
                guide[slice++] = rank;
            }
        }
    }

    int rank(long index) {
        double point = Dice.fraction(index);
        int rank = guide[(int) (point * guide.length)];
        while (cumulative[rank] <= point) {
            rank++;
        }
        return rank;
    }
}
