package io.fluxstreams.internal.kafka;

import java.time.Duration;

/** When the brokers last answered. A consumer that hears nothing cannot tell a quiet topic from a cut line. */
public final class BrokerLiveness {
    private static final Duration FRESH = Duration.ofSeconds(5);

    private volatile long lastAt = System.nanoTime();

    public void made() {
        lastAt = System.nanoTime();
    }

    public Duration silence() {
        return Duration.ofNanos(System.nanoTime() - lastAt);
    }

    public boolean isFresh() {
        return silence().compareTo(FRESH) < 0;
    }
}
