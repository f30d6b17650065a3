package io.fluxstreams.sql.internal.topology;

import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.sql.internal.catalog.Codecs;
import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Evaluator;
import io.fluxstreams.sql.internal.expression.Frame;
import io.fluxstreams.sql.internal.function.BoundAggregate;
import io.fluxstreams.sql.internal.plan.Step;
import io.fluxstreams.sql.internal.serde.BinaryRows;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import io.fluxstreams.window.Windowed;
import io.fluxstreams.window.Windows;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rows of an aggregation: what goes in, what is stored, and what comes out. */
final class AggregateRows {
    private final Step.Aggregate step;
    private final BoundAggregate[] functions;
    private final List<Compiled> arguments;

    /** Where each call's arguments start in an input row, and where the last end. */
    private final int[] starts;

    private final StructType inputType;
    private final StructType stateType;
    private final StructType groupType;
    private final int firstResult;
    private final boolean selfContained;

    AggregateRows(Step.Aggregate step) {
        this.step = step;
        this.functions = step.calls().stream().map(Step.Call::function).toArray(BoundAggregate[]::new);
        // A table's row must bring its group along, since that is chosen after the row is made.
        this.arguments = Stream.concat(
                        step.calls().stream().flatMap(call -> call.arguments().stream()),
                        step.input().isTable() ? step.groups().stream() : Stream.empty())
                .toList();
        this.starts = new int[functions.length + 1];
        for (int i = 0; i < functions.length; i++) {
            starts[i + 1] = starts[i] + step.calls().get(i).arguments().size();
        }
        this.inputType = Step.rowOf(arguments.stream().map(Compiled::type).toList());
        this.stateType =
                Step.rowOf(Stream.of(functions).map(BoundAggregate::stateType).toList());
        StructType keyed = Step.extended(
                step.key().type(), step.windows() == null ? Stream.empty() : Stream.of(SqlType.BIGINT, SqlType.BIGINT));
        this.firstResult = keyed.size();
        this.groupType = Step.extended(keyed, Stream.of(functions).map(BoundAggregate::type));
        // A column that is computed may fail, and is then reported with its key.
        this.selfContained = !step.readsKey()
                && step.having() == null
                && step.columns().stream()
                        .map(Compiled::evaluator)
                        .allMatch(column -> column instanceof Evaluator.Column || column instanceof Evaluator.Constant);
    }

    StructType inputType() {
        return inputType;
    }

    /** The type of the stored table's values. */
    StructType storedType() {
        return selfContained ? step.row() : stateType;
    }

    /** The arguments of all the calls. */
    Row input(Frame frame) {
        return Row.of(inputType, Compiled.evaluateAll(arguments, frame));
    }

    /** The group of a stream's row, or null if any part of it is null. */
    @Nullable
    Row group(Frame frame) {
        return complete(Compiled.evaluateAll(step.groups(), frame));
    }

    /** The group of a table's row, from its {@link #input}. */
    @Nullable
    Row group(Row input) {
        return complete(slice(input, starts[functions.length], input.size()));
    }

    /** Whether the stored table's values are already the query's, so that nothing need follow it. */
    boolean isSelfContained() {
        return selfContained;
    }

    Aggregation<Row, Row, Row> aggregation() {
        Aggregation<Row, Row, Row> aggregation = Aggregation.<Row, Row>of(
                        this::initial, (state, input) -> apply(state, input, true), BinaryRows.serde(stateType))
                .withSubtract((state, input) -> apply(state, input, false));
        if (Stream.of(functions).noneMatch(BoundAggregate::dependsOnOrder)) {
            aggregation = aggregation.withCommutativeMerge(this::merge);
        } else if (step.windows() != null && step.windows().kind() == Windows.Kind.SESSION) {
            aggregation = aggregation.withMerge(this::merge);
        }
        return aggregation.andThen(state ->
                selfContained ? select(null, Row.of(groupType, results(null, state))) : state);
    }

    /** The key's columns and the calls' results, for a stored state. */
    Row withKey(Object key, Row state) {
        @Nullable Object[] values = results(key, state);
        Row columns = Objects.requireNonNull(Codecs.keyRow(key));
        for (int i = 0; i < columns.size(); i++) {
            values[i] = columns.get(i);
        }
        if (key instanceof Windowed<?> windowed) {
            values[columns.size()] = windowed.window().start();
            values[columns.size() + 1] = windowed.window().end();
        }
        return Row.of(groupType, values);
    }

    boolean passes(Object key, Row group) {
        Compiled having = step.having();
        return having == null || having.holds(Frame.ofRow(key, group));
    }

    Row select(@Nullable Object key, Row group) {
        return Row.of(step.row(), Compiled.evaluateAll(step.columns(), Frame.ofRow(key, group)));
    }

    /** The query's values for a stored row, or null if HAVING leaves it out. */
    @Nullable
    Row finish(Object key, Row stored) {
        if (isSelfContained()) {
            return stored;
        }
        Row group = withKey(key, stored);
        return passes(key, group) ? select(key, group) : null;
    }

    private @Nullable Row complete(@Nullable Object[] values) {
        for (Object value : values) {
            if (value == null) {
                return null;
            }
        }
        return Row.of(step.key().type(), values);
    }

    private Row initial() {
        @Nullable Object[] states = new Object[functions.length];
        for (int i = 0; i < states.length; i++) {
            states[i] = functions[i].initial();
        }
        return Row.of(stateType, states);
    }

    private Row apply(Row state, Row input, boolean adding) {
        @Nullable Object[] states = new Object[functions.length];
        for (int i = 0; i < states.length; i++) {
            @Nullable Object[] given = slice(input, starts[i], starts[i + 1]);
            states[i] = adding ? functions[i].add(state.get(i), given) : functions[i].subtract(state.get(i), given);
        }
        return Row.of(stateType, states);
    }

    private Row merge(Row first, Row second) {
        @Nullable Object[] states = new Object[functions.length];
        for (int i = 0; i < states.length; i++) {
            states[i] = functions[i].merge(first.get(i), second.get(i));
        }
        return Row.of(stateType, states);
    }

    private @Nullable Object[] results(@Nullable Object key, Row state) {
        Frame frame = Frame.ofRow(key, state);
        @Nullable Object[] values = new Object[groupType.size()];
        for (int i = 0; i < functions.length; i++) {
            values[firstResult + i] = step.calls().get(i).result().evaluate(frame);
        }
        return values;
    }

    private static @Nullable Object[] slice(Row row, int from, int to) {
        @Nullable Object[] values = new Object[to - from];
        for (int i = from; i < to; i++) {
            values[i - from] = row.get(i);
        }
        return values;
    }
}
