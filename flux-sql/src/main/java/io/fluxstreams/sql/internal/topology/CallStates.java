package io.fluxstreams.sql.internal.topology;

import io.fluxstreams.internal.aggregation.NumberedAdder;
import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Frame;
import io.fluxstreams.sql.internal.function.BoundAggregate;
import io.fluxstreams.sql.internal.plan.Step;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Folds the arguments of several aggregate calls, given as one row, into one row of their states. */
final class CallStates {
    private final List<Step.Call> calls;
    private final BoundAggregate[] functions;

    /** Where each call's arguments start in an input row, and where the last end. */
    private final int[] starts;

    private final boolean counts;
    private final StructType type;
    private final Row initial;

    /** With {@code counts}, a last column counts the rows, and the state is null when the last is taken back. */
    CallStates(List<Step.Call> calls, boolean counts) {
        this.calls = calls;
        this.counts = counts;
        this.functions = calls.stream().map(Step.Call::function).toArray(BoundAggregate[]::new);
        this.starts = new int[functions.length + 1];
        for (int i = 0; i < functions.length; i++) {
            starts[i + 1] = starts[i] + calls.get(i).arguments().size();
        }
        this.type = Step.extended(
                Step.rowOf(Stream.of(functions).map(BoundAggregate::stateType).toList()),
                counts ? Stream.of(SqlType.BIGINT) : Stream.empty());
        this.initial = each(i -> functions[i].initial(), 0);
    }

    StructType type() {
        return type;
    }

    /** The expressions that give an input row. */
    List<Compiled> arguments() {
        return calls.stream().flatMap(call -> call.arguments().stream()).toList();
    }

    /** Where a call's arguments start in an input row. */
    int start(int call) {
        return starts[call];
    }

    boolean dependsOnOrder() {
        return Stream.of(functions).anyMatch(BoundAggregate::dependsOnOrder);
    }

    boolean isEmptied(Row state) {
        return counts && count(state) == 0;
    }

    Row initial() {
        return initial;
    }

    Row add(Row state, Row input) {
        @Nullable Object[] states = new Object[type.size()];
        for (int i = 0; i < functions.length; i++) {
            states[i] = functions[i].add(state.get(i), Rows.slice(input, starts[i], starts[i + 1]));
        }
        return row(states, count(state) + 1);
    }

    /** Adds as sessions need it. */
    NumberedAdder<Row, Row> numbered() {
        return new NumberedAdder<>() {
            @Override
            public Row apply(Row state, Row input) {
                throw new IllegalStateException("A session's value needs its number.");
            }

            @Override
            public Row add(Row state, Row input, long arrival) {
                return each(
                        i -> functions[i].add(state.get(i), Rows.slice(input, starts[i], starts[i + 1]), arrival),
                        count(state) + 1);
            }
        };
    }

    @Nullable
    Row subtract(Row state, Row input) {
        return count(state) == 1
                ? null
                : each(
                        i -> functions[i].subtract(state.get(i), Rows.slice(input, starts[i], starts[i + 1])),
                        count(state) - 1);
    }

    Row merge(Row first, Row second) {
        return each(i -> functions[i].merge(first.get(i), second.get(i)), count(first) + count(second));
    }

    /** Puts the calls' results into an array, from a position on. */
    @Nullable
    Object[] results(@Nullable Object key, Row state, @Nullable Object[] into, int position) {
        Frame frame = Frame.ofRow(key, state);
        for (int i = 0; i < functions.length; i++) {
            into[position + i] = calls.get(i).result().evaluate(frame);
        }
        return into;
    }

    private long count(Row state) {
        return counts ? (Long) Objects.requireNonNull(state.get(functions.length)) : 0;
    }

    private Row each(IntFunction<@Nullable Object> state, long count) {
        @Nullable Object[] states = new Object[type.size()];
        for (int i = 0; i < functions.length; i++) {
            states[i] = state.apply(i);
        }
        return row(states, count);
    }

    private Row row(@Nullable Object[] states, long count) {
        if (counts) {
            states[functions.length] = count;
        }
        return Row.of(type, states);
    }
}
