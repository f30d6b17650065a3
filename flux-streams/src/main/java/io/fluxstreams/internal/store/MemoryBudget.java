package io.fluxstreams.internal.store;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** Bytes of heap, shared evenly among those who have joined. Thread-safe. */
public final class MemoryBudget {
    private final long bytes;
    private final AtomicInteger members = new AtomicInteger();
    private final AtomicLong used = new AtomicLong();

    public MemoryBudget(long bytes) {
        this.bytes = bytes;
    }

    public void join() {
        members.incrementAndGet();
    }

    public void leave() {
        members.decrementAndGet();
    }

    /** One member's part. */
    public long share() {
        return bytes / Math.max(1, members.get());
    }

    /** Records that a member holds more, or less. */
    public void charge(long delta) {
        used.addAndGet(delta);
    }

    public long used() {
        return used.get();
    }

    /** By how much all members together are over the budget; negative while there is room. */
    public long excess() {
        return used.get() - bytes;
    }
}
