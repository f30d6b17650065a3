package io.fluxstreams.internal.task;

import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.plan.TaskId;
import io.fluxstreams.internal.store.StoreSpec;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.scheduler.Scheduler;

/**
 * What a task remembers across a {@linkplain RewindException rewind}, so that the next attempt gets further.
 *
 * <p>An epoch cannot give back one record's effects. So to retry a record, the task discards the epoch, processes the
 * input before that record again, and seals. It then waits, and gives the record an epoch of its own, which it can
 * discard as often as need be. A failure that names no record is narrowed down by halving the epoch.
 *
 * <p>Used on the task's thread, except for {@link #waitingFor}.
 */
final class RetryState {
    private static final Logger LOG = LoggerFactory.getLogger(RetryState.class);
    private static final int MAX_CHECKED_KEYS = 1_024;
    private static final int NO_LIMIT = Integer.MAX_VALUE;

    private enum Progress {
        /** The failed record, if there is one, is not in the open epoch. */
        BEFORE,
        /** The failed record is the open epoch's only one. */
        RETRYING,
        /** The open epoch holds that record at most, and an operator keeps a call that has failed. */
        RETRYING_CALL
    }

    private final TaskId task;
    private final Scheduler clock;
    private final Consumer<Boolean> onWaiting;
    private final Map<StoreSpec<?>, Set<Bytes>> checkedKeys = new HashMap<>();

    private @Nullable InputRecord failed;
    private boolean waitsBeforeDecoding;
    private String failure = "";
    private int failures;
    private long retryAt = Long.MIN_VALUE;
    private long restartAt = Long.MIN_VALUE;
    private volatile @Nullable String waitingFor;

    private Progress progress = Progress.BEFORE;
    private @Nullable InputRecord lastTaken;
    private int taken;
    private int limit = NO_LIMIT;
    private boolean sealNow;

    /** @param onWaiting hears when the task begins and ceases to wait */
    RetryState(TaskId task, Scheduler clock, Consumer<Boolean> onWaiting) {
        this.task = task;
        this.clock = clock;
        this.onWaiting = onWaiting;
    }

    /** The failure that the task is waiting to retry; null if there is none. */
    @Nullable
    String waitingFor() {
        return waitingFor;
    }

    boolean mayDecode(InputRecord record, ProcessingTimers timers) {
        return !waitsBeforeDecoding || mayTake(record, timers);
    }

    /** False for the failed record, until all before it are sealed and its delay is over. */
    boolean mayTake(InputRecord record, ProcessingTimers timers) {
        if (!isFailed(record)) {
            return true;
        }
        setWaiting(failure);
        if (taken > 0) {
            sealNow = true;
            return false;
        }
        if (now() < retryAt) {
            timers.wakeAt(retryAt);
            return false;
        }
        return true;
    }

    boolean waitsForAnother(InputRecord record) {
        return waitingFor != null && !isFailed(record);
    }

    void onTaken(InputRecord record) {
        taken++;
        lastTaken = record;
        if (isFailed(record)) {
            progress = Progress.RETRYING;
            sealNow = true;
        }
    }

    boolean epochFull() {
        return sealNow || taken >= limit;
    }

    /** Whether the open epoch cannot be sealed before a call that keeps failing has passed. */
    boolean isRetryingCall() {
        return progress == Progress.RETRYING_CALL;
    }

    /** Notes a record that could not be decoded. It has had no effect, so the task need not rewind. */
    void retryDecoding(InputRecord record, ErrorPolicy policy, String what) {
        blame(record, policy, what);
        waitsBeforeDecoding = true;
    }

    /**
     * Notes a failed call, and gives its delay, if no other record would have to wait in the open epoch for it.
     *
     * @param willSeal whether the open epoch has anything to commit, since only its seal ends the wait
     */
    @Nullable
    Duration retryCall(@Nullable InputRecord origin, boolean willSeal, ErrorPolicy policy, String what) {
        boolean alone = origin == null
                ? progress != Progress.BEFORE || (taken == 0 && willSeal)
                : progress != Progress.BEFORE && isFailed(origin);
        if (!alone) {
            return null;
        }
        progress = Progress.RETRYING_CALL;
        sealNow = true;
        setWaiting(what);
        return backOff(policy, what);
    }

    /** Notes a failure for which the task is about to rewind. */
    void retry(@Nullable InputRecord origin, ErrorPolicy policy, String what) {
        // An origin that fails again without having been taken belongs to an earlier epoch.
        if (origin != null && (progress != Progress.BEFORE || !isFailed(origin))) {
            blame(origin, policy, what);
        } else if (halveEpoch()) {
            LOG.debug("Task {} takes {} records at a time, to find which of them fails.", task, limit);
        } else if (lastTaken != null) {
            blame(lastTaken, policy, what);
            // It may be a record that is dropped as it is decoded, and must wait all the same.
            waitsBeforeDecoding = true;
        } else {
            failed = null;
            restartAt = now() + backOff(policy, what).toMillis();
            setWaiting(what);
        }
    }

    /** Makes the next epochs smaller than the open one. False if that holds one record at most. */
    boolean halveEpoch() {
        if (taken <= 1) {
            return false;
        }
        limit = taken / 2;
        return true;
    }

    /** The keys of a store whose every update is to be serialized. The caller may add to them before a rewind. */
    Set<Bytes> checkedKeys(StoreSpec<?> store) {
        return checkedKeys.computeIfAbsent(store, unused -> new HashSet<>());
    }

    /** The time before which a task that has rewound must not start again. */
    long restartAt() {
        return restartAt;
    }

    void onStart() {
        if (failed == null) {
            setWaiting(null);
        }
        beginEpoch();
    }

    void onSealed() {
        if (failures > 0 && (progress != Progress.BEFORE || failed == null)) {
            LOG.info("Task {} goes on, after {} failed attempts.", task, failures);
            failed = null;
            waitsBeforeDecoding = false;
            failures = 0;
            setWaiting(null);
        }
        limit = (int) Math.min(NO_LIMIT, 2L * limit);
        checkedKeys.values().stream()
                .filter(keys -> keys.size() > MAX_CHECKED_KEYS)
                .forEach(Set::clear);
        beginEpoch();
    }

    void close() {
        setWaiting(null);
    }

    private void beginEpoch() {
        progress = Progress.BEFORE;
        lastTaken = null;
        taken = 0;
        sealNow = false;
    }

    private Duration blame(InputRecord record, ErrorPolicy policy, String what) {
        failures = isFailed(record) ? failures : 0;
        failed = record;
        waitsBeforeDecoding = false;
        failure = what;
        Duration delay = backOff(policy, what);
        retryAt = now() + delay.toMillis();
        return delay;
    }

    private Duration backOff(ErrorPolicy policy, String what) {
        Duration delay = Objects.requireNonNull(policy.retryDelay(++failures));
        LOG.warn("{}. Task {} waits, and makes attempt {} in {} ms.", what, task, failures + 1, delay.toMillis());
        return delay;
    }

    private boolean isFailed(InputRecord record) {
        return failed != null
                && failed.offset() == record.offset()
                && failed.index() == record.index()
                && failed.topicPartition().equals(record.topicPartition());
    }

    private void setWaiting(@Nullable String what) {
        if ((what == null) != (waitingFor == null)) {
            onWaiting.accept(what != null);
        }
        waitingFor = what;
    }

    private long now() {
        return Math.floorDiv(clock.now(TimeUnit.NANOSECONDS), 1_000_000);
    }
}
