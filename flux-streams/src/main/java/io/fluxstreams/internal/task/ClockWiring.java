package io.fluxstreams.internal.task;

import io.fluxstreams.internal.plan.AsyncOperator;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.time.OperatorClock;
import io.fluxstreams.internal.time.TaskTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongSupplier;

/** Ties each clock of a task to what can hold it back, following the graph upstream as far as the task's sources. */
final class ClockWiring {
    private final TaskTime time;
    private final Set<Node> sources;
    private final List<SourceReader> readers;
    private final Map<Node, Operator<?, ?>> operators;

    ClockWiring(TaskTime time, Set<Node> sources, List<SourceReader> readers, Map<Node, Operator<?, ?>> operators) {
        this.time = time;
        this.sources = sources;
        this.readers = readers;
        this.operators = operators;
    }

    void wire(Node node) {
        OperatorClock clock = time.clockOf(node.id());
        if (clock == null) {
            return;
        }
        Set<Node> ancestors = node.ancestors(sources::contains);
        List<SourceReader> inputs = readers.stream()
                .filter(reader -> ancestors.contains(reader.topic().source()))
                .toList();
        inputs.forEach(reader -> reader.feeds(clock, inputs.size() > 1));
        ancestors.removeAll(sources);
        for (Node ancestor : ancestors) {
            if (holdsWatermark(ancestor)) {
                clock.waitsFor(
                        Objects.requireNonNull(time.clockOf(ancestor.id())).listener()::watermarkHold);
            } else if (node.hasClock()
                    && operators.get(ancestor) instanceof AsyncOperator<?, ?> calls
                    && canBeOvertaken(ancestor, node)) {
                // A repartition's writer needs no such hold, since it announces only while no call is in flight.
                clock.waitsFor(calls::watermarkHold);
            }
        }
    }

    /**
     * The lowest timestamp that the joins which read a table may still look up because time is being held back: by an
     * upstream task, or by an operator in this one whose clock waits for such a task.
     */
    LongSupplier lookupHold(Node table) {
        List<LongSupplier> holds = new ArrayList<>();
        for (Node derived :
                Node.reachable(List.of(table), node -> sources.contains(node) ? List.of() : node.children())) {
            for (Node join : derived.readers()) {
                Set<Node> ancestors = join.ancestors(sources::contains);
                readers.stream()
                        .filter(reader -> ancestors.contains(reader.topic().source()))
                        .forEach(reader -> holds.add(reader::upstreamBound));
                ancestors.stream()
                        .filter(node -> !sources.contains(node) && holdsWatermark(node))
                        .map(node -> Objects.requireNonNull(time.clockOf(node.id())))
                        .forEach(clock -> holds.add(clock::holdWhileBehind));
            }
        }
        return () -> OperatorClock.lowest(holds);
    }

    private boolean holdsWatermark(Node node) {
        OperatorClock clock = time.clockOf(node.id());
        return clock != null && clock.listener().holdsWatermark();
    }

    /**
     * Whether later records can reach an operator before those that are in a call: by another branch, or because these
     * were held back earlier on. Calls keep their own order, and those of other sources are drained first.
     */
    private boolean canBeOvertaken(Node call, Node operator) {
        Set<Node> beforeCall = call.ancestors(sources::contains);
        return !Collections.disjoint(
                        beforeCall, operator.ancestors(node -> node.equals(call) || sources.contains(node)))
                || beforeCall.stream().anyMatch(node -> !sources.contains(node) && holdsWatermark(node));
    }
}
