package io.fluxstreams.internal.operator.processor;

import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.operator.PagedScan;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.CacheEntry;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoredRow;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.processor.Store;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.state.KeyRange;
import java.nio.charset.StandardCharsets;
import java.util.Objects;

/**
 * Deletes the rows of a processor's store once their time-to-live has passed.
 *
 * <p>Deadlines hold only if every put has kept them by the same rule. So the processor's time store has a mark under {@code
 * expiry:} and the store's name (UTF-8): the stream time up to which they were kept, and the time-to-live, negated for the
 * wall clock. A run without the expiry deletes the mark. Release 0.1.0 does not know it, but moves stream time past it.
 * Without a mark that fits, all rows get new deadlines.
 */
final class StoreExpiry implements Deadlines {
    private final OperatorContext context;
    private final CachedStore<?> rows;
    private final KeyedDeadlines deadlines;
    private final CachedStore<long[]> marks;
    private final byte[] markKey;
    private final DeadlineScheduler.Clock clock;
    private final DeadlineScheduler.Clock streamTime;
    private final long timeToLive;
    private final long rule;

    /** False until every row has a deadline that holds. Nothing expires meanwhile. */
    private boolean complete;

    private long markedTime;

    StoreExpiry(
            OperatorContext context,
            Attachments.StoreOf<?, ?> given,
            CachedStore<long[]> marks,
            DeadlineScheduler scheduler) {
        this.context = context;
        this.rows = context.store(given.rows());
        this.deadlines = new KeyedDeadlines(context.store(Objects.requireNonNull(given.deadlines())));
        this.marks = marks;
        this.markKey = markKey(given.store());
        this.clock = scheduler.clock(given.store().expiryDomain());
        this.streamTime = scheduler.clock(TimeDomain.STREAM_TIME);
        this.timeToLive = Times.millis(Objects.requireNonNull(given.store().timeToLive()));
        this.rule = clock == streamTime ? timeToLive : -timeToLive;
        this.markedTime = streamTime.now();
        long[] mark = marks.read(marks.entry(markKey));
        this.complete = mark != null && mark[0] >= markedTime && mark[1] == rule && deadlines.isComplete();
    }

    /** Says that a store's deadlines, if it ever had any, are not being kept. */
    static void unmark(Store<?, ?> store, CachedStore<long[]> marks) {
        CacheEntry<long[]> mark = marks.entry(markKey(store));
        if (mark.exists()) {
            marks.update(mark, null, OutputRecord.NO_TIMESTAMP);
        }
    }

    /** Unless the deadlines hold, discards them and gives every row a new one. After a crash that starts over. */
    void start(Runnable whenDone) {
        if (complete) {
            return;
        }
        marks.put(markKey, null, OutputRecord.NO_TIMESTAMP);
        context.defer(() -> {
            if (deadlines.firstKey() == null) {
                renewAll(whenDone);
                return false;
            }
            deadlines.takeFirst((key, time) -> {});
            return true;
        });
    }

    private void renewAll(Runnable whenDone) {
        PagedScan<?> scan = new PagedScan<>(rows, KeyRange.all(), PagedScan.MAX_PAGE);
        context.defer(() -> {
            if (scan.hasNext()) {
                StoredRow<?> row = scan.next();
                renew(row.key(), row.timestamp());
                return true;
            }
            deadlines.markComplete();
            complete = true;
            mark();
            whenDone.run();
            return false;
        });
    }

    /** Call in every epoch in which stream time has moved. */
    void keepMark() {
        if (complete && markedTime != streamTime.now()) {
            mark();
        }
    }

    private void mark() {
        markedTime = streamTime.now();
        marks.put(markKey, new long[] {markedTime, rule}, OutputRecord.NO_TIMESTAMP);
    }

    /** A late record gets a whole time-to-live too. Otherwise its row would expire as soon as it was written. */
    void renew(byte[] key, long timestamp) {
        long from = clock == streamTime ? Math.max(timestamp, clock.now()) : clock.now();
        deadlines.postpone(key, Times.plus(from, timeToLive));
    }

    void forget(byte[] key) {
        deadlines.cancel(key);
    }

    /** False for a row that has expired, but whose turn to be deleted has not come. */
    boolean isLive(byte[] key) {
        long now = clock.readTime();
        Long deadline = firstTime() > now ? null : deadlines.get(key);
        return deadline == null || deadline > now || deadline == EventClock.NEVER;
    }

    @Override
    public long firstTime() {
        return complete ? deadlines.firstTime() : EventClock.NEVER;
    }

    @Override
    public void fireFirst() {
        deadlines.takeFirst((key, time) -> rows.put(key, null, time));
    }

    private static byte[] markKey(Store<?, ?> store) {
        return ("expiry:" + store.name()).getBytes(StandardCharsets.UTF_8);
    }
}
