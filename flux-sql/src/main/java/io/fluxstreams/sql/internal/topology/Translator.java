package io.fluxstreams.sql.internal.topology;

import io.fluxstreams.GroupedStream;
import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.Topology;
import io.fluxstreams.WindowedTable;
import io.fluxstreams.internal.format.SerdeTraits;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.TimestampExtractor;
import io.fluxstreams.record.Topic;
import io.fluxstreams.sql.internal.catalog.Codecs;
import io.fluxstreams.sql.internal.catalog.RowExpiry;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.catalog.TimestampColumn;
import io.fluxstreams.sql.internal.expression.Failures;
import io.fluxstreams.sql.internal.expression.Frame;
import io.fluxstreams.sql.internal.plan.Key;
import io.fluxstreams.sql.internal.plan.QueryPlan;
import io.fluxstreams.sql.internal.plan.Step;
import io.fluxstreams.sql.internal.serde.BinaryRows;
import io.fluxstreams.sql.internal.syntax.Span;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.window.Windowed;
import io.fluxstreams.window.Windows;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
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
    private final KeySerdes keys;
    private final Function<Source, KStream<Object, Row>> supplied;
    private Consumer<KTable<Object, Row>> onStored = table -> {};
    private String definition = "";

    /** A query's changes, and the cheapest way to write them. */
    private record Output(Supplier<KStream<Object, Row>> changes, Consumer<Topic<Object, Row>> writer) {}

    /** The function gives the records of a source that has no topic. */
    public Translator(Topology.Builder builder, Codecs codecs, Function<Source, KStream<Object, Row>> supplied) {
        this.builder = builder;
        this.codecs = codecs;
        this.keys = new KeySerdes(codecs);
        this.supplied = supplied;
    }

    /** Has each table that is then added under the name of a source handed to the action, as it is stored. */
    public Translator whenStored(Consumer<KTable<Object, Row>> action) {
        onStored = action;
        return this;
    }

    /** Adds a query that writes to the topic of a source. */
    public void write(QueryPlan plan, Source sink, Failures failures, Span at) {
        definition = plan.fingerprint() + sink.columns() + sink.keyEncoding() + sink.valueEncoding() + sink.timestamp();
        Output output = output(plan.root(), sink);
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
        keep(builder.table(scan.store(), codecs.topic(table, table.columns())), scan.key(), table, (key, row) -> row);
    }

    /** A table is viewed under the name of its sink, if it has one. */
    private Output output(Step root, @Nullable Source sink) {
        if (root instanceof Step.Aggregate aggregate && aggregate.windows() != null) {
            return windowed(aggregate, aggregate.windows(), sink);
        } else if (!root.isTable()) {
            KStream<Object, Row> stream = stream(root);
            return new Output(() -> stream, stream::to);
        }
        KTable<Object, Row> table = root instanceof Step.Aggregate aggregate
                ? aggregate(aggregate, sink)
                : project((Step.Project) root, sink);
        return new Output(table::toStream, table::to);
    }

    /** OVER stores its rows anyway, so a {@link Choice} among them is not stored again. */
    private KTable<Object, Row> project(Step.Project root, @Nullable Source sink) {
        Choice choice = Choice.endingWith(root);
        if (choice.input() instanceof Step.Over over) {
            Rankings rankings = new Rankings(over, keys, new Rankings.Result(root, root.store(), choice.function()));
            if (over.identity() != Step.Identity.PARTITION) {
                return keep(ranked(over, rankings), root.key(), sink, (key, row) -> row);
            } else if (Rankings.storesOneRow(over)) {
                BiFunction<Object, Row, @Nullable Row> finish =
                        StoredRows.of(root).finish();
                // The filter holds back the deletion of a row that was never there.
                return keep(rankings.lists(stream(over.input())), root.key(), sink, finish)
                        .<Row>mapValues(finish)
                        .filter((key, row) -> true);
            }
        }
        return keep(table(root).materialize(root.store()), root.key(), sink, (key, row) -> row);
    }

    private KTable<Object, Row> ranked(Step.Over over, Rankings rankings) {
        return over.input().isTable() ? rankings.of(table(over.input())) : rankings.of(stream(over.input()));
    }

    /** Makes a stored table that of a name in the catalog, if there is one. Other queries read it from its topic. */
    private KTable<Object, Row> keep(
            KTable<Object, Row> stored,
            Key key,
            @Nullable Source named,
            BiFunction<Object, Row, @Nullable Row> finish) {
        if (named != null) {
            onStored.accept(expiring(stored.writingFills(definition), named.expiry())
                    .viewAs(named.name(), keys.ofView(key, named), finish));
        }
        return stored;
    }

    private static KTable<Object, Row> expiring(KTable<Object, Row> stored, @Nullable RowExpiry expiry) {
        return expiry == null ? stored : stored.expireAfter(expiry.after(), expiry.domain());
    }

    private KStream<Object, Row> stream(Step step) {
        return streamOf(step).withKeySerde(keys.of(step.key())).withValueSerde(BinaryRows.serde(step.row()));
    }

    /** A stream whose rows may cross a repartition. The name of that need not change with the columns that they have. */
    private KStream<Object, Row> carried(Step step) {
        return stream(step).withValueSerde(SerdeTraits.withLayout(BinaryRows.serde(step.row()), ColumnDigest.of(step)));
    }

    private KStream<Object, Row> streamOf(Step step) {
        if (step instanceof Step.Scan scan) {
            Source source = scan.source();
            return new RowReader(scan)
                    .read(
                            source.topic() == null
                                    ? supplied.apply(source)
                                    : builder.stream(codecs.topic(source, scan.columns()))
                                            .bundled());
        } else if (step instanceof Step.Join join) {
            KStream<Object, Row> left = carried(join.left());
            Joins joins = new Joins(join, keys);
            return join.right().isTable() ? joins.of(left, table(join.right())) : joins.of(left, carried(join.right()));
        } else if (step instanceof Step.Union union) {
            return IntStream.range(0, union.inputs().size())
                    .mapToObj(i -> branch(union.inputs().get(i), union.store() + "-" + i))
                    .reduce(KStream::merge)
                    .orElseThrow();
        } else if (step instanceof Step.Finals finals) {
            return TableSteps.flat(finals, changes(finals.input()));
        } else if (step instanceof Step.Project project && project.input() instanceof Step.Filter filter) {
            return StreamSteps.select(project, filter, stream(filter.input()));
        }
        Step.Unary unary = (Step.Unary) step;
        return StreamSteps.of(unary, stream(unary.input()), keys);
    }

    /** A branch that reads a table is bound to its partition count, which the other branches need not have. */
    @SuppressWarnings("unchecked")
    private KStream<Object, Row> branch(Step step, String name) {
        return readsTable(step)
                ? carried(step)
                        .<Object>selectKey(
                                (key, row) -> Objects.hashCode(key), (Serde<Object>) (Serde<?>) Serdes.Integer())
                        .repartition(name)
                : stream(step);
    }

    private static boolean readsTable(Step step) {
        return step.isTable() || step.inputs().stream().anyMatch(Translator::readsTable);
    }

    private KTable<Object, Row> table(Step step) {
        return tableOf(step).withValueSerde(BinaryRows.serde(step.row()));
    }

    private KTable<Object, Row> tableOf(Step step) {
        if (step instanceof Step.Scan scan) {
            return read(scan);
        } else if (step instanceof Step.Join join) {
            return new Joins(join, keys).of(table(join.left()), table(join.right()));
        } else if (step instanceof Step.Union union) {
            return TableSteps.union(
                    union, union.inputs().stream().map(this::table).toList(), keys);
        } else if (step instanceof Step.Aggregate aggregate) {
            return aggregate(aggregate, null);
        } else if (step instanceof Step.Over over) {
            return ranked(
                    over,
                    new Rankings(over, keys, new Rankings.Result(over, over.store() + "-rows", (key, row) -> row)));
        } else if (step instanceof Step.Flatten flatten
                && flatten.input() instanceof Step.Aggregate aggregate
                && aggregate.windows() != null) {
            return TableSteps.flatten(flatten, changes(aggregate), keys);
        }
        Step.Unary unary = (Step.Unary) step;
        return TableSteps.of(unary, table(unary.input()), keys);
    }

    private KTable<Object, Row> read(Step.Scan scan) {
        RowReader reader = new RowReader(scan);
        Source source = scan.source();
        boolean isRead = reader.needsRecord() || source.topic() == null;
        KTable<Object, Row> stored = isRead
                ? stream(scan).toTable(scan.store()).fromStart()
                : builder.table(scan.store(), codecs.topic(source, scan.columns()));
        RowExpiry expiry = source.expiry();
        stored = expiring(stored, (expiry != null && expiry.declared()) ? expiry : null);
        Duration history = scan.history();
        stored = history == null ? stored : stored.versioned(history);
        return isRead ? stored : stored.mapValues(reader::read);
    }

    private KTable<Object, Row> aggregate(Step.Aggregate step, @Nullable Source sink) {
        AggregateRows rows = new AggregateRows(step);
        KTable<Object, Row> stored = step.input().isTable()
                ? table(step.input())
                        .mapValues((key, row) -> rows.input(Frame.ofRow(key, row)))
                        .withValueSerde(BinaryRows.serde(rows.inputType()))
                        .groupBy((key, input) -> rows.group(input), keys.of(step.key()))
                        .aggregate(step.store(), rows.aggregation())
                : group(step, rows).aggregate(step.store(), rows.aggregation());
        keep(stored, step.key(), sink, rows::finish);
        return rows.isSelfContained()
                ? stored
                : stored.<Row>mapValues(rows::withKey)
                        .filter((key, group) -> rows.passes(key, group))
                        .mapValues(rows::select);
    }

    @SuppressWarnings("unchecked")
    private Output windowed(Step.Aggregate step, Windows windows, @Nullable Source sink) {
        AggregateRows rows = new AggregateRows(step);
        WindowedTable<Object, Row> stored =
                group(step, rows).windowedBy(windows).aggregate(step.store(), rows.aggregation());
        if (sink != null) {
            stored.writingFills(definition).viewAs(sink.name(), keys.ofView(step.key(), sink), rows::finish);
        }
        // A stored table is written in the order of its keys, but sessions must be deleted before their merger is
        // written.
        WindowedTable<Object, Row> result = rows.isSelfContained()
                ? windows.kind() == Windows.Kind.SESSION ? stored.mapValues((key, row) -> row) : stored
                : stored.<Row>mapValues(rows::withKey)
                        .filter((key, group) -> rows.passes(key, group))
                        .mapValues(rows::select);
        return new Output(
                () -> (KStream<Object, Row>) (KStream<?, Row>) result.toStream(),
                topic -> result.to((Topic<Windowed<Object>, Row>) (Topic<?, Row>) topic));
    }

    /** The calls' arguments by group. A record in no group gets a null key, so that the DSL drops and counts it. */
    private GroupedStream<Object, Row> group(Step.Aggregate step, AggregateRows rows) {
        KStream<Object, Row> grouped = stream(step.input()).asRecords().map((key, record) -> {
            if (record.value() == null) {
                return new KeyValue<>(null, null);
            }
            Frame frame = Rows.frame(record);
            return new KeyValue<>(rows.group(frame), rows.input(frame));
        });
        return (step.keepsKey() ? grouped.assumePartitioned() : grouped)
                .withKeySerde(keys.of(step.key().in(null)))
                .withValueSerde(BinaryRows.serde(rows.inputType()))
                .groupByKey();
    }
}
