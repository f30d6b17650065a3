package io.fluxstreams.internal.view;

import java.util.concurrent.atomic.AtomicLong;

/** Allows one log line every 10 seconds, for a failure that thousands of readers can meet at once. Thread-safe. */
public final class LogThrottle {
    private final AtomicLong nextAllowed = new AtomicLong();

    public boolean tryAcquire() {
        long now = ChangelogTopic.now();
        long due = nextAllowed.get();
        return now >= due && nextAllowed.compareAndSet(due, now + 10_000);
    }
}
