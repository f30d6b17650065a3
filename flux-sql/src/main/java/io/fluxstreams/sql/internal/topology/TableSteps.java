package io.fluxstreams.sql.internal.topology;

import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.processor.Processor;
import io.fluxstreams.processor.ProcessorContext;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.sql.internal.catalog.Codecs;
import io.fluxstreams.sql.internal.catalog.KeyWindow;
import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Frame;
import io.fluxstreams.sql.internal.plan.Key;
import io.fluxstreams.sql.internal.plan.Step;
import io.fluxstreams.sql.internal.serde.BinaryRows;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import io.fluxstreams.window.Window;
import io.fluxstreams.window.Windowed;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Translates the steps that make a table of other tables without joining, grouping or ranking them. */
final class TableSteps {
    private TableSteps() {}

    static KTable<Object, Row> of(Step.Unary step, KTable<Object, Row> input, KeySerdes keys) {
        StructType type = step.row();
        if (step instanceof Step.Filter filter) {
            return input.filter((key, row) -> filter.condition().holds(Frame.ofRow(key, row)));
        } else if (step instanceof Step.Redistribute moved) {
            return keys.flatMap(input, Map::of, step, moved.store());
        } else if (step instanceof Step.CopyKey) {
            return input.mapValues((key, row) -> Rows.withKey(type, row, key));
        } else if (step instanceof Step.Flatten flatten) {
            return keys.flatMap(input, (key, row) -> Map.of(flatKey(flatten, key), row), step, flatten.store());
        } else if (step instanceof Step.OrElse orElse) {
            return orElse(input, orElse, keys);
        }
        return input.mapValues(rowFunction(step));
    }

    /** What a filter, a projection or the reading of a subquery makes of a row. */
    static BiFunction<Object, Row, @Nullable Row> rowFunction(Step.Unary step) {
        if (step instanceof Step.Filter filter) {
            return (key, row) -> filter.condition().holds(Frame.ofRow(key, row)) ? row : null;
        } else if (step instanceof Step.Read read) {
            return new RowReader(read.shape(), read.columns())::read;
        }
        Step.Project project = (Step.Project) step;
        return (key, row) -> Row.of(project.row(), Compiled.evaluateAll(project.columns(), Frame.ofRow(key, row)));
    }

    /** The table of a windowed aggregation's updates. */
    static KTable<Object, Row> flatten(Step.Flatten step, KStream<Object, Row> updates, KeySerdes keys) {
        return flat(step, updates)
                .withKeySerde(keys.of(step.key()))
                .withValueSerde(BinaryRows.serde(step.row()))
                .toTable(step.store());
    }

    /** A windowed aggregation's updates under the step's keys. */
    static KStream<Object, Row> flat(Step.Unary step, KStream<Object, Row> updates) {
        return updates.map((key, row) -> new KeyValue<>(flatKey(step, key), row));
    }

    /** A key with its window, if it has one, as further columns. */
    private static Object flatKey(Step.Unary step, Object key) {
        KeyWindow windows = step.input().key().window();
        if (windows == null) {
            return key;
        }
        StructType type = step.key().type();
        Window window = ((Windowed<?>) key).window();
        @Nullable
        Object[] values =
                Arrays.copyOf(Objects.requireNonNull(Codecs.keyRow(key)).toArray(), type.size());
        if (windows.size() == null) {
            values[type.size() - 2] = window.start();
            values[type.size() - 1] = window.end();
        } else {
            values[type.size() - 1] = window.start();
        }
        return Row.of(type, values);
    }

    static KTable<Object, Row> union(Step.Union step, List<KTable<Object, Row>> inputs, KeySerdes keys) {
        return IntStream.range(0, inputs.size())
                .mapToObj(i -> {
                    Row branch = Row.of(Step.rowOf(List.of(SqlType.INTEGER)), i + 1);
                    return keys.flatMap(
                            inputs.get(i),
                            (key, row) -> Map.of(
                                    Rows.joined(
                                            step.key().type(),
                                            branch,
                                            step.offsets().get(i),
                                            (Row) key),
                                    row),
                            step,
                            step.store() + "-" + (i + 1));
                })
                .reduce(TableSteps::either)
                .orElseThrow();
    }

    /** The rows of one table, and those of another for the keys that it lacks. */
    static KTable<Object, Row> either(KTable<Object, Row> first, KTable<Object, Row> second) {
        return first.outerJoin(second, (one, other) -> one != null ? one : other);
    }

    /** No record need ever come, so the first task stores the row for no rows as it starts. */
    private static KTable<Object, Row> orElse(KTable<Object, Row> input, Step.OrElse step, KeySerdes keys) {
        Processor<Object, Row, Object, Row> starter = new Processor<>() {
            @Override
            public void init(ProcessorContext<Object, Row> context) {
                if (context.partition() == 0) {
                    context.forward(StreamRecord.of(Row.of(step.key().type(), Key.ALL), step.otherwise(), 0L));
                }
            }

            @Override
            public void process(StreamRecord<Object, Row> record, ProcessorContext<Object, Row> context) {}
        };
        return either(
                input,
                input.toStream()
                        .process(step.store() + "-start", () -> starter)
                        .withKeySerde(keys.of(step.key()))
                        .withValueSerde(BinaryRows.serde(step.row()))
                        .toTable(step.store()));
    }
}
