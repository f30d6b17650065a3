package io.fluxstreams.sql.internal.topology;

import io.fluxstreams.GroupedStream;
import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.Topology;
import io.fluxstreams.WindowedTable;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.TimestampExtractor;
import io.fluxstreams.record.Topic;
import io.fluxstreams.sql.format.FormatSpec;
import io.fluxstreams.sql.internal.catalog.Codecs;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.catalog.TimestampColumn;
import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Failures;
import io.fluxstreams.sql.internal.expression.Frame;
import io.fluxstreams.sql.internal.plan.Key;
import io.fluxstreams.sql.internal.plan.Step;
import io.fluxstreams.sql.internal.serde.BinaryRows;
import io.fluxstreams.sql.internal.serde.ViewKeys;
import io.fluxstreams.sql.internal.syntax.Span;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import io.fluxstreams.window.Windowed;
import io.fluxstreams.window.Windows;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.jspecify.annotations.Nullable;

/** Adds plans to a topology. Each query has its own reads and stores, so that none depends on what else is there. */
public final class Translator {
    private final Topology.Builder builder;
    private final Codecs codecs;
    private final Function<Source, KStream<Object, Row>> supplied;
    private Consumer<KTable<Object, Row>> onStored = table -> {};

    /** A query's changes, and the cheapest way to write them. */
    private record Output(Supplier<KStream<Object, Row>> changes, Consumer<Topic<Object, Row>> writer) {}

    /** The function gives the records of a source that has no topic. */
    public Translator(Topology.Builder builder, Codecs codecs, Function<Source, KStream<Object, Row>> supplied) {
        this.builder = builder;
        this.codecs = codecs;
        this.supplied = supplied;
    }

    /** Has each table that is then added under the name of a source handed to the action, as it is stored. */
    public Translator whenStored(Consumer<KTable<Object, Row>> action) {
        onStored = action;
        return this;
    }

    /** Adds a query that writes to the topic of a source. */
    public void write(Step root, Source sink, Failures failures, Span at) {
        Output output = output(root, sink);
        TimestampColumn column = sink.timestamp();
        if (column == null) {
            output.writer.accept(codecs.topic(sink));
            return;
        }
        TimestampExtractor<Object, Row> extractor = codecs.timestamps(sink, column);
        output.changes
                .get()
                .asRecords()
                .flatMapValues((key, record) -> {
                    try {
                        return List.of(
                                record.withTimestamp(extractor.extract(key, record.value(), record.timestamp())));
                    } catch (RuntimeException e) {
                        failures.dropped(at, e, record.origin());
                        return List.<StreamRecord<Object, Row>>of();
                    }
                })
                .mapRecords(stamped -> Objects.requireNonNull(stamped.value()))
                .to(codecs.topic(sink));
    }

    /** Adds a query, and gives its changes. */
    public KStream<Object, Row> changes(Step root) {
        return output(root, null).changes.get();
    }

    /** Stores all columns of a table. */
    public void store(Step.Scan scan) {
        Source table = scan.source();
        onStored.accept(builder.table(scan.store(), codecs.topic(table, table.columns()))
                .viewAs(table.name(), viewKeys(scan.key(), table), (key, row) -> row));
    }

    /** A table is viewed under the name of its sink, if it has one. */
    private Output output(Step root, @Nullable Source sink) {
        if (root instanceof Step.Aggregate aggregate) {
            return aggregate(aggregate, sink);
        }
        if (root.isTable()) {
            KTable<Object, Row> table = table(root).materialize(((Step.Project) root).store());
            if (sink != null) {
                onStored.accept(table.viewAs(sink.name(), viewKeys(root.key(), sink), (key, row) -> row));
            }
            return new Output(table::toStream, table::to);
        }
        KStream<Object, Row> stream = stream(root);
        return new Output(() -> stream, stream::to);
    }

    private KStream<Object, Row> stream(Step step) {
        return streamOf(step).withKeySerde(keys(step.key())).withValueSerde(BinaryRows.serde(step.row()));
    }

    private KStream<Object, Row> streamOf(Step step) {
        if (step instanceof Step.Scan scan) {
            return read(scan);
        } else if (step instanceof Step.Join join) {
            KStream<Object, Row> left = stream(join.left());
            return join.right().isTable()
                    ? new Joins(join).of(left, table(join.right()))
                    : new Joins(join).of(left, stream(join.right()));
        }
        KStream<Object, Row> input = stream(((Step.Unary) step).input());
        StructType type = step.row();
        if (step instanceof Step.Filter filter) {
            return input.filterRecords(
                    record -> record.value() != null && filter.condition().holds(frame(record)));
        } else if (step instanceof Step.Rekey rekey) {
            return rekey(input, rekey);
        } else if (step instanceof Step.CopyKey) {
            return input.mapValues((key, row) -> withKey(key, row, type));
        } else if (step instanceof Step.Explode explode) {
            return input.asRecords()
                    .flatMapValues((key, record) ->
                            record.value() == null ? List.of() : explode(explode.lists(), record, type));
        }
        List<Compiled> columns = ((Step.Project) step).columns();
        return input.asRecords()
                .mapValues((key, record) ->
                        record.value() == null ? null : Row.of(type, Compiled.evaluateAll(columns, frame(record))));
    }

    private KStream<Object, Row> read(Step.Scan scan) {
        Source source = scan.source();
        KStream<Object, Row> records =
                source.topic() == null ? supplied.apply(source) : builder.stream(codecs.topic(source, scan.columns()));
        RowReader reader = new RowReader(scan);
        return reader.needsRecord()
                ? records.asRecords().mapValues((key, record) -> reader.read(record))
                : records.mapValues(reader::read);
    }

    private KTable<Object, Row> table(Step step) {
        return tableOf(step).withValueSerde(BinaryRows.serde(step.row()));
    }

    private KTable<Object, Row> tableOf(Step step) {
        if (step instanceof Step.Scan scan) {
            RowReader reader = new RowReader(scan);
            return reader.needsRecord() || scan.source().topic() == null
                    ? stream(scan).toTable(scan.store())
                    : builder.table(scan.store(), codecs.topic(scan.source(), scan.columns()))
                            .mapValues(reader::read);
        } else if (step instanceof Step.Join join) {
            return new Joins(join).of(table(join.left()), table(join.right()));
        }
        KTable<Object, Row> input = table(((Step.Unary) step).input());
        StructType type = step.row();
        if (step instanceof Step.Filter filter) {
            return input.filter((key, row) -> filter.condition().holds(Frame.ofRow(key, row)));
        } else if (step instanceof Step.Redistribute moved) {
            return input.toStream()
                    .selectKey((key, row) -> key, keys(moved.key()))
                    .toTable(moved.store());
        } else if (step instanceof Step.CopyKey) {
            return input.mapValues((key, row) -> withKey(key, row, type));
        }
        List<Compiled> columns = ((Step.Project) step).columns();
        return input.mapValues((key, row) -> Row.of(type, Compiled.evaluateAll(columns, Frame.ofRow(key, row))));
    }

    @SuppressWarnings("unchecked")
    private Output aggregate(Step.Aggregate step, @Nullable Source sink) {
        AggregateRows rows = new AggregateRows(step);
        Serde<Object> keys = keys(new Key(step.key().type(), null, step.key().writtenAs()));
        Serde<Row> inputs = BinaryRows.serde(rows.inputType());
        if (step.input().isTable()) {
            return finish(
                    table(step.input())
                            .mapValues((key, row) -> rows.input(Frame.ofRow(key, row)))
                            .withValueSerde(inputs)
                            .groupBy((key, input) -> rows.group(input), keys)
                            .aggregate(step.store(), rows.aggregation()),
                    step,
                    rows,
                    sink);
        }
        GroupedStream<Object, Row> grouped =
                group(step, rows).withKeySerde(keys).withValueSerde(inputs).groupByKey();
        if (step.windows() == null) {
            return finish(grouped.aggregate(step.store(), rows.aggregation()), step, rows, sink);
        }
        WindowedTable<Object, Row> stored =
                grouped.windowedBy(step.windows()).aggregate(step.store(), rows.aggregation());
        if (sink != null) {
            stored.viewAs(sink.name(), viewKeys(step.key(), sink), rows::finish);
        }
        // A stored table is written in the order of its keys, but sessions must be deleted before their merger is
        // written.
        WindowedTable<Object, Row> result = rows.isSelfContained()
                ? step.windows().kind() == Windows.Kind.SESSION ? stored.mapValues((key, row) -> row) : stored
                : stored.mapValues(rows::withKey)
                        .filter((key, group) -> rows.passes(key, group))
                        .mapValues(rows::select);
        return new Output(
                () -> (KStream<Object, Row>) (KStream<?, Row>) result.toStream(),
                topic -> result.to((Topic<Windowed<Object>, Row>) (Topic<?, Row>) topic));
    }

    /** The calls' arguments by group. A record in no group gets a null key, so that the DSL drops and counts it. */
    private KStream<Object, Row> group(Step.Aggregate step, AggregateRows rows) {
        KStream<Object, Row> grouped = stream(step.input()).asRecords().map((key, record) -> {
            if (record.value() == null) {
                return new KeyValue<>(null, null);
            }
            Frame frame = frame(record);
            return new KeyValue<>(rows.group(frame), rows.input(frame));
        });
        return step.keepsKey() ? grouped.assumePartitioned() : grouped;
    }

    private Output finish(KTable<Object, Row> stored, Step.Aggregate step, AggregateRows rows, @Nullable Source sink) {
        if (sink != null) {
            onStored.accept(stored.viewAs(sink.name(), viewKeys(step.key(), sink), rows::finish));
        }
        KTable<Object, Row> result = rows.isSelfContained()
                ? stored
                : stored.mapValues(rows::withKey)
                        .filter((key, group) -> rows.passes(key, group))
                        .mapValues(rows::select);
        return new Output(result::toStream, result::to);
    }

    private static KStream<Object, Row> rekey(KStream<Object, Row> input, Step.Rekey step) {
        RowReader reader = step.input() instanceof Step.Scan scan ? new RowReader(scan) : null;
        return input.asRecords().map((old, record) -> {
            @Nullable Object[] values;
            if (record.value() != null) {
                values = Compiled.evaluateAll(step.columns(), frame(record));
            } else {
                values = new Object[step.columns().size()];
                for (int i : step.fromKey()) {
                    values[i] = reader == null
                            ? null
                            : step.columns().get(i).evaluate(Frame.ofRecord(reader.readKey(old), record.origin()));
                }
            }
            return new KeyValue<>(newKey(step.key(), values, old), record.value());
        });
    }

    private static @Nullable Object newKey(Key key, @Nullable Object[] values, @Nullable Object old) {
        if (values.length == 0 || (values.length == 1 && values[0] == null)) {
            return null;
        }
        Row columns = Row.of(key.type(), values);
        if (key.window() == null) {
            return columns;
        }
        return old instanceof Windowed<?> windowed ? new Windowed<>(columns, windowed.window()) : null;
    }

    static Iterable<Row> explode(List<Compiled> calls, StreamRecord<Object, Row> record, StructType type) {
        Row row = Objects.requireNonNull(record.value());
        List<List<?>> lists = new ArrayList<>();
        for (Object list : Compiled.evaluateAll(calls, frame(record))) {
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

    private static Row withKey(@Nullable Object key, Row row, StructType type) {
        Row columns = Codecs.keyRow(key);
        @Nullable Object[] values = Arrays.copyOf(row.toArray(), type.size());
        values[row.size()] = columns == null ? null : columns.get(0);
        return Row.of(type, values);
    }

    private static Frame frame(StreamRecord<Object, Row> record) {
        return Frame.ofRecord(Objects.requireNonNull(record.value()), record.origin());
    }

    @SuppressWarnings("unchecked")
    private Serde<Object> keys(Key key) {
        Serde<Row> columns = rowKeys(key);
        return (Serde<Object>)
                (Serde<?>) (key.window() == null ? columns : key.window().serde(columns));
    }

    private Serde<Row> rowKeys(Key key) {
        if (key.writtenAs() != null) {
            return codecs.rowKeys(key.writtenAs());
        }
        return key.isPlain()
                ? codecs.formats().serde("KAFKA", FormatSpec.ofKey("internal", key.type()))
                : BinaryRows.keySerde(key.type());
    }

    /** Only with Kafka's own serde does the query server know that keys have prefixes. */
    private Serde<?> viewKeys(Key key, Source table) {
        return key.isPlain() && key.type().field(0).type().equals(SqlType.STRING)
                ? Serdes.String()
                : new ViewKeys(table.keyType(), rowKeys(key));
    }
}
