package io.fluxstreams.internal.task;

import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoredRow;
import io.fluxstreams.internal.time.EventClock;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A {@link EventClock}. Timestamps and upstream times push it forward, and the slowest upstream task limits it,
 * as do records that are held back on their way to it.
 *
 * <p>Stored under the key {@code clock}: the time, and the greatest timestamp observed.
 */
final class OperatorClock implements EventClock {
    private static final byte[] KEY = "clock".getBytes(StandardCharsets.UTF_8);

    private final Listener listener;
    private final @Nullable CachedStore<long[]> store;
    private final List<InputWatermarks> upstreams = new ArrayList<>();
    private final List<LongSupplier> holds = new ArrayList<>();

    private long now = UNKNOWN;
    private long observed = UNKNOWN;
    private long limit = UNKNOWN;
    private long savedNow = UNKNOWN;
    private long savedObserved = UNKNOWN;

    private boolean stirred = true;
    private long quietSince;
    private long timeWhenQuiet = UNKNOWN;

    /** Without a store the clock starts afresh with every task. */
    OperatorClock(Listener listener, @Nullable CachedStore<long[]> store) {
        this.listener = listener;
        this.store = store;
        StoredRow<long[]> stored = store == null ? null : store.get(KEY);
        if (stored != null) {
            now = savedNow = stored.value()[0];
            observed = savedObserved = stored.value()[1];
        }
    }

    /** Names a repartition that feeds this clock's operator. */
    void follows(InputWatermarks upstream) {
        upstreams.add(upstream);
    }

    /** Names an operator upstream in this task, by the lowest timestamp that it holds back. */
    void waitsFor(LongSupplier hold) {
        holds.add(hold);
    }

    Listener listener() {
        return listener;
    }

    boolean canBeHeld() {
        return !holds.isEmpty();
    }

    /** Whether it has observed a timestamp that only a hold can have kept it from. */
    boolean behind() {
        return now < Math.min(observed, limit);
    }

    @Override
    public long now() {
        return now;
    }

    /** The greatest timestamp so far, which a limit or a hold may keep the time from. */
    long observed() {
        return observed;
    }

    @Override
    public long observe(long timestamp) {
        stirred = true;
        if (timestamp > observed) {
            observed = timestamp;
            now = Math.max(now, Math.min(timestamp, Math.min(limit, heldAt())));
        }
        return now;
    }

    void start(int generation) {
        limit = slowestUpstream(generation);
    }

    /** Takes up a lower limit. That is safe at any moment, whereas a higher one must wait for the records it covers. */
    void tighten(int generation) {
        limit = Math.min(limit, slowestUpstream(generation));
    }

    /** Follows the upstream times. No record that they cover may still be on its way to the operator. */
    void advance(int generation) {
        limit = slowestUpstream(generation);
        long pushed = UNKNOWN;
        for (InputWatermarks upstream : upstreams) {
            pushed = Math.max(pushed, upstream.fastest());
        }
        long target = Math.min(Math.max(observed, pushed), Math.min(limit, heldAt()));
        stirred |= target > now;
        moveTo(target);
    }

    /** The lowest timestamp that an operator upstream in this task holds back. */
    long heldAt() {
        long hold = NEVER;
        for (int i = 0; i < holds.size(); i++) {
            hold = Math.min(hold, holds.get(i).getAsLong());
        }
        return hold;
    }

    /** Whether nothing upstream, in this task or beyond, has records to come. */
    boolean upstreamIdle() {
        return limit == NEVER && heldAt() == NEVER;
    }

    /** Since when the clock has had no record and no news. */
    long quietSince(long wallNow) {
        if (stirred) {
            restartQuiet(wallNow);
        }
        return quietSince;
    }

    void restartQuiet(long wallNow) {
        stirred = false;
        quietSince = wallNow;
        timeWhenQuiet = now;
    }

    /** How long the quiet must last for the wall clock to carry time to the operator's next deadline. */
    long quietUntilDeadline() {
        long deadline = listener.deadline();
        return deadline == NEVER || deadline <= now || timeWhenQuiet == UNKNOWN ? NEVER : deadline - timeWhenQuiet;
    }

    void moveToDeadline() {
        moveTo(listener.deadline());
    }

    void save() {
        if (store != null && (now != savedNow || observed != savedObserved)) {
            store.update(store.entry(KEY), new long[] {now, observed}, 0);
            savedNow = now;
            savedObserved = observed;
        }
    }

    private void moveTo(long time) {
        if (time > now) {
            now = time;
            listener.onEventTime(time);
        }
    }

    private long slowestUpstream(int generation) {
        long slowest = NEVER;
        for (InputWatermarks upstream : upstreams) {
            slowest = Math.min(slowest, upstream.slowest(generation));
        }
        return slowest;
    }
}
