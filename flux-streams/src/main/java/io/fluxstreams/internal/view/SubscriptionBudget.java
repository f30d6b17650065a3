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
    private static final int MIN_DELIVERY_BYTES = 2 * 1024;
    static final int MAX_DELIVERY_BYTES = 64 * 1024;

    final AtomicInteger subscribers = new AtomicInteger();
    final AtomicInteger tails = new AtomicInteger();

    private final AtomicLong sharedBytes = new AtomicLong();
    private final Set<Turn> reading = new LinkedHashSet<>();
    private final Set<Turn> waiting = new LinkedHashSet<>();
    private volatile long memory = TableViews.DEFAULT_MEMORY;
    private volatile int readers = TableViews.DEFAULT_READERS;

    void limit(long memoryBytes, int catchUpReaders) {
        memory = memoryBytes;
        readers = catchUpReaders;
    }

    /** Half of the memory is for recent changes, shared evenly by the tables that have subscribers. */
    long historyBytes() {
        return memory / 2 / Math.max(1, tails.get());
    }

    /** A quarter is for the one delivery of its own that each subscriber can have under way. */
    int deliveryBytes() {
        long share = memory / 4 / Math.max(1, subscribers.get());
        return (int) Math.max(MIN_DELIVERY_BYTES, Math.min(MAX_DELIVERY_BYTES, share));
    }

    /** The last quarter is for deliveries that subscribers share, each of which may be of the largest size. */
    boolean canShare() {
        return sharedBytes.get() + MAX_DELIVERY_BYTES <= memory / 4;
    }

    void chargeShared(long bytes) {
        sharedBytes.addAndGet(bytes);
    }

    /** Joins the queue for a reader. Close the result, whether or not its turn came. */
    Turn queue() {
        Turn turn = new Turn();
        synchronized (this) {
            waiting.add(turn);
        }
        admit();
        return turn;
    }

    private void admit() {
        Turn next;
        synchronized (this) {
            Iterator<Turn> queue = waiting.iterator();
            if (reading.size() >= readers || !queue.hasNext()) {
                return;
            }
            next = queue.next();
            queue.remove();
            reading.add(next);
        }
        next.granted.tryEmitValue(true);
    }

    /** A place in the queue, and then the right to one reader. */
    final class Turn implements AutoCloseable {
        private final Sinks.One<Boolean> granted = Sinks.one();

        Mono<Boolean> granted() {
            return granted.asMono();
        }

        @Override
        public void close() {
            synchronized (SubscriptionBudget.this) {
                waiting.remove(this);
                reading.remove(this);
            }
            admit();
        }
    }
}
