package io.fluxstreams.internal.operator.table;

import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.format.ValueFormat;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.plan.Phase;
import io.fluxstreams.internal.store.CacheEntry;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.store.StoredRow;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.state.KeyRange;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;

/**
 * Deletes a table's rows once their time-to-live has passed.
 *
 * <p>Its store has two kinds of row, both with an int64 value. Under {@code 0x01} and the table's key is the row's
 * deadline. Under {@code 0x02}, a time (big-endian int64) and the key is a reminder to look at that deadline. An update
 * moves only the deadline, and the reminder follows when it comes due, so a busy key costs one write per epoch.
 *
 * <p>The key {@code 0x00}, written with the first deadline, has the format of the whole store: an int64 that begins as a
 * value of {@link ValueFormat#EXPIRY} does.
 */
public final class Expiry implements EventClock.Listener {
    private static final byte[] FORMAT = {0};
    private static final byte DEADLINE = 1;
    private static final byte REMINDER = 2;
    private static final int REMINDER_PREFIX = 1 + Long.BYTES;
    private static final int PAGE = 256;

    public record Spec(StoreSpec<Long> store, long ttl, TimeDomain domain) {}

    private final OperatorContext context;
    private final CachedStore<Long> store;
    private final long ttl;
    private final ObjLongConsumer<byte[]> delete;

    /** Null on the wall clock. */
    private final @Nullable EventClock clock;

    /** No reminder is earlier than this. */
    private long earliest = EventClock.NEVER;

    private boolean marked;
    private boolean holdsTimeBack;
    private boolean sweeping;
    private Disposable timer = Disposables.disposed();

    Expiry(OperatorContext context, Spec spec, ObjLongConsumer<byte[]> delete) {
        this.context = context;
        this.store = context.store(spec.store());
        this.ttl = spec.ttl();
        this.delete = delete;
        this.clock = spec.domain() == TimeDomain.STREAM_TIME ? context.clock(this) : null;
    }

    /** For an owner that releases a record when its key expires: time downstream then waits for that record. */
    Expiry holdingTimeBack() {
        holdsTimeBack = true;
        return this;
    }

    /** The clock of its node, if it has asked for that. */
    @Nullable
    EventClock clock() {
        return clock;
    }

    void start() {
        Long format = store.read(store.slot(FORMAT));
        if (format != null) {
            ValueFormat.EXPIRY.check(
                    store.spec().name(),
                    ByteBuffer.allocate(Long.BYTES).putLong(format).array());
            marked = true;
        }
        List<StoredRow<Long>> first = store.scan(KeyRange.prefix(new byte[] {REMINDER}), 1);
        earliest = first.isEmpty() ? EventClock.NEVER : first.get(0).value();
        onEventTime(now());
    }

    /** Deletes the row if it is overdue, so that an update never builds on an expired value. */
    void beforeUpdate(byte[] key, long timestamp) {
        if (clock != null) {
            onEventTime(clock.observe(timestamp));
        }
        Long deadline = store.read(store.slot(deadlineKey(key)));
        if (deadline != null && isDue(deadline)) {
            delete.accept(key, deadline);
        }
    }

    /** Whether the key's deadline lies beyond both the present and a timestamp. */
    boolean outlives(byte[] key, long timestamp) {
        Long deadline = store.read(store.slot(deadlineKey(key)));
        return deadline != null && !isDue(deadline) && (deadline > timestamp || deadline == EventClock.NEVER);
    }

    void afterUpdate(byte[] key, long rowTimestamp) {
        // A late record gets a full life too, or its row would be gone as soon as written.
        long deadline = Times.plus(clock == null ? now() : Math.max(rowTimestamp, now()), ttl);
        CacheEntry<Long> slot = store.slot(deadlineKey(key));
        Long previous = store.read(slot);
        store.update(slot, previous == null ? deadline : Math.max(previous, deadline), rowTimestamp);
        if (previous == null) {
            mark();
            store.put(reminderKey(deadline, key), deadline, rowTimestamp);
            if (deadline < earliest) {
                earliest = deadline;
                setTimer();
            }
        }
    }

    @Override
    public void onEventTime(long now) {
        if (sweeping) {
            return;
        }
        if (!isDue(earliest)) {
            setTimer();
        } else if (sweep()) {
            context.defer(this::sweep);
        }
    }

    @Override
    public boolean holdsWatermark() {
        return holdsTimeBack;
    }

    @Override
    public long watermarkHold() {
        return earliest != EventClock.NEVER ? earliest - ttl : EventClock.NEVER;
    }

    @Override
    public long deadline() {
        return earliest;
    }

    private void mark() {
        if (!marked) {
            store.put(
                    FORMAT,
                    ValueFormat.EXPIRY.begin(ByteBuffer.allocate(Long.BYTES)).getLong(0),
                    0);
            marked = true;
        }
    }

    /** Handles a page of reminders; true if more are due. */
    private boolean sweep() {
        List<StoredRow<Long>> page = store.scan(KeyRange.range(reminderKey(earliest, new byte[0]), null), PAGE);
        long next = page.size() == PAGE ? page.get(PAGE - 1).value() : EventClock.NEVER;
        for (StoredRow<Long> reminder : page) {
            if (!isDue(reminder.value())) {
                next = Math.min(next, reminder.value());
                break;
            }
            next = Math.min(next, follow(reminder));
        }
        earliest = next;
        sweeping = isDue(next);
        if (!sweeping) {
            setTimer();
        }
        return sweeping;
    }

    /** Deletes a row or moves its reminder, and gives the time of the new reminder, if any. */
    private long follow(StoredRow<Long> reminder) {
        byte[] key = Arrays.copyOfRange(reminder.key(), REMINDER_PREFIX, reminder.key().length);
        store.put(reminder.key(), null, reminder.timestamp());
        CacheEntry<Long> slot = store.slot(deadlineKey(key));
        long deadline = Objects.requireNonNullElse(store.read(slot), reminder.value());
        if (!isDue(deadline)) {
            store.put(reminderKey(deadline, key), deadline, slot.timestamp());
            return deadline;
        }
        store.update(slot, null, deadline);
        try {
            delete.accept(key, deadline);
        } catch (RuntimeException e) {
            context.fail(null, Phase.PROCESSING, e);
        }
        return EventClock.NEVER;
    }

    private void setTimer() {
        if (clock == null && earliest != EventClock.NEVER) {
            timer.dispose();
            timer = context.schedule(Duration.ofMillis(Math.max(0, earliest - now())), () -> onEventTime(now()));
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

    private static byte[] reminderKey(long time, byte[] key) {
        return ByteBuffer.allocate(REMINDER_PREFIX + key.length)
                .put(REMINDER)
                .putLong(time)
                .put(key)
                .array();
    }
}
