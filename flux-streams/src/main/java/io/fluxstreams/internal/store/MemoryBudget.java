package io.fluxstreams.internal.store;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The heap for waiting input and uncommitted epochs. It is divided evenly among the accounts that are busy, so idle
 * tasks and partitions take nothing from the others. Thread-safe.
 */
public final class MemoryBudget {
    private final long bytes;
    private final AtomicInteger busyAccounts = new AtomicInteger();
    private final AtomicLong used = new AtomicLong();

    public MemoryBudget(long bytes) {
        this.bytes = bytes;
    }

    public long bytes() {
        return bytes;
    }

    /** What the accounts have charged. */
    public long used() {
        return used.get();
    }

    /** Opens an account, which starts idle. */
    public Account open() {
        return new Account();
    }

    /** One task's or one partition's part of the budget. */
    public final class Account {
        private volatile boolean busy;
        private boolean closed;
        private long charged;

        private Account() {}

        /** The bytes that the account may hold, or would get if it became busy. */
        public long share() {
            return bytes / Math.max(1, busyAccounts.get() + (busy ? 0 : 1));
        }

        public synchronized void setBusy(boolean now) {
            if (now != busy && !closed) {
                busy = now;
                busyAccounts.addAndGet(now ? 1 : -1);
            }
        }

        /** Records that the account holds more bytes, or fewer. */
        public synchronized void charge(long delta) {
            if (!closed) {
                charged += delta;
                used.addAndGet(delta);
            }
        }

        /** Gives everything back. Later calls have no effect. */
        public synchronized void close() {
            setBusy(false);
            charge(-charged);
            closed = true;
        }
    }
}
