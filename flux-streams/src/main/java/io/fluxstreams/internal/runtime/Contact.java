package io.fluxstreams.internal.runtime;

import java.time.Duration;

/** When the brokers last answered. A consumer that hears nothing cannot tell a quiet topic from a cut line. */
final class Contact {
    private static final Duration FRESH = Duration.ofSeconds(5);

    private volatile long lastAt = System.nanoTime();

    void made() {
        lastAt = System.nanoTime();
    }

    Duration silence() {
        return Duration.ofNanos(System.nanoTime() - lastAt);
    }

    boolean isFresh() {
        return silence().compareTo(FRESH) < 0;
    }
}
