package io.fluxstreams.internal.operator;

import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoredRow;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.processor.Store;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.state.KeyRange;
import java.util.Objects;

/** Deletes the rows of a processor's store once their time-to-live has passed. */
final class StoreExpiry implements Deadlines {
    private final CachedStore<?> rows;
    private final KeyedDeadlines deadlines;
    private final DeadlineScheduler.Clock clock;
    private final boolean onStreamTime;
    private final long timeToLive;

    StoreExpiry(CachedStore<?> rows, CachedStore<Long> deadlines, DeadlineScheduler.Clock clock, Store<?, ?> store) {
        this.rows = rows;
        this.deadlines = new KeyedDeadlines(deadlines);
        this.clock = clock;
        this.onStreamTime = store.expiryDomain() == TimeDomain.STREAM_TIME;
        this.timeToLive = Times.millis(Objects.requireNonNull(store.timeToLive()));
    }

    /** Gives deadlines to the rows from before the store had an expiry. After a crash that starts over. */
    void start(OperatorContext context, Runnable whenDone) {
        if (deadlines.isComplete()) {
            return;
        }
        PagedScan<?> scan = new PagedScan<>(rows, KeyRange.all(), PagedScan.MAX_PAGE);
        context.defer(() -> {
            if (!scan.hasNext()) {
                deadlines.markComplete();
                whenDone.run();
                return false;
            }
            StoredRow<?> row = scan.next();
            if (deadlines.get(row.key()) == null) {
                renew(row.key(), row.timestamp());
            }
            return true;
        });
    }

    /** A late record gets a whole time-to-live too. Otherwise its row would expire as soon as it was written. */
    void renew(byte[] key, long timestamp) {
        long from = onStreamTime ? Math.max(timestamp, clock.now()) : clock.now();
        deadlines.postpone(key, Times.plus(from, timeToLive));
    }

    void forget(byte[] key) {
        deadlines.cancel(key);
    }

    /** False for a row that has expired, but whose turn to be deleted has not come. */
    boolean isLive(byte[] key) {
        long now = clock.readTime();
        Long deadline = deadlines.firstTime() > now ? null : deadlines.get(key);
        return deadline == null || deadline > now || deadline == EventClock.NEVER;
    }

    @Override
    public long firstTime() {
        return deadlines.firstTime();
    }

    @Override
    public void fireFirst() {
        deadlines.takeFirst((key, time) -> rows.put(key, null, time));
    }
}
