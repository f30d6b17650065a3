package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.store.MemoryBudget;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/**
 * Decides what a task does next: admit input, wait, or seal. Used on the task's thread.
 *
 * <p>There is one open epoch, and at most one sealed epoch that is committing. The open one is sealed only once the
 * other is in the stores, so a slow committer makes for larger epochs, up to a size at which the task stops admitting.
 * The open epoch goes through these states:
 *
 * <pre>
 * EMPTY --(a record or timer)--> OPEN --(due or full, and the committer is ready)--> DRAINING
 *   ^                                                                                   |
 *   +------------------------------(no call in flight: seal)----------------------------+
 * </pre>
 */
final class TaskLoop implements Loop {
    /** How many steps a task takes, and for how long, before other tasks get its thread. */
    private static final int STEPS_PER_TURN = 4_096;

    private static final int STEPS_PER_CHECK = 16;
    private static final long MILLIS_PER_TURN = 10;

    /** A task that has caught up keeps its epoch open for one commit spacing per this many bytes in it. */
    private static final long BYTES_PER_SPACING = 32 << 10;

    private enum EpochState {
        /** Nothing has happened since the last seal. */
        EMPTY,
        /** Holds work, and admits more while it has room. */
        OPEN,
        /** Admits nothing, and is sealed when the calls in flight have ended. */
        DRAINING
    }

    private final Pipeline pipeline;
    private final InputMerger inputs;
    private final ProcessingTimers timers;
    private final MemoryBudget.Account buffers;
    private final boolean inCycle;
    private final LongSupplier epochCap;
    private final long commitInterval;
    private final long commitSpacing;
    private final Consumer<Epoch> committer;

    private EpochState state = EpochState.EMPTY;
    private boolean committing;
    private long committingBytes;

    /** The most that the open epoch may hold. Fixed for a turn, since other threads change what is free. */
    private long epochLimit;

    private long openedAt;
    private long earliestSeal = Long.MIN_VALUE;

    TaskLoop(Pipeline pipeline, MemoryBudget.Account buffers, LongSupplier epochCap, Consumer<Epoch> committer) {
        TaskSettings settings = pipeline.environment().settings();
        this.pipeline = pipeline;
        this.inputs = pipeline.inputs();
        this.inCycle =
                pipeline.plan().stageOf(pipeline.id()).inputs().stream().anyMatch(pipeline.ordering()::isFeedback);
        this.timers = pipeline.timers();
        this.buffers = buffers;
        this.epochCap = epochCap;
        this.commitInterval = Math.max(1, Times.millis(settings.commitInterval()));
        this.commitSpacing = Times.millis(settings.commitSpacing());
        this.committer = committer;
    }

    @Override
    public boolean turn(Conditions conditions) {
        if (committing && conditions.committerReady()) {
            committing = false;
            committingBytes = 0;
            pipeline.stores().committed();
        }
        long openBytes = chargeEpochs();
        // The open and the committing epoch each get half of the task's share, as far as that much is free.
        long room = Math.min(buffers.share() / 2, buffers.roomFor(openBytes));
        epochLimit = Math.max(1, Math.min(epochCap.getAsLong(), room));
        updateTime(timers.now(), conditions);
        inputs.refresh();
        boolean admitting = state != EpochState.DRAINING && !conditions.paused() && !conditions.finishing();
        boolean more = admitting && admit();
        // Asked now, because what the rest of the turn writes could make a full epoch seem to have room again.
        boolean full = pipeline.epochFull(epochLimit);
        pipeline.stores().trim();
        pipeline.errors().rethrowFatal();

        long now = timers.now();
        boolean caughtUp = inputs.caughtUp();
        if (full || caughtUp || state == EpochState.DRAINING) {
            pipeline.drain();
        }
        boolean waiting = !more && !full && !pipeline.busy();
        more |= updateTime(now, conditions);
        if (!conditions.paused()) {
            pipeline.time().advance();
        }
        timers.wakeAt(pipeline.time().tick(now, timers.wallClock(), inputs::progress, waiting));
        if (admitting && hasRoom()) {
            timers.wakeAt(timers.nextDue());
            more |= !pipeline.atRest() && !pipeline.busy();
        }
        // In a cycle, what the task waits for can come only after its own commit.
        more |= advanceEpoch(now, conditions, full, caughtUp || (waiting && inCycle));
        buffers.setBusy(committing || state != EpochState.EMPTY);
        chargeEpochs();
        return more;
    }

    @Override
    public boolean isClean() {
        return !pipeline.busy() && pipeline.epochBytes() == 0 && !inputs.moved() && !pipeline.hasFinishedLeftWork();
    }

    /** Fires timers, and takes deferred steps and records while the epoch has room. True if the turn ran out first. */
    private boolean admit() {
        long start = timers.now();
        if (hasRoom()) {
            timers.fire(start);
        }
        pipeline.time().advance();
        LaggingJoins lagging = pipeline.laggingJoins();
        if (lagging != null && hasRoom()) {
            lagging.purge();
        }
        int steps = 0;
        boolean more = false;
        while (!more && !pipeline.epochFull(epochLimit) && !pipeline.full()) {
            if (!pipeline.stepDeferred() && !inputs.step()) {
                break;
            }
            more = ++steps == STEPS_PER_TURN || (steps % STEPS_PER_CHECK == 0 && overdue(steps, start));
        }
        pipeline.meters().processed(inputs.takeCount());
        return more;
    }

    /** Reads the clock at powers of two only: a turn that has come far in little time has cheap records. */
    private boolean overdue(int steps, long start) {
        return Integer.bitCount(steps) == 1 && timers.now() - start >= MILLIS_PER_TURN;
    }

    private boolean updateTime(long now, Conditions conditions) {
        boolean running = !conditions.paused() && !conditions.finishing();
        return pipeline.time().update(now, conditions.generation(), running, inputs::progress);
    }

    /** Makes the transitions that are due. Returns true if the task should take another turn at once. */
    private boolean advanceEpoch(long now, Conditions conditions, boolean full, boolean noInput) {
        if (isClean()) {
            boolean mayAdmitAgain = state == EpochState.DRAINING;
            state = EpochState.EMPTY;
            return mayAdmitAgain;
        }
        if (state == EpochState.EMPTY) {
            state = EpochState.OPEN;
            openedAt = now;
        }
        if (!conditions.committerReady()) {
            return false;
        }
        if (state == EpochState.OPEN) {
            long due = full || conditions.finishing() ? now : sealTime(noInput || conditions.paused());
            if (now < due && !pipeline.epochFull(epochLimit)) {
                timers.wakeAt(due);
                return false;
            }
            state = EpochState.DRAINING;
        }
        if (pipeline.busy()) {
            // One more turn follows the last call, in which time moves on before the seal.
            return pipeline.drain();
        }
        state = EpochState.EMPTY;
        committing = true;
        earliestSeal = Times.plus(now, commitSpacing);
        Epoch sealed = pipeline.seal();
        committingBytes = sealed.bytes();
        committer.accept(sealed);
        return true;
    }

    private long sealTime(boolean noInput) {
        // On a multiple of the interval, so that busy tasks seal together and share a transaction.
        long latest = Times.plus(openedAt, commitInterval - Math.floorMod(openedAt, commitInterval));
        if (pipeline.busy() || !(noInput || pipeline.full())) {
            return latest;
        }
        // A large epoch comes from a burst. Waiting for the rest of it saves writing the same rows again.
        long linger = Math.min(commitSpacing, commitInterval) * (pipeline.epochBytes() / BYTES_PER_SPACING);
        return Math.min(latest, Math.max(earliestSeal, Times.plus(openedAt, linger)));
    }

    private boolean hasRoom() {
        return !pipeline.epochFull(epochLimit) && !pipeline.full();
    }

    /** Tells the budget what both epochs hold, and returns the open one's part. */
    private long chargeEpochs() {
        long openBytes = pipeline.epochBytes();
        buffers.setCharged(openBytes + committingBytes);
        return openBytes;
    }
}
