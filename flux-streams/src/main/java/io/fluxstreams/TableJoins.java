package io.fluxstreams;

import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.format.ValueFormat;
import io.fluxstreams.internal.operator.join.ForeignKeyJoin;
import io.fluxstreams.internal.operator.join.ForeignKeyMessages;
import io.fluxstreams.internal.operator.join.ForeignKeyResponseJoiner;
import io.fluxstreams.internal.operator.join.ForeignKeySubscriber;
import io.fluxstreams.internal.operator.join.ForeignKeySubscriptions;
import io.fluxstreams.internal.operator.join.JoinKind;
import io.fluxstreams.internal.operator.join.TableJoin;
import io.fluxstreams.internal.operator.join.TableJoiner;
import io.fluxstreams.internal.operator.table.StoredTable;
import io.fluxstreams.internal.operator.table.TableOrigin;
import io.fluxstreams.internal.operator.table.VersionHistory;
import io.fluxstreams.internal.plan.Graph;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.store.StoreSpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.apache.kafka.common.serialization.Serde;

/** Adds the joins of two tables to the graph, and the history that streams join as of a time. */
final class TableJoins {
    private TableJoins() {}

    static <K, L, R, O> KTable<K, O> byKey(
            JoinKind kind,
            KTable<K, L> left,
            KTable<K, R> right,
            BiFunction<? super L, ? super R, ? extends O> joiner) {
        Objects.requireNonNull(joiner, "joiner");
        Graph graph = left.builder.graph;
        List<Node> shared = TableOrigin.shared(left.node, right.node);
        List<Node> parents = new ArrayList<>();
        // Children are called in order. A shared table's beforeChange must come before, and its afterChange after,
        // every child that leads to the join.
        for (Node side : List.of(left.node, right.node)) {
            parents.add(shared.contains(side) ? graph.add("side", side) : side);
        }
        for (Node table : shared) {
            parents.add(graph.add("beforeChange", table));
            Collections.rotate(table.children(), 1);
            parents.add(graph.add("afterChange", table));
        }
        TableJoin<K, L, R, O> join = new TableJoin<>(kind, left.lookup, right.lookup, joiner);
        Node node = graph.add(kind.method(), parents.toArray(Node[]::new))
                .keyed()
                .needsOrder()
                .runs(context -> new TableJoiner<>(
                        context,
                        join,
                        TopicCodec.forKeys(
                                left.keySerde, TableOrigin.store(left.node).changelog(context.applicationId()))));
        return new KTable<>(left.builder, node, left.keySerde, null, join);
    }

    static <K, L, F, R, O> KTable<K, O> byForeignKey(
            JoinKind kind,
            String name,
            KTable<K, L> left,
            KTable<F, R> right,
            BiFunction<? super K, ? super L, ? extends F> foreignKey,
            BiFunction<? super L, ? super R, ? extends O> joiner,
            Serde<O> serde) {
        Objects.requireNonNull(foreignKey, "foreignKey");
        Objects.requireNonNull(joiner, "joiner");
        Objects.requireNonNull(serde, "serde");
        Topology.Builder builder = left.builder;
        Graph graph = builder.graph;
        ForeignKeyJoin<K, L, F, R> join = new ForeignKeyJoin<>(
                kind,
                name,
                graph.store(name + "-subscriptions", ValueFormat.SUBSCRIPTIONS.serde()),
                foreignKey,
                left.keySerde,
                right.keySerde,
                graph.require(right.valueSerde, "value", "The right table of " + kind.method() + " '" + name + "'"));

        Node subscriber = graph.add("subscribe", left.node)
                .named(name)
                .runs(context -> new ForeignKeySubscriber<>(context, join));
        Node requests = new KStream<>(builder, subscriber, right.keySerde, ForeignKeyMessages.REQUESTS, true)
                .partitioned(name + "-request")
                .unordered();
        Node subscriptions = graph.add("subscriptions", requests, right.node)
                .named(name)
                .keyed()
                .uses(join.subscriptions())
                .keepsThroughFills(ForeignKeySubscriptions::isProgress)
                .runs(context -> new ForeignKeySubscriptions<>(context, join, right.lookup.open(context)));
        Node responses = new KStream<>(builder, subscriptions, left.keySerde, ForeignKeyMessages.RESPONSES, true)
                .partitioned(name + "-response")
                .addressed()
                .unordered();

        StoredTable<K, O, O> result = KTable.declare(graph, name, left.keySerde, serde, Function.identity());
        Node resolver = graph.add(kind.method(), responses, left.node)
                .named(name)
                .keyed()
                .needsOrder()
                .uses(result.spec().store())
                .runs(context ->
                        new ForeignKeyResponseJoiner<>(context, join, joiner, left.lookup.open(context), result));
        return new KTable<>(builder, resolver, left.keySerde, serde, result);
    }

    static void keepHistory(Graph graph, Node node, StoredTable<?, ?, ?> table, Duration retention) {
        String name = table.spec().name();
        if (retention.isNegative() || table.history() != null) {
            graph.addError("Table '" + name + "' takes one history, of zero or more. Call versioned once.");
            return;
        }
        StoreSpec<byte[]> versions = graph.store(name + "-history", ValueFormat.HISTORY.serde());
        table.setHistory(new VersionHistory.Spec(versions, Times.millis(retention)));
        node.uses(versions).usesTime(graph.timeStore(name));
    }
}
