package io.fluxstreams.sql.internal.topology;

import io.fluxstreams.GroupedStream;
import io.fluxstreams.KStream;
import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.join.Grace;
import io.fluxstreams.processor.Processor;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Frame;
import io.fluxstreams.sql.internal.plan.Step;
import io.fluxstreams.sql.internal.serde.BinaryRows;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.StructType;
import io.fluxstreams.window.Window;
import io.fluxstreams.window.Windowed;
import io.fluxstreams.window.Windows;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Translates the steps that make a stream of one other stream. A record without a value gives one without, or none. */
final class StreamSteps {
    /** As for a window without GRACE PERIOD. */
    private static final Duration DEFAULT_GRACE = Duration.ofHours(24);

    private StreamSteps() {}

    static KStream<Object, Row> of(Step.Unary step, KStream<Object, Row> input, KeySerdes keys) {
        StructType type = step.row();
        if (step instanceof Step.Filter filter) {
            return input.filterRecords(
                    record -> record.value() != null && filter.condition().holds(Rows.frame(record)));
        } else if (step instanceof Step.Read read) {
            return new RowReader(read.shape(), read.columns()).read(input);
        } else if (step instanceof Step.Rekey rekey) {
            return rekey(input, rekey);
        } else if (step instanceof Step.CopyKey) {
            return input.mapValues((key, row) -> row == null ? null : Rows.withKey(type, row, key));
        } else if (step instanceof Step.Explode explode) {
            return input.asRecords()
                    .flatMapValues((key, record) ->
                            record.value() == null ? List.of() : explode(explode.lists(), record, type));
        } else if (step instanceof Step.Await await) {
            return input.asRecords()
                    .mapAsync((key, record) -> answered(await.call(), record, type))
                    .mapValues((key, record) -> record.value());
        } else if (step instanceof Step.Restamp restamp) {
            Processor<Object, Row, Object, Row> stamp =
                    (record, context) -> context.forward(record.withTimestamp(context.wallClock()));
            return input.process(restamp.store(), () -> stamp);
        } else if (step instanceof Step.AssignWindows assign) {
            return input.asRecords().flatMapValues((key, record) -> inWindows(assign.windows(), record, type));
        } else if (step instanceof Step.Running running) {
            return running(input, running, keys);
        }
        List<Compiled> columns = ((Step.Project) step).columns();
        return input.asRecords()
                .mapValues((key, record) -> record.value() == null
                        ? null
                        : Row.of(type, Compiled.evaluateAll(columns, Rows.frame(record))));
    }

    /** WHERE and the columns in one evaluation, so that a call which stands in both is made once. */
    static KStream<Object, Row> select(Step.Project project, Step.Filter filter, KStream<Object, Row> input) {
        return input.asRecords().flatMapValues((key, record) -> {
            Frame frame = record.value() == null ? null : Rows.frame(record);
            return (frame != null && filter.condition().holds(frame))
                    ? List.of(Row.of(project.row(), Compiled.evaluateAll(project.columns(), frame)))
                    : List.<Row>of();
        });
    }

    static Iterable<Row> explode(List<Compiled> calls, StreamRecord<Object, Row> record, StructType type) {
        Row row = Objects.requireNonNull(record.value());
        List<List<?>> lists = new ArrayList<>();
        for (Object list : Compiled.evaluateAll(calls, Rows.frame(record))) {
            lists.add(list == null ? List.of() : (List<?>) list);
        }
        int length = lists.stream().mapToInt(List::size).max().orElse(0);
        return () -> IntStream.range(0, length)
                .mapToObj(index -> {
                    @Nullable Object[] values = Arrays.copyOf(row.toArray(), type.size());
                    for (int i = 0; i < lists.size(); i++) {
                        values[row.size() + i] =
                                index < lists.get(i).size() ? lists.get(i).get(index) : null;
                    }
                    return Row.of(type, values);
                })
                .iterator();
    }

    private static KStream<Object, Row> rekey(KStream<Object, Row> input, Step.Rekey step) {
        RowReader reader = step.input() instanceof Step.Scan scan ? new RowReader(scan) : null;
        return input.asRecords().map((old, record) -> {
            @Nullable Object[] values;
            if (record.value() != null) {
                values = Compiled.evaluateAll(step.columns(), Rows.frame(record));
            } else {
                values = new Object[step.columns().size()];
                for (int i : step.fromKey()) {
                    values[i] = reader == null
                            ? null
                            : step.columns().get(i).evaluate(Frame.ofRecord(reader.readKey(old), record.origin()));
                }
            }
            return new KeyValue<>(newKey(step, values, old), record.value());
        });
    }

    private static @Nullable Object newKey(Step.Rekey step, @Nullable Object[] values, @Nullable Object old) {
        StructType type = step.key().type();
        Row columns = (step.whole() || values.length == 1) ? Rows.whole(type, values) : Row.of(type, values);
        if (columns == null || values.length == 0) {
            return null;
        } else if (step.key().window() == null) {
            return columns;
        }
        return old instanceof Windowed<?> windowed ? new Windowed<>(columns, windowed.window()) : null;
    }

    /** An empty answer is null. One that fails goes to the error policy, which may try again. */
    private static Mono<StreamRecord<Object, Row>> answered(
            Compiled call, StreamRecord<Object, Row> record, StructType type) {
        Row row = record.value();
        if (row == null) {
            return Mono.just(record);
        }
        Mono<?> answer = call.evaluate(Rows.frame(record)) instanceof Mono<?> given ? given : Mono.empty();
        return answer.map(value -> Rows.extended(type, row, new Object[] {value}))
                .defaultIfEmpty(Rows.extended(type, row))
                .map(record::withValue);
    }

    private static List<Row> inWindows(Windows windows, StreamRecord<Object, Row> record, StructType type) {
        Row row = record.value();
        if (row == null) {
            return List.of();
        } else if (windows.kind() != Windows.Kind.HOPPING) {
            Window window = windows.windowAt(record.time());
            return List.of(Rows.extended(type, row, window.start(), window.end()));
        }
        long size = windows.size().toMillis();
        long advance = windows.advance().toMillis();
        long first = Math.max(0, Math.floorDiv(record.timestamp() - size, advance) + 1);
        return LongStream.rangeClosed(first, record.timestamp() / advance)
                .map(n -> n * advance)
                .mapToObj(start -> Rows.extended(type, row, start, start + Math.min(size, Long.MAX_VALUE - start)))
                .toList();
    }

    private static KStream<Object, Row> running(KStream<Object, Row> input, Step.Running step, KeySerdes keys) {
        CallStates states = new CallStates(step.calls(), false);
        List<Compiled> arguments = states.arguments();
        StructType argumentType =
                Step.rowOf(arguments.stream().map(Compiled::type).toList());
        StructType results = step.results();
        StructType type = step.row();
        Aggregation<Row, Row, Row> aggregation = Aggregation.<Row, Row>of(
                states::initial,
                (state, row) -> states.add(
                        state, Row.of(argumentType, Compiled.evaluateAll(arguments, Frame.ofRow(null, row)))),
                BinaryRows.serde(states.type()));
        if (!states.dependsOnOrder()) {
            aggregation = aggregation.withCommutativeMerge(states::merge);
        }
        BiFunction<Row, Row, Row> joiner = (row, state) ->
                Rows.extended(type, row, Row.of(results, states.results(null, state, new Object[results.size()], 0)));
        KStream<Object, Row> keyed = input.selectKey(
                (key, row) -> row == null
                        ? null
                        : Rows.key(step.key().type(), Compiled.evaluateAll(step.partition(), Frame.ofRow(key, row))),
                keys.of(step.key()));
        Duration grace = step.grace();
        GroupedStream<Object, Row> grouped =
                (grace == null ? keyed : keyed.inOrder(Grace.of(step.store() + "-wait", grace))).groupByKey();
        Duration trailing = step.trailing();
        return trailing == null
                ? grouped.attach(step.store(), aggregation, joiner)
                : grouped.windowedBy(Windows.sliding(trailing).withGrace(grace == null ? DEFAULT_GRACE : grace))
                        .attach(step.store(), aggregation, joiner);
    }
}
