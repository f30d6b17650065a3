package io.fluxstreams.internal.store;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The heap for waiting input and uncommitted epochs. It is divided evenly among the accounts that are busy, so idle
 * tasks and partitions take nothing from the others. An account that is stuck cannot give back what it took while there
 * were fewer, so no share is more than what is free. Thread-safe.
 */
public final class MemoryBudget {
    /** What an account may hold even when nothing is free, so that those that are stuck cannot stop it. */
    private static final long MIN_BYTES = 256 << 10;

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
        private volatile long charged;

        private Account() {}

        /** The bytes that the account may hold, or would get if it became busy. */
        public long share() {
            return Math.min(bytes / Math.max(1, busyAccounts.get() + (busy ? 0 : 1)), roomFor(charged));
        }

        /** How large something may grow, of which so many bytes are charged already. */
        public long roomFor(long held) {
            return Math.max(MIN_BYTES, held + bytes - used.get());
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

        /** Records all that the account holds. */
        public synchronized void setCharged(long total) {
            if (total != charged) {
                charge(total - charged);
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
