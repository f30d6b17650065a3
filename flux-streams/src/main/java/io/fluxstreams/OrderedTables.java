package io.fluxstreams;

import io.fluxstreams.internal.aggregation.Aggregator;
import io.fluxstreams.internal.aggregation.Multiset;
import io.fluxstreams.internal.format.CompositeSerdes;
import io.fluxstreams.internal.format.OrderedCodec;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.format.ValueFormat;
import io.fluxstreams.internal.operator.join.JoinKind;
import io.fluxstreams.internal.operator.join.JoinSide;
import io.fluxstreams.internal.operator.join.PairCollector;
import io.fluxstreams.internal.operator.join.PairJoiner;
import io.fluxstreams.internal.operator.table.EntrySender;
import io.fluxstreams.internal.operator.table.IndexEntry;
import io.fluxstreams.internal.operator.table.Indexer;
import io.fluxstreams.internal.operator.table.OrderedIndex;
import io.fluxstreams.internal.operator.table.RowChange;
import io.fluxstreams.internal.operator.table.RowSplitter;
import io.fluxstreams.internal.operator.table.StoredTable;
import io.fluxstreams.internal.operator.table.TableAggregator;
import io.fluxstreams.internal.operator.table.TopRows;
import io.fluxstreams.internal.plan.Graph;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.JoinedKeys;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.join.JoinOn;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.table.JoinedKey;
import io.fluxstreams.table.SortOrder;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.jspecify.annotations.Nullable;

/** Adds the operators that are built on an {@link OrderedIndex} to the graph. */
final class OrderedTables {
    /** A ranking is one row, which is written whole at each commit that changes it. */
    static final int MAX_TOP = 10_000;

    private OrderedTables() {}

    static <K, V, G, S> KTable<G, List<KeyValue<K, V>>> top(
            KTable<K, V> table,
            String name,
            int n,
            boolean withTies,
            BiFunction<? super K, ? super V, ? extends @Nullable G> group,
            Serde<G> groups,
            BiFunction<? super K, ? super V, ? extends @Nullable S> score,
            SortOrder<S> order) {
        Objects.requireNonNull(group, "group");
        Objects.requireNonNull(groups, "serde");
        Objects.requireNonNull(score, "score");
        Graph graph = table.builder.graph;
        if (n < 1 || n > MAX_TOP) {
            graph.addError("top '" + name + "' takes 1 to " + MAX_TOP + " rows, not " + n + ". To page through more,"
                    + " use an index.");
        }
        OrderedCodec<S> greatestFirst = OrderedCodec.<S>of(order).reversed();
        Serde<K> keys = IndexEntry.rowKeys(table.keySerde);
        Serde<V> values = graph.require(table.valueSerde, "value", "top '" + name + "'");
        Serde<KeyValue<K, V>> rows =
                CompositeSerdes.pairOf(keys, values, KeyValue::new, KeyValue::key, KeyValue::value);
        StoredTable<G, List<IndexEntry<KeyValue<K, V>>>, List<KeyValue<K, V>>> result = KTable.declare(
                graph,
                name,
                groups,
                CompositeSerdes.listOf(IndexEntry.serde(rows)),
                entries -> entries.stream().map(IndexEntry::row).toList());
        StoreSpec<byte[]> index = indexOf(graph, result);
        Function<KeyValue<K, V>, byte[]> sortKeys =
                row -> Objects.requireNonNull(greatestFirst.writeOrNull(score.apply(row.key(), row.value())));
        Node indexer = graph.add("indexRows", table.node)
                .named(name)
                .runs(context -> new Indexer<K, V, G, KeyValue<K, V>>(
                        context,
                        TopicCodec.forKeys(keys, index.changelog(context.applicationId())),
                        (key, value) -> {
                            G of = group.apply(key, value);
                            byte[] sortKey = of == null ? null : greatestFirst.writeOrNull(score.apply(key, value));
                            return of == null || sortKey == null ? null : new Indexer.Place<>(of, sortKey);
                        },
                        KeyValue::new));
        Node node = graph.add("aggregate", send(table.builder, indexer, name, groups, rows))
                .named(name)
                .keyed()
                .needsOrder()
                .definedBy(() -> "top " + n + (withTies ? " with ties " : " ") + order)
                .uses(result.spec().store())
                .uses(index)
                .runs(context -> new TopRows<>(context, result, index, rows, n, withTies ? sortKeys : null));
        return new KTable<>(table.builder, node, groups, CompositeSerdes.listOf(rows), result);
    }

    /** An aggregation of a table that needs {@link Multiset}s. */
    static <K, V, A, R> KTable<K, R> aggregate(
            Topology.Builder builder, String name, Node parent, Serde<K> keys, Aggregator<V, A, R> aggregator) {
        StoredTable<K, A, R> result = KTable.declare(builder.graph, name, keys, aggregator.serde(), aggregator::finish);
        StoreSpec<byte[]> index = indexOf(builder.graph, result);
        Node node = builder.graph
                .add("aggregate", parent)
                .named(name)
                .keyed()
                .definedBy(() -> aggregator.multisets().stream()
                        .map(Multiset::purpose)
                        .toList()
                        .toString())
                .uses(result.spec().store())
                .uses(index)
                .runs(context -> new TableAggregator<>(context, result, aggregator, index));
        return new KTable<>(builder, node, keys, aggregator.resultSerde(), result);
    }

    static <K, L, K2, R, O> KTable<JoinedKey<K, K2>, O> join(
            JoinKind kind,
            String name,
            KTable<K, L> left,
            KTable<K2, R> right,
            JoinOn<K, L, K2, R> on,
            BiFunction<? super L, ? super R, ? extends O> joiner,
            Serde<O> serde) {
        Objects.requireNonNull(on, "on");
        Objects.requireNonNull(joiner, "joiner");
        Objects.requireNonNull(serde, "serde");
        Topology.Builder builder = left.builder;
        Graph graph = builder.graph;
        JoinSide.Spec<K, L> lefts = sideOf(left, name + "-left", kind.keepsLeft());
        JoinSide.Spec<K2, R> rights = sideOf(right, name + "-right", kind.keepsRight());
        @SuppressWarnings("unchecked") // The serde is that of what both functions give.
        Serde<Object> joinKeySerde = (Serde<Object>) on.serde();
        // One topic name for both sides, so that equal keys give equal bytes.
        Function<OperatorContext, TopicCodec<Object>> joinKeys =
                context -> TopicCodec.forKeys(joinKeySerde, lefts.store().changelog(context.applicationId()));
        Node leftRows = side(left, lefts, context -> lefts.indexer(context, 0, on.left(), joinKeys.apply(context)));
        Node rightRows =
                side(right, rights, context -> rights.indexer(context, 1, on.right(), joinKeys.apply(context)));
        Node pairs = graph.add("pairs", leftRows, rightRows)
                .named(name)
                .keyed()
                .needsOrder()
                .runs(context -> new PairJoiner<K, L, K2, R, O>(context, lefts, rights, joiner));

        KTable<JoinedKey<K, K2>, O> result =
                collect(builder, name, pairs, JoinedKeys.of(left.keySerde, right.keySerde), serde);
        Node node = result.node.needsOrder();
        // A new revision of the result may have other join keys or serdes, so both sides are filled again.
        leftRows.definedBy(() -> kind.method() + node.revision());
        rightRows.definedBy(() -> kind.method() + node.revision());
        return result;
    }

    static <K, V, K2, R> KTable<K2, R> flatMap(
            KTable<K, V> table,
            String name,
            BiFunction<? super K, ? super V, ? extends Map<K2, R>> mapper,
            Serde<K2> keys,
            Serde<R> values) {
        Objects.requireNonNull(mapper, "mapper");
        Objects.requireNonNull(keys, "keys");
        Objects.requireNonNull(values, "values");
        Serde<K> rowKeys = IndexEntry.rowKeys(table.keySerde);
        Node entries = table.builder
                .graph
                .add("indexRows", table.node)
                .named(name)
                .runs(context -> new RowSplitter<K, V, K2, R>(
                        context,
                        TopicCodec.forKeys(rowKeys, context.applicationId() + "-" + name + "-changelog"),
                        mapper));
        return collect(table.builder, name, entries, keys, values);
    }

    /** The table of the entries that a node sends, whose positions say where each comes from. */
    private static <K, V> KTable<K, V> collect(
            Topology.Builder builder, String name, Node entries, Serde<K> keys, Serde<V> values) {
        StoredTable<K, List<IndexEntry<V>>, V> result = KTable.declare(
                builder.graph, name, keys, CompositeSerdes.listOf(IndexEntry.serde(values)), PairCollector::finish);
        Node node = builder.graph
                .add("aggregate", send(builder, entries, name, keys, values))
                .named(name)
                .keyed()
                .uses(result.spec().store())
                .runs(context -> new PairCollector<>(context, result));
        return new KTable<>(builder, node, keys, values, result);
    }

    private static <K, V> JoinSide.Spec<K, V> sideOf(KTable<K, V> table, String name, boolean kept) {
        Graph graph = table.builder.graph;
        return new JoinSide.Spec<>(
                graph.store(name, ValueFormat.ORDERED_INDEX.serde()),
                table.keySerde,
                graph.require(table.valueSerde, "value", "The join's side '" + name + "'"),
                kept);
    }

    private static <K, V> Node side(KTable<K, V> table, JoinSide.Spec<K, V> spec, Operator.Factory indexer) {
        Graph graph = table.builder.graph;
        String name = spec.store().name();
        Node rows = graph.add("indexRows", table.node).named(name).runs(indexer);
        return graph.add("joinSide", send(table.builder, rows, name, Serdes.ByteArray(), spec.values()))
                .named(name)
                .keyed()
                .uses(spec.store())
                .runs(context -> new JoinSide<>(context, spec));
    }

    private static StoreSpec<byte[]> indexOf(Graph graph, StoredTable<?, ?, ?> table) {
        table.forbidExpiry();
        return graph.store(table.spec().name() + "-order", ValueFormat.ORDERED_INDEX.serde());
    }

    /** Takes the changes of index entries to the partitions of their keys. */
    private static <G, E> Node send(Topology.Builder builder, Node node, String name, Serde<G> keys, Serde<E> rows) {
        Serde<RowChange<IndexEntry<E>>> changes = RowChange.serde(IndexEntry.serde(rows));
        return new KStream<>(builder, node, keys, changes, true)
                .partitioned(name)
                .runs(context -> new EntrySender<>(context, keys, changes));
    }
}
