package io.fluxstreams.sql.internal.topology;

import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Frame;
import io.fluxstreams.sql.internal.plan.PullPlan;
import io.fluxstreams.sql.internal.plan.Step;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.StructType;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

/** The groups of one run of a pull query. */
final class PullGroups {
    private final PullPlan.Grouping plan;
    private final PullMemory memory;
    private final List<StructType> stateTypes;
    private final Map<List<@Nullable Object>, List<Accumulator>> groups = new LinkedHashMap<>();

    PullGroups(PullPlan.Grouping plan, PullMemory memory) {
        this.plan = plan;
        this.memory = memory;
        this.stateTypes = plan.calls().stream()
                .map(call -> Step.rowOf(List.of(call.function().stateType())))
                .toList();
        if (plan.groups() == 0) {
            groups.put(List.of(), open(List.of()));
        }
    }

    /** Some of a row's values, in a list that equals another if SQL takes the values for the same. */
    static List<@Nullable Object> identity(@Nullable Object[] row, int from, int to) {
        @Nullable Object[] values = Arrays.copyOfRange(row, from, to);
        for (int i = 0; i < values.length; i++) {
            if (values[i] instanceof Double number) {
                values[i] = number + 0.0;
            }
        }
        return Arrays.asList(values);
    }

    void add(@Nullable Object[] row) {
        for (Accumulator accumulator : groups.computeIfAbsent(identity(row, 0, plan.groups()), this::open)) {
            accumulator.add(row);
        }
    }

    Flux<@Nullable Object[]> rows() {
        return Flux.fromIterable(groups.entrySet()).mapNotNull(group -> finish(group.getKey(), group.getValue()));
    }

    private List<Accumulator> open(List<@Nullable Object> group) {
        memory.hold(group);
        return plan.calls().stream().map(Accumulator::new).toList();
    }

    private @Nullable Object @Nullable [] finish(List<@Nullable Object> group, List<Accumulator> accumulators) {
        @Nullable Object[] values = Arrays.copyOf(group.toArray(), plan.row().size());
        for (int i = 0; i < accumulators.size(); i++) {
            values[group.size() + i] = accumulators.get(i).result(group, stateTypes.get(i));
        }
        Frame frame = Frame.ofRow(group, Row.of(plan.row(), values));
        Compiled having = plan.having();
        return having == null || having.holds(frame) ? Compiled.evaluateAll(plan.columns(), frame) : null;
    }

    private final class Accumulator {
        private final PullPlan.Call call;
        private final @Nullable Set<List<@Nullable Object>> seen;
        private @Nullable Object state;
        private boolean hasValue;

        Accumulator(PullPlan.Call call) {
            this.call = call;
            this.seen = call.distinct() ? new HashSet<>() : null;
            this.state = call.function().initial();
            memory.hold(state);
        }

        void add(@Nullable Object[] row) {
            if (call.filtered() && !Boolean.TRUE.equals(row[call.to()])) {
                return;
            }
            if (seen != null) {
                List<@Nullable Object> values = identity(row, call.from(), call.to());
                if (!seen.add(values)) {
                    return;
                }
                memory.hold(values);
            }
            hasValue |= call.to() > call.from() && row[call.from()] != null;
            Object next = call.function().add(state, Arrays.copyOfRange(row, call.from(), call.to()));
            memory.replace(state, next);
            state = next;
        }

        @Nullable
        Object result(Object group, StructType stateType) {
            return call.nullIfEmpty() && !hasValue
                    ? null
                    : call.result().evaluate(Frame.ofRow(group, Row.of(stateType, new Object[] {state})));
        }
    }
}
