package io.fluxstreams.internal.operator.table;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.format.ValueFormat;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.plan.PagedSweep;
import io.fluxstreams.internal.store.CacheEntry;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.internal.time.TimerQueue;
import io.fluxstreams.processor.TimeDomain;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Objects;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;

/**
 * Deletes a table's rows once their time-to-live has passed.
 *
 * <p>Its store has two kinds of row, both with a time (int64) as the value. Under {@code 0x01} and the table's key is
 * the row's deadline. The {@link TimerQueue} {@code 0x02} has a timer for each deadline, with the key as its subject.
 * An update moves only the deadline, and a timer that fires too early is set again. So a busy key costs one write per
 * epoch.
 *
 * <p>The key {@code 0x00} is written with the first deadline and gives the format of the whole store: an int64 that
 * begins with the mark and version of {@link ValueFormat#EXPIRY}.
 */
public final class Expiry implements EventClock.Listener {
    private static final byte[] FORMAT = {0};
    static final byte DEADLINE = 1;
    private static final byte TIMERS = 2;

    public record Spec(StoreSpec<Long> store, long ttl, TimeDomain domain) {}

    private final OperatorContext context;
    private final CachedStore<Long> store;
    private final TimerQueue<Long> timers;
    private final PagedSweep sweep;
    private final long ttl;
    private final ObjLongConsumer<byte[]> delete;

    /** Null on the wall clock. */
    private final @Nullable EventClock clock;

    /** No timer is earlier than this. It stays put during a sweep, which holds the watermark until the sweep ends. */
    private long earliest = EventClock.NEVER;

    private boolean formatWritten;
    private boolean holdsWatermark;
    private @Nullable CachedStore<?> rows;

    private Disposable wakeUp = Disposables.disposed();

    Expiry(OperatorContext context, Spec spec, ObjLongConsumer<byte[]> delete) {
        this.context = context;
        this.store = context.store(spec.store());
        this.timers = new TimerQueue<>(store, TIMERS);
        this.sweep = new PagedSweep(context, this::fireOne);
        this.ttl = spec.ttl();
        this.delete = delete;
        this.clock = spec.domain() == TimeDomain.STREAM_TIME ? context.clock(this) : null;
    }

    /** For an owner that emits a record when its key expires: event time downstream then waits for that record. */
    Expiry withWatermarkHold() {
        holdsWatermark = true;
        return this;
    }

    /**
     * For a table, which can be updated by a version that has no expiry. A deadline is stored with its row's timestamp, so
     * one that has missed an update shows, and its row gets a whole time-to-live in place of being deleted.
     */
    Expiry checkedAgainst(CachedStore<?> table) {
        rows = table;
        return this;
    }

    /** The node's event clock; null if rows expire by the wall clock. */
    @Nullable
    EventClock clock() {
        return clock;
    }

    void start() {
        Long format = store.read(store.entry(FORMAT));
        if (format != null) {
            ValueFormat.EXPIRY.check(
                    store.spec().name(),
                    ByteBuffer.allocate(Long.BYTES).putLong(format).array());
            formatWritten = true;
        }
        earliest = timers.firstTime();
        if (isDue(earliest)) {
            sweep.runLater();
        } else {
            scheduleWakeUp();
        }
    }

    /** Deletes the row if it is overdue, so that an update never builds on an expired value. */
    void beforeUpdate(byte[] key, long timestamp) {
        if (clock != null) {
            onEventTime(clock.observe(timestamp));
        }
        CacheEntry<Long> slot = store.entry(deadlineKey(key));
        Long deadline = store.read(slot);
        if (deadline != null && isDue(deadline) && updatedSince(slot, key) == null) {
            delete.accept(key, deadline);
        }
    }

    /** Whether the key's deadline is later than both the current time and the timestamp. */
    boolean isLiveAt(byte[] key, long timestamp) {
        Long deadline = store.read(store.entry(deadlineKey(key)));
        return deadline != null && !isDue(deadline) && (deadline > timestamp || deadline == EventClock.NEVER);
    }

    void afterUpdate(byte[] key, long rowTimestamp) {
        // A late record gets a whole time-to-live too. Otherwise its row would expire as soon as it was written.
        long deadline = Times.plus(clock == null ? now() : Math.max(rowTimestamp, now()), ttl);
        CacheEntry<Long> slot = store.entry(deadlineKey(key));
        Long previous = store.read(slot);
        store.update(slot, previous == null ? deadline : Math.max(previous, deadline), rowTimestamp);
        if (previous == null) {
            writeFormat();
            timers.add(deadline, key, deadline, rowTimestamp);
            if (deadline < earliest) {
                earliest = deadline;
                scheduleWakeUp();
            }
        }
    }

    @Override
    public void onEventTime(long now) {
        if (isDue(earliest)) {
            sweep.run();
        } else {
            scheduleWakeUp();
        }
    }

    @Override
    public boolean holdsWatermark() {
        return holdsWatermark;
    }

    @Override
    public long watermarkHold() {
        return earliest != EventClock.NEVER ? earliest - ttl : EventClock.NEVER;
    }

    @Override
    public long deadline() {
        return earliest;
    }

    private void writeFormat() {
        if (!formatWritten) {
            store.put(
                    FORMAT,
                    ValueFormat.EXPIRY.begin(ByteBuffer.allocate(Long.BYTES)).getLong(0),
                    0);
            formatWritten = true;
        }
    }

    /** Takes the first timer that is due, and deletes its row, or sets it again if the row has been renewed. */
    private boolean fireOne() {
        TimerQueue.Item first = timers.first();
        if (first == null || !isDue(first.time())) {
            earliest = timers.firstTime();
            scheduleWakeUp();
            return false;
        }
        timers.remove(first);
        byte[] key = first.subject();
        CacheEntry<Long> slot = store.entry(deadlineKey(key));
        long deadline = Objects.requireNonNullElse(store.read(slot), first.time());
        if (!isDue(deadline)) {
            timers.add(deadline, key, deadline, slot.timestamp());
            return true;
        }
        CacheEntry<?> updated = updatedSince(slot, key);
        store.update(slot, null, deadline);
        if (updated != null) {
            afterUpdate(key, updated.timestamp());
            return true;
        }
        try {
            delete.accept(key, deadline);
        } catch (Exception e) {
            context.fail(null, Phase.PROCESSING, e);
        }
        return true;
    }

    /** The key's row, if it has had an update that its deadline missed. */
    private @Nullable CacheEntry<?> updatedSince(CacheEntry<Long> deadline, byte[] key) {
        CacheEntry<?> row = rows == null || !deadline.exists() ? null : rows.entry(key);
        return row != null && row.exists() && row.timestamp() != deadline.timestamp() ? row : null;
    }

    private void scheduleWakeUp() {
        if (clock == null && earliest != EventClock.NEVER) {
            wakeUp.dispose();
            wakeUp = context.schedule(Duration.ofMillis(Math.max(0, earliest - now())), () -> onEventTime(now()));
        }
    }

    private boolean isDue(long time) {
        return time != EventClock.NEVER && time <= now();
    }

    private long now() {
        return clock == null ? context.wallClock() : clock.now();
    }

    private static byte[] deadlineKey(byte[] key) {
        return ByteBuffer.allocate(1 + key.length).put(DEADLINE).put(key).array();
    }
}
