package io.fluxstreams.sql.internal.topology;

import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.sql.internal.catalog.Codecs;
import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Evaluator;
import io.fluxstreams.sql.internal.expression.Frame;
import io.fluxstreams.sql.internal.plan.Step;
import io.fluxstreams.sql.internal.serde.BinaryRows;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import io.fluxstreams.table.SortOrder;
import io.fluxstreams.window.Windowed;
import io.fluxstreams.window.Windows;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The rows of an aggregation: what goes in, what is stored, and what comes out. */
final class AggregateRows {
    private final Step.Aggregate step;
    private final CallStates states;
    private final List<Compiled> arguments;
    private final StructType inputType;
    private final StructType groupType;
    private final int firstResult;
    private final boolean selfContained;

    AggregateRows(Step.Aggregate step) {
        this.step = step;
        boolean empties = step.standard() && step.input().isTable();
        this.states = new CallStates(step.calls(), empties);
        // A table's row must bring its group along, since that is chosen after the row is made.
        this.arguments = Stream.concat(
                        states.arguments().stream(), step.input().isTable() ? step.groups().stream() : Stream.empty())
                .toList();
        this.inputType = Step.rowOf(arguments.stream().map(Compiled::type).toList());
        StructType keyed = Step.extended(
                step.key().type(), step.windows() == null ? Stream.empty() : Stream.of(SqlType.BIGINT, SqlType.BIGINT));
        this.firstResult = keyed.size();
        this.groupType = Step.extended(
                keyed, step.calls().stream().map(call -> call.function().type()));
        // A column that is computed may fail, and is then reported with its key. With an index, an emptied group stays
        // stored.
        this.selfContained = !step.readsKey()
                && step.having() == null
                && !(empties && step.calls().stream().anyMatch(call -> call.indexed() != null))
                && step.columns().stream()
                        .map(Compiled::evaluator)
                        .allMatch(column -> column instanceof Evaluator.Column || column instanceof Evaluator.Constant);
    }

    StructType inputType() {
        return inputType;
    }

    /** The type of the stored table's values. */
    StructType storedType() {
        return selfContained ? step.row() : states.type();
    }

    /** The arguments of all the calls. */
    Row input(Frame frame) {
        return Row.of(inputType, Compiled.evaluateAll(arguments, frame));
    }

    /** The group of a stream's row, or null if it has none. */
    @Nullable
    Row group(Frame frame) {
        return group(Compiled.evaluateAll(step.groups(), frame));
    }

    /** The group of a table's row, from its {@link #input}. */
    @Nullable
    Row group(Row input) {
        return group(Rows.slice(input, states.start(step.calls().size()), input.size()));
    }

    /** Whether the stored table's values are already the query's, so that nothing need follow it. */
    boolean isSelfContained() {
        return selfContained;
    }

    Aggregation<Row, ?, Row> aggregation() {
        boolean mergesInOrder = states.dependsOnOrder()
                && step.windows() != null
                && step.windows().kind() == Windows.Kind.SESSION;
        Aggregation<Row, Row, Row> folded = Aggregation.<Row, Row>of(
                        states::initial,
                        mergesInOrder ? states.numbered() : states::add,
                        BinaryRows.serde(states.type()))
                .withSubtract(states::subtract);
        if (!states.dependsOnOrder()) {
            folded = folded.withCommutativeMerge(states::merge);
        } else if (mergesInOrder) {
            folded = folded.withMerge(states::merge);
        }
        Aggregation<Row, ?, Row> all = folded;
        for (int i = 0; i < step.calls().size(); i++) {
            Step.Indexed indexed = step.calls().get(i).indexed();
            all = indexed == null ? all : withIndex(all, i, indexed);
        }
        return all.andThen(state -> selfContained ? select(null, Row.of(groupType, results(null, state))) : state);
    }

    /** The key's columns and the calls' results, for a stored state. Null for a group that has lost its rows. */
    @Nullable
    Row withKey(Object key, Row state) {
        if (states.isEmptied(state)) {
            return null;
        }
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

    /** The query's values for a stored row, or null if it has no such row. */
    @Nullable
    Row finish(Object key, Row stored) {
        if (isSelfContained()) {
            return stored;
        }
        Row group = withKey(key, stored);
        return (group != null && passes(key, group)) ? select(key, group) : null;
    }

    /** Puts what an index of a call's argument gives in the place of that call's state. */
    private Aggregation<Row, ?, Row> withIndex(Aggregation<Row, ?, Row> others, int call, Step.Indexed indexed) {
        int position = states.start(call);
        Function<Row, @Nullable Object> value = input -> input.get(position);
        SortOrder<Object> order = SortOrders.ofValues(inputType.field(position).type());
        Aggregation<Row, ?, ?> index = switch (indexed) {
            case MIN -> Aggregations.minOf(value, order);
            case MAX -> Aggregations.maxOf(value, order);
            case DISTINCT -> Aggregations.countingDistinct(value, order);
        };
        return Aggregations.combining(others, index, (state, result) -> {
            @Nullable Object[] values = (state == null ? states.initial() : state).toArray();
            values[call] = result;
            return Row.of(states.type(), values);
        });
    }

    private @Nullable Row group(@Nullable Object[] values) {
        return step.standard()
                ? Rows.key(step.key().type(), values)
                : Rows.whole(step.key().type(), values);
    }

    private @Nullable Object[] results(@Nullable Object key, Row state) {
        return states.results(key, state, new Object[groupType.size()], firstResult);
    }
}
