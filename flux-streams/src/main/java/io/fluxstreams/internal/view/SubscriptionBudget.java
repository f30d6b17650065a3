package io.fluxstreams.internal.view;

import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** The memory and the changelog readers that all of an instance's subscriptions share. Thread-safe. */
final class SubscriptionBudget {
    private static final int MIN_BATCH_BYTES = 2 * 1024;
    static final int MAX_BATCH_BYTES = 64 * 1024;

    final AtomicInteger subscribers = new AtomicInteger();
    final AtomicInteger tailers = new AtomicInteger();

    private final AtomicLong sharedBytes = new AtomicLong();
    private final Set<ReaderPermit> active = new LinkedHashSet<>();
    private final Set<ReaderPermit> waiting = new LinkedHashSet<>();
    private volatile long maxBytes = TableViews.DEFAULT_MEMORY;
    private volatile int maxReaders = TableViews.DEFAULT_READERS;
    private volatile boolean paced;

    void pace() {
        paced = true;
    }

    boolean isPaced() {
        return paced;
    }

    void limit(long memoryBytes, int catchUpReaders) {
        maxBytes = memoryBytes;
        maxReaders = catchUpReaders;
    }

    /** Half of the memory buffers recent changes. It is split evenly among the tables that have subscribers. */
    long recentChangesBytes() {
        return maxBytes / 2 / Math.max(1, tailers.get());
    }

    /** A quarter is for unshared batches, of which each subscriber has at most one in flight. */
    int batchBytes() {
        long share = maxBytes / 4 / Math.max(1, subscribers.get());
        return (int) Math.max(MIN_BATCH_BYTES, Math.min(MAX_BATCH_BYTES, share));
    }

    /** The last quarter is for shared batches. Returns whether another of the largest size fits. */
    boolean canShare() {
        return sharedBytes.get() + MAX_BATCH_BYTES <= maxBytes / 4;
    }

    void chargeShared(long bytes) {
        sharedBytes.addAndGet(bytes);
    }

    /** Queues for a catch-up reader. Close the permit, whether or not it was granted. */
    ReaderPermit requestReader() {
        ReaderPermit permit = new ReaderPermit();
        synchronized (this) {
            waiting.add(permit);
        }
        grantNext();
        return permit;
    }

    private void grantNext() {
        ReaderPermit next;
        synchronized (this) {
            Iterator<ReaderPermit> queue = waiting.iterator();
            if (active.size() >= maxReaders || !queue.hasNext()) {
                return;
            }
            next = queue.next();
            queue.remove();
            active.add(next);
        }
        next.granted.tryEmitValue(true);
    }

    /** The right to use one catch-up reader, once granted. */
    final class ReaderPermit implements AutoCloseable {
        private final Sinks.One<Boolean> granted = Sinks.one();

        Mono<Boolean> granted() {
            return granted.asMono();
        }

        @Override
        public void close() {
            synchronized (SubscriptionBudget.this) {
                waiting.remove(this);
                active.remove(this);
            }
            grantNext();
        }
    }
}
