package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.PendingWatermarks;
import io.fluxstreams.internal.format.RepartitionFormat;
import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.plan.AsyncOperator;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.time.EventClock;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Event time in one task: the operators' clocks, what upstream tasks say, and what downstream tasks are told. */
final class TaskTime {
    private final Map<Node, InputWatermarks> upstreams = new HashMap<>();
    private final NavigableMap<Node, OperatorClock> clocks = new TreeMap<>(Comparator.comparingInt(Node::id));
    private final List<ShuffleWriter> writers = new ArrayList<>();
    private final Map<Node, AsyncOperator<?, ?>> async = new HashMap<>();
    private final List<OperatorClock> held = new ArrayList<>();
    private final long idleTimeout;
    private int generation;
    private boolean woken;

    TaskTime(@Nullable Duration idleTimeout) {
        this.idleTimeout = idleTimeout == null ? ProcessingTimers.NEVER : Times.millis(idleTimeout);
    }

    void add(Node repartition, InputWatermarks upstream) {
        upstreams.put(repartition, upstream);
    }

    void add(Node node, OperatorClock clock) {
        clocks.put(node, clock);
    }

    void add(Node node, AsyncOperator<?, ?> operator) {
        async.put(node, operator);
    }

    void add(ShuffleWriter writer) {
        writers.add(writer);
    }

    /** Ties each clock to what lies upstream of it, as far as the task's sources. */
    void connect(Set<Node> sources, int generation) {
        this.generation = generation;
        clocks.forEach((node, clock) -> {
            // A repartition announces its time only at rest, so it need not know of calls, nor catch up at once.
            boolean operator = node.repartition() == null;
            for (Node ancestor : ancestors(node, sources, null)) {
                if (sources.contains(ancestor)) {
                    Optional.ofNullable(upstreams.get(ancestor)).ifPresent(clock::follows);
                } else if (holdsBack(ancestor)) {
                    clock.waitsFor(Objects.requireNonNull(clocks.get(ancestor)).listener()::watermarkHold);
                } else if (operator && async.containsKey(ancestor) && canBeOvertaken(ancestor, node, sources)) {
                    clock.waitsFor(async.get(ancestor)::watermarkHold);
                }
            }
            if (operator && clock.canBeHeld()) {
                held.add(clock);
            }
            clock.start(generation);
        });
    }

    void accept(Node repartition, RepartitionFormat.Marker marker) {
        InputWatermarks upstream = upstreams.get(repartition);
        if (upstream != null) {
            upstream.accept(marker);
            tighten(generation);
        }
    }

    void tighten(int generation) {
        this.generation = generation;
        clocks.values().forEach(clock -> clock.tighten(generation));
    }

    /** Moves the clocks, upstream first, for as long as no record is on its way between them. */
    void advance(BooleanSupplier atRest) {
        for (OperatorClock clock : clocks.values()) {
            if (atRest.getAsBoolean()) {
                clock.advance(generation);
            }
        }
    }

    /** Whether a hold has kept an operator's clock behind. It must catch up between records, not between batches. */
    boolean heldBehind() {
        for (int i = 0; i < held.size(); i++) {
            if (held.get(i).behind()) {
                return true;
            }
        }
        return false;
    }

    /** Applies the idle timeout and sends markers, and gives the time at which to call again. */
    long tick(long now, IdleConditions conditions, BooleanSupplier atRest) {
        long next = ProcessingTimers.NEVER;
        if (idleTimeout != ProcessingTimers.NEVER) {
            for (Map.Entry<Node, OperatorClock> entry : clocks.entrySet()) {
                if (entry.getKey().repartition() == null) {
                    next = Math.min(next, followWallClock(entry.getValue(), now, conditions, atRest));
                }
            }
        }
        for (ShuffleWriter writer : writers) {
            if (atRest.getAsBoolean()) {
                next = Math.min(next, writer.tick(now, conditions));
            }
        }
        return next;
    }

    /** Ends the task's idleness, if it is idle; that news must then be sealed before it takes a record. */
    boolean wake() {
        for (int i = 0; i < writers.size(); i++) {
            woken |= writers.get(i).wake();
        }
        return woken;
    }

    /** Whether {@link #wake} has made an announcement since this was last asked. */
    boolean takeWoken() {
        boolean was = woken;
        woken = false;
        return was;
    }

    void restartQuiet(long now) {
        clocks.values().forEach(clock -> clock.restartQuiet(now));
    }

    /** Puts the clocks that have moved into their stores. */
    void save() {
        clocks.values().forEach(OperatorClock::save);
    }

    /** What a successor must announce, should this task end before it does. */
    PendingWatermarks unannounced() {
        Map<String, Long> times = new HashMap<>();
        writers.forEach(writer -> writer.unannounced().ifPresent(time -> times.put(writer.topic(), time)));
        return new PendingWatermarks(times);
    }

    void inherit(PendingWatermarks times) {
        writers.forEach(writer ->
                Optional.ofNullable(times.byTopic().get(writer.topic())).ifPresent(writer::observe));
    }

    private boolean holdsBack(Node node) {
        OperatorClock clock = clocks.get(node);
        return clock != null && clock.listener().holdsWatermark();
    }

    /**
     * Whether later records can reach an operator before those that are in a call: by another branch, or because these
     * were held back earlier on. Calls keep their own order, and those of other sources are drained first.
     */
    private boolean canBeOvertaken(Node call, Node operator, Set<Node> sources) {
        Set<Node> beforeCall = ancestors(call, sources, null);
        return !Collections.disjoint(beforeCall, ancestors(operator, sources, call))
                || beforeCall.stream().anyMatch(node -> !sources.contains(node) && holdsBack(node));
    }

    /** What lies upstream of a node as far as the task's sources, and can reach it without passing the avoided one. */
    private static Set<Node> ancestors(Node node, Set<Node> sources, @Nullable Node avoided) {
        Set<Node> seen = new HashSet<>(node.parents());
        Deque<Node> open = new ArrayDeque<>(seen);
        for (Node ancestor = open.poll(); ancestor != null; ancestor = open.poll()) {
            if (!sources.contains(ancestor) && !ancestor.equals(avoided)) {
                ancestor.parents().stream().filter(seen::add).forEach(open::add);
            }
        }
        return seen;
    }

    private long followWallClock(OperatorClock clock, long now, IdleConditions conditions, BooleanSupplier atRest) {
        long quietSince = clock.quietSince(now);
        if (!conditions.live() || !conditions.caughtUp() || !clock.upstreamIdle() || !atRest.getAsBoolean()) {
            return ProcessingTimers.NEVER;
        }
        long quiet = clock.quietUntilDeadline();
        long due = quiet == EventClock.NEVER
                ? ProcessingTimers.NEVER
                : Times.plus(quietSince, Math.max(idleTimeout, quiet));
        if (due > now) {
            return due;
        }
        clock.moveToDeadline();
        return now;
    }
}
