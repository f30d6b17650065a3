package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.store.MemoryBudget;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/**
 * Decides what a task does next: admit input, wait, or seal. Used on the task's thread.
 *
 * <p>There is one open epoch, and at most one sealed epoch that is committing. The open one is sealed only once the
 * other is on disk, so a slow committer makes for larger epochs, up to a size at which the task stops admitting.
 */
final class TaskLoop {
    /** How many steps a task takes, and for how long, before other tasks get its thread. */
    private static final int STEPS_PER_TURN = 4_096;

    private static final int STEPS_PER_CHECK = 16;
    private static final long MILLIS_PER_TURN = 10;

    /** A task that has caught up keeps its epoch open for one commit spacing per this many bytes in it. */
    private static final long BYTES_PER_SPACING = 32 << 10;

    /** What the outside world currently asks of the task. */
    record Orders(boolean committerReady, boolean paused, boolean connected, boolean finishing, int generation) {}

    private final Pipeline pipeline;
    private final InputMerger intake;
    private final ProcessingTimers timers;
    private final MemoryBudget buffers;
    private final LongSupplier epochCap;
    private final long commitInterval;
    private final long commitSpacing;
    private final Consumer<Epoch> committer;

    private boolean committing;
    private boolean draining;
    private boolean wasLive;
    private long backlogDeadline = ProcessingTimers.NEVER;
    private long openedAt;
    private long earliestSeal = Long.MIN_VALUE;

    TaskLoop(Pipeline pipeline, InputMerger intake, LongSupplier epochCap, Consumer<Epoch> committer) {
        this.epochCap = epochCap;
        this.pipeline = pipeline;
        this.intake = intake;
        this.timers = pipeline.timers();
        this.buffers = pipeline.environment().buffers();
        this.commitInterval =
                Math.max(1, Times.millis(pipeline.environment().settings().commitInterval()));
        this.commitSpacing = Times.millis(pipeline.environment().settings().commitSpacing());
        this.committer = committer;
    }

    /** Does a bounded amount of work; true if there is more to do at once. */
    boolean turn(Orders orders) {
        if (committing && orders.committerReady()) {
            committing = false;
            pipeline.stores().committed();
        }
        pipeline.time().tighten(orders.generation());
        boolean admitting = !draining && !orders.paused() && !orders.finishing();
        boolean more = admitting && admit();
        draining |= pipeline.time().takeWoken();
        // What the rest of the turn writes could make a full epoch seem to have room again, with no turn to use it.
        draining |= orders.committerReady() && pipeline.epochFull(epochLimit());
        pipeline.stores().trim();
        pipeline.failures().rethrowFatal();

        long now = timers.now();
        boolean caughtUp = intake.caughtUp();
        if (draining || caughtUp) {
            pipeline.settle();
        }
        timers.wakeAt(moveTime(now, orders, caughtUp));
        if (admitting && hasRoom()) {
            timers.wakeAt(timers.nextDue());
            more |= !pipeline.atRest() && !pipeline.busy();
        }
        return sealIfDue(now, orders, caughtUp) || more;
    }

    /** Whether everything admitted has been handed to the committer. */
    boolean clean() {
        return !pipeline.busy() && pipeline.epochBytes() == 0 && !intake.moved();
    }

    private boolean admit() {
        long start = timers.now();
        if (hasRoom()) {
            timers.fire(start);
        }
        pipeline.time().advance(pipeline::atRest);
        long limit = epochLimit();
        int steps = 0;
        int records = 0;
        boolean more = false;
        while (!more && !pipeline.epochFull(limit) && !pipeline.full()) {
            if (!pipeline.stepDeferred()) {
                if (!intake.step()) {
                    break;
                }
                records++;
            }
            more = ++steps == STEPS_PER_TURN || (steps % STEPS_PER_CHECK == 0 && overdue(steps, start));
        }
        pipeline.meters().processed(records);
        return more;
    }

    /** Reads the clock ever more rarely: a turn that has come far in little time has cheap records. */
    private boolean overdue(int steps, long start) {
        return Integer.bitCount(steps) == 1 && timers.now() - start >= MILLIS_PER_TURN;
    }

    private long moveTime(long now, Orders orders, boolean caughtUp) {
        boolean live = orders.connected() && !orders.paused() && !orders.finishing();
        if (live && !wasLive) {
            // Quiet counts from now, not from when the task last had a turn.
            pipeline.time().restartQuiet(now);
        }
        wasLive = live;
        if (!orders.paused()) {
            pipeline.time().advance(pipeline::atRest);
        }
        long next =
                pipeline.time().tick(now, new IdleConditions(orders.generation(), live, caughtUp), pipeline::atRest);
        pipeline.time().save();
        return next;
    }

    private boolean sealIfDue(long now, Orders orders, boolean caughtUp) {
        if (clean()) {
            boolean wasDraining = draining;
            draining = false;
            backlogDeadline = ProcessingTimers.NEVER;
            return wasDraining;
        }
        if (backlogDeadline == ProcessingTimers.NEVER) {
            openedAt = now;
            // On a multiple of the interval, so that busy tasks seal together and share a transaction.
            backlogDeadline = Times.plus(now, commitInterval - Math.floorMod(now, commitInterval));
        }
        if (!orders.committerReady()) {
            return false;
        }
        boolean urgent = draining || orders.finishing() || pipeline.epochFull(epochLimit());
        boolean resting = (caughtUp || orders.paused() || pipeline.full()) && !pipeline.busy();
        long due = resting ? Math.min(Math.max(earliestSeal, lingerUntil()), backlogDeadline) : backlogDeadline;
        if (!urgent && now < due) {
            timers.wakeAt(due);
            return false;
        }
        boolean wasBusy = pipeline.busy();
        draining = true;
        if (wasBusy) {
            // One more turn follows the last call, in which time moves on before the seal.
            return pipeline.settle();
        }
        draining = false;
        committing = true;
        backlogDeadline = ProcessingTimers.NEVER;
        earliestSeal = Times.plus(now, commitSpacing);
        committer.accept(pipeline.seal(intake.seal()));
        return true;
    }

    /** A large epoch comes from a burst. Waiting for the rest of it saves writing the same rows again. */
    private long lingerUntil() {
        return Times.plus(
                openedAt, Math.min(commitSpacing, commitInterval) * (pipeline.epochBytes() / BYTES_PER_SPACING));
    }

    private boolean hasRoom() {
        return !pipeline.epochFull(epochLimit()) && !pipeline.full();
    }

    /** A task's share goes half to waiting input, and a quarter each to its open and its committing epoch. */
    private long epochLimit() {
        return Math.max(1, Math.min(epochCap.getAsLong(), buffers.share() / 4));
    }
}
