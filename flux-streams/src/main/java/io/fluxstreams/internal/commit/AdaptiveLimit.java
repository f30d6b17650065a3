package io.fluxstreams.internal.commit;

/** A limit that starts unbounded, is cut on trouble, and doubles while all is well. One thread changes it; any may read. */
final class AdaptiveLimit {
    private volatile long value = Long.MAX_VALUE;
    private long growthIntervalNanos;
    private long changedAt;

    long get() {
        return value;
    }

    /** Lowers the limit, which from then on doubles at most once in the given interval. */
    void shrinkTo(long smaller, long growthIntervalNanos, long now) {
        value = Math.min(value, Math.max(1, smaller));
        this.growthIntervalNanos = growthIntervalNanos;
        changedAt = now;
    }

    /** Doubles the limit if most of it was used. A small success says nothing about a large attempt. */
    void grow(long used, long now) {
        if (used > value / 2 && now - changedAt >= growthIntervalNanos) {
            value *= 2;
            changedAt = now;
        }
    }
}
