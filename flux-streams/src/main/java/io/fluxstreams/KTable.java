package io.fluxstreams;

import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.internal.aggregation.Aggregator;
import io.fluxstreams.internal.format.CompositeSerdes;
import io.fluxstreams.internal.lineage.FillTargets;
import io.fluxstreams.internal.operator.join.JoinKind;
import io.fluxstreams.internal.operator.table.DerivedTable;
import io.fluxstreams.internal.operator.table.Regrouper;
import io.fluxstreams.internal.operator.table.RowChange;
import io.fluxstreams.internal.operator.table.StoredTable;
import io.fluxstreams.internal.operator.table.TableLookup;
import io.fluxstreams.internal.operator.table.TableSink;
import io.fluxstreams.internal.operator.table.TableWriter;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Graph;
import io.fluxstreams.internal.plan.Migration;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.plan.TableRows;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.internal.store.ViewSpec;
import io.fluxstreams.join.JoinOn;
import io.fluxstreams.processor.ReadableTable;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.table.Change;
import io.fluxstreams.table.JoinedKey;
import io.fluxstreams.table.SortOrder;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.BiPredicate;
import java.util.function.Function;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.jspecify.annotations.Nullable;

/**
 * A table: the current value of each key, and the stream of its changes.
 *
 * <p>A table that was given a name is <em>stored</em>: it has a changelog and can be {@linkplain FluxStreams#view(Viewable)
 * viewed}. One that is derived from another is computed as needed, until {@link #materialize} stores it; its function
 * is also applied to old values and on lookups, so it must give equal results for equal arguments.
 *
 * <p>{@link #inMemory}, {@link #expireAfter}, {@link #versioned}, {@link #fromStart}, {@link #writingFills}, {@link #revision} and {@link
 * #migrate} configure the store, and {@link #named} and {@link
 * #onError} the operator, and so change this table for all who use it. Every other method leaves it as it is.
 *
 * @param <K> the type of the keys
 * @param <V> the type of the values
 */
public final class KTable<K, V> implements Viewable<K, V>, ReadableTable<K, V> {
    final Topology.Builder builder;

    /** Forwards records whose values are {@code RowChange<V>}. */
    final Node node;

    final Serde<K> keySerde;
    final @Nullable Serde<V> valueSerde;

    /** A {@link StoredTable} if the table is stored. */
    final TableLookup.Factory<K, V> lookup;

    KTable(
            Topology.Builder builder,
            Node node,
            Serde<K> keySerde,
            @Nullable Serde<V> valueSerde,
            TableLookup.Factory<K, V> lookup) {
        this.builder = builder;
        this.node = node;
        this.keySerde = keySerde;
        this.valueSerde = valueSerde;
        this.lookup = lookup;
        node.givesTable(lookup::insertions);
    }

    /** This table, with a serde for its values. */
    public KTable<K, V> withValueSerde(Serde<V> serde) {
        Objects.requireNonNull(serde, "serde");
        return new KTable<>(builder, node, keySerde, serde, lookup);
    }

    /** As {@link KStream#named}. The table's store and its view keep their name. */
    public KTable<K, V> named(String name) {
        builder.graph.label(node, name);
        return this;
    }

    /** As {@link KStream#onError}. It also covers the reading of a table's topic, and an aggregation's repartition. */
    public KTable<K, V> onError(ErrorPolicy policy) {
        builder.graph.setPolicy(node, policy);
        return this;
    }

    /** Keeps this stored table on the heap, outside any memory budget, and so restores it at every start. */
    public KTable<K, V> inMemory() {
        stored("inMemory").ifPresent(table -> table.spec().store().keepInMemory());
        return this;
    }

    /**
     * Deletes each row of this stored table when it has not been updated for a while. The deletions are changes like
     * any other, stamped with the time of expiry. Rows that were added while the table had no time-to-live get one with
     * their next update.
     */
    public KTable<K, V> expireAfter(Duration ttl, TimeDomain domain) {
        stored("expireAfter").ifPresent(table -> {
            String name = table.spec().name();
            if (table.expiry() != null) {
                builder.graph.addError("Table '" + name + "' is given two times-to-live.");
            } else if (!table.mayExpire()) {
                builder.graph.addError("Table '" + name + "' is kept from the ordered rows of another, so its rows"
                        + " cannot expire. Call expireAfter on that table.");
            } else {
                table.setExpiry(ExpiryNodes.expiry(builder.graph, node, name, ttl, domain));
            }
        });
        return this;
    }

    /**
     * Keeps this stored table's earlier rows for a period of stream time, so that streams join it, and what
     * {@code filter} and {@code mapValues} make of it, as of each record's timestamp.
     *
     * <p>The current row is then the one with the greatest timestamp. An older update corrects the history and is no
     * change of the table; one that is older than the history is dropped and counted as late.
     */
    public KTable<K, V> versioned(Duration history) {
        stored("versioned").ifPresent(table -> TableJoins.keepHistory(builder.graph, node, table, history));
        return this;
    }

    /**
     * Makes this stored table, when it is added to a stream that the application has been reading, take in the records
     * that the topic still holds. Otherwise it starts from now. It is refused at the start unless only filters and maps
     * lie between the topic and the table. Tables of topics and of other tables are filled without this.
     */
    public KTable<K, V> fromStart() {
        stored("fromStart").ifPresent(table -> node.fillFromStart(false));
        return this;
    }

    /**
     * As {@link #fromStart}, but {@code peek} and asynchronous calls may lie on the way too. <b>Each is made again for
     * every record that the topic still holds</b>, and later for any that the table has missed, as after a rollback.
     */
    public KTable<K, V> fromStartRepeatingCalls() {
        stored("fromStartRepeatingCalls").ifPresent(table -> node.fillFromStart(true));
        return this;
    }

    /**
     * Makes a fill of this stored table write its rows to the topics that it reaches through filters and maps alone.
     * Otherwise those get only the changes after the fill. Use it where a topic must hold the whole table. Its readers see
     * the rows again whenever the table is filled, and an aggregate as it grows. They first get a deletion of each row
     * that the fill replaces.
     *
     * <p>A start is refused if such a topic was last written by another table with this option, whose rows would stay in
     * it. So is one that moves a table to another topic. To go on all the same, list the table in {@code table.accept.gap}.
     */
    public KTable<K, V> writingFills() {
        stored("writingFills").ifPresent(table -> node.writeFills(deletions()));
        return this;
    }

    /**
     * As {@link #writingFills()}, with a text that stands for the functions and serdes between the input and those topics.
     * When a deployment changes the text, the table keeps its rows and writes each of them again, and a
     * subscriber that resumes gets a new snapshot. After a reset it no longer knows its earlier rows, so a start with
     * another text is then refused like that of another table.
     */
    public KTable<K, V> writingFills(String definition) {
        node.defineOutput(Objects.requireNonNull(definition, "definition"));
        return writingFills();
    }

    /** As a restatement, a deletion passes a filter that would now have kept the row back. */
    static <K> TableRows<K> deletions() {
        return context -> key -> StreamRecord.of(key, new RowChange<>(null, null, true), 0);
    }

    /**
     * Numbers this stored table's definition, which is 0 otherwise. When the number changes, the table is emptied and
     * filled again, as are the tables that derive from it. Raise it with a change of a function or a serde.
     *
     * <p>A table that is made from a stream cannot be filled again. It changes its number only by {@link #migrate}.
     */
    public KTable<K, V> revision(int revision) {
        return revise("revision", revision, null);
    }

    /**
     * As {@link #revision}, for a stored table that is made from a stream: each row of the previous revision is
     * converted once, and no input is read again. An earlier revision cannot run afterwards, so stop all its instances
     * first.
     *
     * @param previous reads the values that the previous revision stored
     * @param function gives what is stored now, which for an aggregation is its accumulator. Null deletes the row
     */
    public <T> KTable<K, V> migrate(
            int revision, Serde<T> previous, Function<? super T, ? extends @Nullable Object> function) {
        Objects.requireNonNull(previous, "previous");
        Objects.requireNonNull(function, "function");
        return revise("migrate", revision, new Migration<>(previous, function));
    }

    /**
     * Shows this stored table under another name to the query server and to {@link FluxStreams#view(String)}, with other
     * values. Nothing more is stored. Operators and indexes still see the table as it is, under its own name.
     *
     * @param keys reads and writes the same bytes as the table's key serde, perhaps as another class
     * @param values is applied at each read. Null leaves the row out
     */
    public KTable<K, V> viewAs(
            String name, Serde<?> keys, BiFunction<? super K, ? super V, ? extends @Nullable Object> values) {
        Objects.requireNonNull(name, "name");
        Objects.requireNonNull(keys, "keys");
        Objects.requireNonNull(values, "values");
        stored("viewAs").ifPresent(table -> builder.graph.show(new ViewSpec(name, table.spec(), keys, values)));
        return this;
    }

    /** The rows that meet a condition. A row that ceases to is deleted; one that never did gives no change. */
    public KTable<K, V> filter(BiPredicate<? super K, ? super V> condition) {
        Objects.requireNonNull(condition, "condition");
        return derive(
                "filter",
                new DerivedTable<K, V, V>((key, value) -> condition.test(key, value) ? value : null, false),
                valueSerde);
    }

    /** The rows that do not meet a condition. */
    public KTable<K, V> filterNot(BiPredicate<? super K, ? super V> condition) {
        return filter(condition.negate());
    }

    /** Gives each row a new value; null leaves the row out. The function never sees a deletion. */
    public <R> KTable<K, R> mapValues(BiFunction<? super K, ? super V, ? extends @Nullable R> mapper) {
        Objects.requireNonNull(mapper, "mapper");
        return derive("mapValues", new DerivedTable<K, V, R>(mapper, true), null);
    }

    /**
     * This table with at most one update per key and interval. A key's first change starts its interval, and its latest
     * value is passed on when that ends. Waiting changes are kept in a store.
     */
    public KTable<K, V> rateLimit(String name, Duration interval, TimeDomain domain) {
        return ExpiryNodes.rateLimit(this, name, interval, domain);
    }

    /** This table in a store of its own. */
    public KTable<K, V> materialize(String name) {
        return latest(
                builder,
                name,
                updates("materialize"),
                keySerde,
                builder.graph.require(valueSerde, "value", "materialize '" + name + "'"));
    }

    /**
     * The rows whose key is in both tables, joined; a null result is no row. The tables need equal partition counts.
     * The result is derived, and a change has the greater timestamp of its pair.
     */
    public <T, R> KTable<K, R> join(
            KTable<K, T> other, BiFunction<? super V, ? super T, ? extends @Nullable R> joiner) {
        return TableJoins.byKey(JoinKind.INNER, this, other, joiner);
    }

    /**
     * Joins each row to the row of another table, or of this one, that it refers to. A row is left out if its foreign key
     * is null or unknown, or the result is null. The partition counts may differ. The result is stored under the name.
     *
     * @param foreignKey is applied to a row more than once, and must give equal results
     * @param serde for the results
     */
    public <F, T, R> KTable<K, R> join(
            String name,
            KTable<F, T> other,
            BiFunction<? super K, ? super V, ? extends @Nullable F> foreignKey,
            BiFunction<? super V, ? super T, ? extends @Nullable R> joiner,
            Serde<R> serde) {
        return TableJoins.byForeignKey(JoinKind.INNER, name, this, other, foreignKey, joiner, serde);
    }

    /** As {@link #join(KTable, BiFunction)}, but a row that only this table has is joined to null. */
    public <T, R> KTable<K, R> leftJoin(
            KTable<K, T> other, BiFunction<? super V, ? super @Nullable T, ? extends @Nullable R> joiner) {
        return TableJoins.byKey(JoinKind.LEFT, this, other, joiner);
    }

    /**
     * As {@link #join(String, KTable, BiFunction, BiFunction, Serde)}, but a row whose foreign key is null or unknown is
     * joined to null.
     */
    public <F, T, R> KTable<K, R> leftJoin(
            String name,
            KTable<F, T> other,
            BiFunction<? super K, ? super V, ? extends @Nullable F> foreignKey,
            BiFunction<? super V, ? super @Nullable T, ? extends @Nullable R> joiner,
            Serde<R> serde) {
        return TableJoins.byForeignKey(JoinKind.LEFT, name, this, other, foreignKey, joiner, serde);
    }

    /** As {@link #join(KTable, BiFunction)}, but a row that only one of the tables has is joined to null. */
    public <T, R> KTable<K, R> outerJoin(
            KTable<K, T> other, BiFunction<? super @Nullable V, ? super @Nullable T, ? extends @Nullable R> joiner) {
        return TableJoins.byKey(JoinKind.OUTER, this, other, joiner);
    }

    /**
     * Joins each row to every row of another table, or of this one, that has the same join key. The result has a row for
     * each such pair unless the joiner gives null, and is stored under the name. The partition counts may differ.
     *
     * @param serde for the results
     */
    public <K2, T, R> KTable<JoinedKey<K, K2>, R> joinMany(
            String name,
            KTable<K2, T> other,
            JoinOn<K, V, K2, T> on,
            BiFunction<? super V, ? super T, ? extends @Nullable R> joiner,
            Serde<R> serde) {
        return OrderedTables.join(JoinKind.INNER, name, this, other, on, joiner, serde);
    }

    /** As {@link #joinMany}, but a row of this table that matches none is joined to null. */
    public <K2, T, R> KTable<JoinedKey<K, K2>, R> leftJoinMany(
            String name,
            KTable<K2, T> other,
            JoinOn<K, V, K2, T> on,
            BiFunction<? super V, ? super @Nullable T, ? extends @Nullable R> joiner,
            Serde<R> serde) {
        return OrderedTables.join(JoinKind.LEFT, name, this, other, on, joiner, serde);
    }

    /** As {@link #joinMany}, but a row of either table that matches none is joined to null. */
    public <K2, T, R> KTable<JoinedKey<K, K2>, R> outerJoinMany(
            String name,
            KTable<K2, T> other,
            JoinOn<K, V, K2, T> on,
            BiFunction<? super @Nullable V, ? super @Nullable T, ? extends @Nullable R> joiner,
            Serde<R> serde) {
        return OrderedTables.join(JoinKind.OUTER, name, this, other, on, joiner, serde);
    }

    /**
     * The {@code n} rows with the greatest scores, greatest first, as one row under the key {@code "all"}. When one of them
     * falls or is deleted, the next takes its place. Equal scores are in the order of the serialized keys, and a row whose
     * score is null is left out. One task ranks all the rows.
     *
     * @param n from 1 to 10,000. That many rows must fit into one record
     * @param score is also applied to old values, and must give equal results
     */
    public <S> KTable<String, List<KeyValue<K, V>>> top(
            String name, int n, BiFunction<? super K, ? super V, ? extends @Nullable S> score, SortOrder<S> order) {
        return topPerGroup(name, n, (key, value) -> "all", Serdes.String(), score, order);
    }

    /** As {@link #top}, with a row for each group that has any. Rows whose group is null are left out. */
    public <G, S> KTable<G, List<KeyValue<K, V>>> topPerGroup(
            String name,
            int n,
            BiFunction<? super K, ? super V, ? extends @Nullable G> group,
            Serde<G> serde,
            BiFunction<? super K, ? super V, ? extends @Nullable S> score,
            SortOrder<S> order) {
        return OrderedTables.top(this, name, n, false, group, serde, score, order);
    }

    /**
     * As {@link #topPerGroup}, followed by all further rows whose score equals that of row {@code n}. They too must fit
     * into the one record.
     */
    public <G, S> KTable<G, List<KeyValue<K, V>>> topPerGroupWithTies(
            String name,
            int n,
            BiFunction<? super K, ? super V, ? extends @Nullable G> group,
            Serde<G> serde,
            BiFunction<? super K, ? super V, ? extends @Nullable S> score,
            SortOrder<S> order) {
        return OrderedTables.top(this, name, n, true, group, serde, score, order);
    }

    /**
     * A secondary index of this stored table, in which a view finds rows by what a function gives for them. A row for
     * which that is null is left out.
     *
     * @param function is also applied to old values, and must give equal results
     * @throws IllegalArgumentException if the table is derived
     */
    public <I> TableIndex<I, K, V> index(
            String name, BiFunction<? super K, ? super V, ? extends @Nullable I> function, SortOrder<I> order) {
        return TableIndex.of(this, name, function, order);
    }

    /**
     * Replaces each row by any number of rows with other keys, stored under the name. When a row changes, only those of its
     * results that differ are sent on. While several rows give the same key, the result has the value of one of them.
     *
     * @param mapper is also applied to old values, and must give equal results. No key or value in them may be null
     */
    public <K2, R> KTable<K2, R> flatMap(
            String name,
            BiFunction<? super K, ? super V, ? extends Map<K2, R>> mapper,
            Serde<K2> keys,
            Serde<R> values) {
        return OrderedTables.flatMap(this, name, mapper, keys, values);
    }

    /** Groups the rows by a new key. Rows for which that is null are left out. */
    public <G> GroupedTable<G, V> groupBy(
            BiFunction<? super K, ? super V, ? extends @Nullable G> selector, Serde<G> serde) {
        Objects.requireNonNull(selector, "selector");
        Objects.requireNonNull(serde, "serde");
        return new GroupedTable<>(
                builder,
                builder.graph.add("groupBy", node).runs(context -> new Regrouper<K, V, G>(context, selector)),
                serde,
                valueSerde);
    }

    /** Every update, with a null value for a deletion. For a topic, {@link #to} is far cheaper. */
    public KStream<K, V> toStream() {
        return new KStream<>(builder, updates("toStream").seesEveryUpdate(), keySerde, valueSerde, false);
    }

    /** Every update, with the row's old and new value. The deletion of a row that was not there is left out. */
    public KStream<K, Change<V>> changes() {
        Node changes = builder.graph.add("changes", node).seesEveryUpdate().runs(context -> {
            Downstream<K, Change<V>> next = context.downstream();
            return (Operator<K, RowChange<V>>) record -> {
                RowChange<V> row = Objects.requireNonNull(record.value());
                if (row.before() != null || row.after() != null) {
                    next.forward(record.withValue(new Change<>(row.before(), row.after())));
                }
            };
        });
        Serde<Change<V>> serde = valueSerde == null
                ? null
                : CompositeSerdes.pairOf(valueSerde, valueSerde, Change::new, Change::before, Change::after);
        return new KStream<>(builder, changes, keySerde, serde, false);
    }

    /** Writes the table to a topic, which must exist: of each key's updates in one commit, only the last. */
    public void to(Topic<K, V> topic) {
        if (lookup instanceof StoredTable<K, ?, V> table) {
            SinkNodes.writing(builder.graph, builder.graph.add("sink"), topic)
                    .reads(node)
                    .runs(context -> table.sink(context, topic));
        } else {
            SinkNodes.writing(builder.graph, builder.graph.add("sink", node), topic)
                    .runs(context -> TableSink.ofDerived(context, topic));
        }
    }

    TableSpec<?, ?, ?> viewed() {
        if (lookup instanceof StoredTable<K, ?, V> table) {
            return table.spec();
        }
        throw new IllegalArgumentException(
                "Only a stored table can be viewed, and " + node + " is derived. Call materialize(name) on it.");
    }

    /** A stored table with the last value of each key that the parent forwards. */
    static <K, V> KTable<K, V> latest(
            Topology.Builder builder, String name, Node parent, Serde<K> keys, Serde<V> values) {
        StoredTable<K, V, V> table = declare(builder.graph, name, keys, values, Function.identity());
        Node node = builder.graph
                .add("table", parent)
                .named(name)
                .keyed()
                .uses(table.spec().store());
        return new KTable<>(builder, node.runs(context -> TableWriter.replacing(context, table)), keys, values, table);
    }

    /** A stored table whose rows the function changes by each value that the parent forwards. */
    static <K, I, A, R> KTable<K, R> aggregated(
            Topology.Builder builder,
            String name,
            Node parent,
            Serde<K> keys,
            Aggregator<?, A, R> aggregator,
            BiFunction<A, I, A> function) {
        return aggregatedBy(
                builder,
                name,
                parent,
                keys,
                aggregator,
                (context, table) -> TableWriter.aggregating(context, table, function));
    }

    static <K, A, R> KTable<K, R> aggregatedBy(
            Topology.Builder builder,
            String name,
            Node parent,
            Serde<K> keys,
            Aggregator<?, A, R> aggregator,
            BiFunction<OperatorContext, StoredTable<K, A, R>, Operator<K, ?>> operator) {
        StoredTable<K, A, R> table = declare(builder.graph, name, keys, aggregator.serde(), aggregator.finisher());
        Node node = builder.graph
                .add("aggregate", parent)
                .named(name)
                .definedBy(aggregator::definition)
                .keyed()
                .uses(table.spec().store());
        return new KTable<>(
                builder, node.runs(context -> operator.apply(context, table)), keys, aggregator.resultSerde(), table);
    }

    static <K, S, V> StoredTable<K, S, V> declare(
            Graph graph, String name, Serde<K> keys, Serde<S> stored, Function<S, V> finish) {
        TableSpec<K, S, V> spec = new TableSpec<>(graph.store(name, stored), TableSpec.Kind.PLAIN, keys, finish, null);
        graph.expose(spec);
        return new StoredTable<>(spec);
    }

    private KTable<K, V> revise(String option, int revision, @Nullable Migration<?> migration) {
        stored(option).ifPresent(table -> {
            String name = table.spec().name();
            if (revision < 1 || node.revision() > 0) {
                builder.graph.addError(
                        "Table '" + name + "' takes one revision, of 1 or more. Call revision or migrate once.");
            } else if (migration != null && !FillTargets.isMadeFromStream(node)) {
                builder.graph.addError("Table '" + name + "' is made from a topic or from other tables, and needs no"
                        + " migration. Call revision(" + revision + ") to have it filled again.");
            } else {
                node.setRevision(revision, migration);
            }
        });
        return this;
    }

    private Node updates(String kind) {
        return builder.graph.add(kind, node).runs(context -> {
            Downstream<K, V> next = context.downstream();
            Operator<K, RowChange<V>> operator = record -> next.forward(
                    record.withValue(Objects.requireNonNull(record.value()).after()));
            return operator;
        });
    }

    private <R> KTable<K, R> derive(String kind, DerivedTable<K, V, R> derivation, @Nullable Serde<R> values) {
        return new KTable<>(
                builder,
                builder.graph.add(kind, node).runs(derivation::operator),
                keySerde,
                values,
                derivation.lookup(lookup));
    }

    private Optional<StoredTable<K, ?, V>> stored(String option) {
        builder.graph.requireOpen();
        if (lookup instanceof StoredTable<K, ?, V> table) {
            return Optional.of(table);
        }
        builder.graph.addError(
                option + " needs a stored table, but " + node + " is derived. Call materialize(name) before it.");
        return Optional.empty();
    }
}
