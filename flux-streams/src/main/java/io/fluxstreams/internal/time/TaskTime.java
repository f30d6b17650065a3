package io.fluxstreams.internal.time;

import io.fluxstreams.internal.format.PendingWatermarks;
import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.format.Watermark;
import io.fluxstreams.internal.store.CachedStore;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Time in one task: its operators' clocks, the watermarks that it gets, and those that it sends. */
public final class TaskTime {
    /**
     * How the task stands at the end of a turn. Times are milliseconds on the monotonic clock.
     *
     * @param running whether the task is neither paused nor stopping
     * @param activeSince since when it has been running and in contact with the brokers. Quiet counts from then
     * @param waiting whether it can take no more input for now
     * @param sealing whether its epoch is about to be sealed
     */
    public record Tick(long now, int generation, boolean running, long activeSince, boolean waiting, boolean sealing) {}

    private final TimeSettings settings;
    private final EndOffsets.Source endOffsets;
    private final BooleanSupplier atRest;
    private final DateHistory dates;
    private final List<InputWatermarks> inputs = new ArrayList<>();
    private final List<SourceWatermark> sources = new ArrayList<>();
    private final List<WatermarkEmitter> emitters = new ArrayList<>();

    /** By their nodes' ids, which puts upstream first. */
    private final NavigableMap<Integer, OperatorClock> clocks = new TreeMap<>();

    private final List<OperatorClock> operatorClocks = new ArrayList<>();
    private List<OperatorClock> holdable = List.of();
    private boolean needsDates;
    private boolean pendingTimesFit;
    private boolean announceWithEveryEpoch;

    private @Nullable EndOffsets ends;
    private int generation;
    private boolean running;
    private long runningSince;

    /**
     * Creates the time of a task whose operators do not exist yet.
     *
     * @param partitions the greatest partition count among the application's stages
     * @param atRest whether no record is on its way between the task's operators
     */
    public TaskTime(TimeSettings settings, int partitions, EndOffsets.Source endOffsets, BooleanSupplier atRest) {
        this.settings = settings;
        this.endOffsets = endOffsets;
        this.atRest = atRest;
        this.dates = new DateHistory(settings.lapseFor(partitions));
    }

    public OperatorClock addClock(int node, EventClock.Listener listener, CachedStore<long[]> store) {
        OperatorClock clock = new OperatorClock(listener, store);
        clocks.put(node, clock);
        operatorClocks.add(0, clock);
        return clock;
    }

    public WatermarkEmitter addEmitter(int node, WatermarkEmitter.Target target) {
        WatermarkEmitter emitter = new WatermarkEmitter(target, settings);
        clocks.put(node, emitter.clock());
        emitters.add(emitter);
        return emitter;
    }

    /**
     * Adds a repartition topic that the task reads.
     *
     * @param upstreamTopic what its writers read
     * @param feedback whether its writers depend on this task
     */
    public InputWatermarks addInput(
            String upstreamTopic, CachedStore<long[]> store, int upstreamTasks, boolean feedback) {
        InputWatermarks input = new InputWatermarks(upstreamTopic, store, upstreamTasks, feedback, dates);
        inputs.add(input);
        needsDates = true;
        return input;
    }

    /** Adds a partition of a source topic that the task reads. */
    public SourceWatermark addSource(TopicPartition partition) {
        SourceWatermark source = new SourceWatermark(partition, dates, settings.idleAfter());
        sources.add(source);
        return source;
    }

    /** Keeps a clock that has several inputs from passing the bound of a source partition. */
    public void limit(OperatorClock clock, TopicPartition source, LongSupplier bound) {
        if (endOffsets.readsCanStall()) {
            clock.limitBy(source, bound);
            needsDates = true;
        }
    }

    /** The clock of an operator or of a repartition's writer; null if the node has none. */
    public @Nullable OperatorClock clockOf(int node) {
        return clocks.get(node);
    }

    /**
     * Call once the clocks are wired and the operators have started.
     *
     * @param inherited what the task's predecessor had yet to announce
     * @param atomic whether offsets commit atomically with the output, so that they can carry such times
     * @param internalTopics how many the plan has, since their lineage is carried there too
     */
    public void start(PendingWatermarks inherited, boolean atomic, int internalTopics) {
        holdable = operatorClocks.stream().filter(OperatorClock::canBeHeld).toList();
        pendingTimesFit = PendingWatermarks.fit(
                emitters.stream().map(WatermarkEmitter::topic).toList(), internalTopics);
        announceWithEveryEpoch = !atomic || !pendingTimesFit;
        emitters.forEach(emitter ->
                Optional.ofNullable(inherited.byTopic().get(emitter.topic())).ifPresent(emitter::observe));
    }

    /** The brokers' latest answer as of the start of this turn; null if there is none, or the task needs none. */
    public @Nullable EndOffsets endOffsets() {
        return ends;
    }

    /** Takes in what has changed outside the task, and applies the upstream tasks' proofs. True if they release more. */
    public boolean update(long now, int currentGeneration, boolean nowRunning, Supplier<InputProgress> progress) {
        if (nowRunning && !running) {
            runningSince = now;
        }
        running = nowRunning;
        generation = currentGeneration;
        if (!needsDates && emitters.isEmpty() && settings.idleTimeout() == EventClock.NEVER) {
            return false;
        }
        ends = endOffsets.latest();
        if (!needsDates) {
            return false;
        }
        boolean dated = dates.update(ends, seen(progress.get()), now, runningSince);
        inputs.forEach(input -> input.update(generation));
        sources.forEach(SourceWatermark::release);
        if (dates.awaitsDate()) {
            endOffsets.refreshSoon();
        }
        return dated;
    }

    /** Moves the clocks, upstream first, for as long as no record is on its way between them. */
    public void advance() {
        for (OperatorClock clock : clocks.values()) {
            if (atRest.getAsBoolean()) {
                clock.advance();
            }
        }
    }

    /** Moves a clock that a hold has kept behind. That must happen between records, not only between turns. */
    public void advanceIfHeld() {
        for (int i = 0; i < holdable.size(); i++) {
            if (holdable.get(i).isHeldBehind()) {
                advance();
                return;
            }
        }
    }

    /** Applies the idle timeout and sends watermarks. Gives the monotonic time at which to call again. */
    public long tick(long now, long wallClock, Supplier<InputProgress> progress, boolean waiting) {
        long next = EventClock.NEVER;
        if (settings.idleTimeout() != EventClock.NEVER) {
            for (OperatorClock clock : operatorClocks) {
                next = Math.min(next, followWallClock(clock, now, wallClock, progress.get()));
            }
        }
        next = Math.min(next, announce(now, waiting, false));
        save();
        return next;
    }

    /** Sends the watermarks that must commit with the epoch, and gives the times that a successor would have to. */
    public PendingWatermarks seal(long now) {
        announce(now, false, true);
        save();
        Map<String, Long> times = new HashMap<>();
        if (pendingTimesFit) {
            emitters.forEach(emitter -> emitter.unannounced().ifPresent(time -> times.put(emitter.topic(), time)));
        }
        return new PendingWatermarks(times);
    }

    /** Whether any operator or repartition of the task has a clock. */
    public boolean hasClocks() {
        return !clocks.isEmpty();
    }

    /** How far time must come for all that the task has taken by now. */
    public TimeGoal goal(long wallClock) {
        return new TimeGoal(clocks.values(), emitters, wallClock);
    }

    private long announce(long now, boolean waiting, boolean sealing) {
        long next = EventClock.NEVER;
        if (!emitters.isEmpty() && atRest.getAsBoolean()) {
            Tick tick = new Tick(now, generation, running, activeSince(), waiting, sealing);
            for (WatermarkEmitter emitter : emitters) {
                next = Math.min(next, awaitProofIfPast(emitter.tick(tick, announceWithEveryEpoch), now));
            }
        }
        return next;
    }

    private long followWallClock(OperatorClock clock, long now, long wallClock, InputProgress progress) {
        long quietSince = Math.max(clock.quietSince(now, wallClock), activeSince());
        long deadline = clock.deadlineOnWallClock();
        if (deadline == EventClock.NEVER
                || !running
                || progress.position() != EventClock.NEVER
                || !clock.upstreamIdle()
                || !clock.upstreamCaughtUp()
                || !atRest.getAsBoolean()) {
            return EventClock.NEVER;
        }
        long due = Math.max(Times.plus(quietSince, settings.idleTimeout()), Times.plus(now, deadline - wallClock));
        if (ends == null || Math.min(ends.requestedAt(), progress.provenAt()) < due) {
            return awaitProofIfPast(due, now);
        }
        clock.moveToDeadline(wallClock - (now - ends.requestedAt()));
        return now;
    }

    /** Once a time has come, only the brokers' next answer is missing, and that wakes the task by itself. */
    private long awaitProofIfPast(long due, long now) {
        if (due > now) {
            return due;
        }
        if (ends == null || ends.requestedAt() < due) {
            endOffsets.refreshSoon();
        }
        return EventClock.NEVER;
    }

    private long activeSince() {
        return ends == null ? runningSince : Math.max(runningSince, ends.inContactSince());
    }

    private DateHistory.Seen seen(InputProgress progress) {
        long time = progress.sourceTime() == EventClock.NEVER ? Watermark.UNKNOWN : progress.sourceTime();
        for (OperatorClock clock : clocks.values()) {
            time = Math.max(time, clock.observed());
        }
        for (InputWatermarks input : inputs) {
            time = Math.max(time, input.greatestBound());
        }
        return new DateHistory.Seen(time, progress.furthestPosition());
    }

    private void save() {
        operatorClocks.forEach(OperatorClock::save);
        inputs.forEach(InputWatermarks::save);
    }
}
