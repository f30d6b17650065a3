package io.fluxstreams.internal.time;

import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoredRow;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * An {@link EventClock}. Timestamps and upstream watermarks push it forward. The slowest upstream task limits it, as do
 * records that are held back on their way to it.
 *
 * <p>Stored under the key {@code clock}: the time and the greatest timestamp observed; then, for the idle timeout, the
 * time and the wall-clock time at which the operator last had input.
 */
public final class OperatorClock implements EventClock {
    private static final byte[] KEY = "clock".getBytes(StandardCharsets.UTF_8);

    private final Listener listener;
    private final @Nullable CachedStore<long[]> store;
    private final List<InputWatermarks> upstreams = new ArrayList<>();
    private final List<TopicPartition> sources = new ArrayList<>();
    private final List<LongSupplier> sourceBounds = new ArrayList<>();
    private final List<LongSupplier> holds = new ArrayList<>();

    private long now = UNKNOWN;
    private long observed = UNKNOWN;
    private long limit = NEVER;
    private long savedNow = UNKNOWN;
    private long savedObserved = UNKNOWN;

    private boolean hadInput;
    private long quietSince = Long.MIN_VALUE;
    private long timeAtLastInput = UNKNOWN;
    private long wallClockAtLastInput = UNKNOWN;

    /** Without a store the clock starts afresh with every task. */
    OperatorClock(Listener listener, @Nullable CachedStore<long[]> store) {
        this.listener = listener;
        this.store = store;
        StoredRow<long[]> stored = store == null ? null : store.get(KEY);
        long[] row = stored == null ? new long[0] : stored.value();
        if (row.length >= 2) {
            now = savedNow = row[0];
            observed = savedObserved = row[1];
        }
        if (row.length >= 4) {
            timeAtLastInput = row[2];
            wallClockAtLastInput = row[3];
        }
        hadInput = wallClockAtLastInput == UNKNOWN;
    }

    /** Names a repartition that feeds this clock's operator. */
    public void follows(InputWatermarks upstream) {
        upstreams.add(upstream);
        limit = Math.min(limit, upstream.bound());
    }

    /** Names an operator upstream in this task, by the lowest timestamp that it holds back. */
    public void waitsFor(LongSupplier watermarkHold) {
        holds.add(watermarkHold);
    }

    void limitBy(TopicPartition source, LongSupplier bound) {
        sources.add(source);
        sourceBounds.add(bound);
    }

    public Listener listener() {
        return listener;
    }

    @Override
    public long now() {
        return now;
    }

    @Override
    public long observe(long timestamp) {
        hadInput = true;
        if (timestamp > observed) {
            observed = timestamp;
            now = Math.max(now, Math.min(timestamp, ceiling()));
        }
        return now;
    }

    /** The greatest timestamp so far, which the time may not have reached. */
    long observed() {
        return observed;
    }

    /** How far the upstream tasks and the holds let the time go. */
    long ceiling() {
        return Math.min(inputBound(), heldAt());
    }

    /** What the operator holds back, while its time is kept from later records that have arrived. */
    public long holdWhileBehind() {
        return now < wanted() ? listener.watermarkHold() : NEVER;
    }

    boolean canBeHeld() {
        return !holds.isEmpty();
    }

    /** Whether it has observed a timestamp that only a hold can have kept it from. */
    boolean isHeldBehind() {
        return now < Math.min(observed, inputBound());
    }

    /** The upstream partition that keeps the time from what has been seen, if any does. */
    public @Nullable TopicPartition heldBy() {
        long bound = inputBound();
        if (Math.max(bound, now) >= wanted() || bound > heldAt()) {
            return null;
        }
        for (InputWatermarks upstream : upstreams) {
            if (upstream.bound() == bound) {
                return upstream.slowestPartition();
            }
        }
        for (int i = 0; i < sources.size(); i++) {
            if (sourceBounds.get(i).getAsLong() == bound) {
                return sources.get(i);
            }
        }
        return null;
    }

    /** Follows the upstream watermarks. No record that they cover may still be on its way to the operator. */
    void advance() {
        limit = NEVER;
        for (InputWatermarks upstream : upstreams) {
            limit = Math.min(limit, upstream.bound());
        }
        long target = Math.min(wanted(), ceiling());
        hadInput |= target > now;
        moveTo(target);
    }

    /** The lowest timestamp that an operator upstream in this task holds back. */
    long heldAt() {
        return lowest(holds);
    }

    /** How far the results that are held back, in this task or upstream of it, let the time go. */
    long heldBound() {
        long lowest = heldAt();
        for (InputWatermarks upstream : upstreams) {
            lowest = Math.min(lowest, upstream.heldBound());
        }
        return lowest;
    }

    /** Whether it has come to a time, or as near as results that are held back allow. */
    boolean hasFollowed(long time) {
        return now >= Math.min(time, heldBound());
    }

    /** Whether nothing upstream, in this task or beyond, has records to come. */
    boolean upstreamIdle() {
        return heldAt() == NEVER && upstreams.stream().allMatch(InputWatermarks::allIdle);
    }

    /** Whether the proofs behind {@link #upstreamIdle} are current. */
    boolean upstreamCaughtUp() {
        return upstreams.stream().allMatch(InputWatermarks::allCaughtUp);
    }

    /** Since when, on the monotonic clock, the operator has had no record and no later time. */
    long quietSince(long monotonicNow, long wallClock) {
        if (hadInput) {
            hadInput = false;
            quietSince = monotonicNow;
            timeAtLastInput = now;
            wallClockAtLastInput = wallClock;
        }
        return quietSince;
    }

    /** The wall-clock time at which the operator's next deadline comes, if event time runs on from its last input. */
    long deadlineOnWallClock() {
        long deadline = listener.deadline();
        return deadline == NEVER || deadline <= now || timeAtLastInput == UNKNOWN
                ? NEVER
                : Times.plus(wallClockAtLastInput, deadline - timeAtLastInput);
    }

    /** @param wallClock until when the input is known to have been quiet */
    void moveToDeadline(long wallClock) {
        long reached = listener.skipsMissedDeadlines()
                ? Times.plus(timeAtLastInput, wallClock - wallClockAtLastInput)
                : UNKNOWN;
        moveTo(Math.max(listener.deadline(), reached));
    }

    void save() {
        if (store != null && (now != savedNow || observed != savedObserved)) {
            long[] row = wallClockAtLastInput == UNKNOWN || hadInput
                    ? new long[] {now, observed}
                    : new long[] {now, observed, timeAtLastInput, wallClockAtLastInput};
            store.update(store.entry(KEY), row, OutputRecord.NO_TIMESTAMP);
            savedNow = now;
            savedObserved = observed;
        }
    }

    /** The time of the operator that keeps its clock in this store, as of the last seal. */
    public static long storedTime(CachedStore<long[]> store) {
        StoredRow<long[]> stored = store.get(KEY);
        return stored == null ? UNKNOWN : stored.value()[0];
    }

    private long inputBound() {
        return Math.min(limit, lowest(sourceBounds));
    }

    /** The lowest of some times, or {@link #NEVER}. */
    public static long lowest(List<LongSupplier> times) {
        long lowest = NEVER;
        for (int i = 0; i < times.size(); i++) {
            lowest = Math.min(lowest, times.get(i).getAsLong());
        }
        return lowest;
    }

    /** The greatest time that has reached it, by a record or a watermark. */
    long wanted() {
        long wanted = observed;
        for (InputWatermarks upstream : upstreams) {
            wanted = Math.max(wanted, upstream.greatestTime());
        }
        return wanted;
    }

    private void moveTo(long time) {
        if (time > now) {
            now = time;
            listener.onEventTime(time);
        }
    }
}
