package io.fluxstreams;

import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.format.ValueFormat;
import io.fluxstreams.internal.operator.join.GraceBuffer;
import io.fluxstreams.internal.operator.join.JoinKind;
import io.fluxstreams.internal.operator.join.JoinWindowBuffer;
import io.fluxstreams.internal.operator.join.LookupJoin;
import io.fluxstreams.internal.operator.join.WindowJoin;
import io.fluxstreams.internal.operator.table.GlobalLookup;
import io.fluxstreams.internal.operator.table.TableOrigin;
import io.fluxstreams.internal.operator.table.VersionHistory;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Graph;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.join.Grace;
import io.fluxstreams.join.JoinWindow;
import java.util.Objects;
import java.util.function.BiFunction;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/** Adds the joins of a stream to the graph. */
final class StreamJoins {
    private StreamJoins() {}

    static <K, V, T, R> KStream<K, R> toTable(
            JoinKind kind,
            KStream<K, V> stream,
            KTable<K, T> table,
            BiFunction<? super V, ? super T, ? extends R> joiner) {
        String name = TableOrigin.store(table.node).name();
        return lookUp(kind, name, side(stream, table.keySerde, name + "-join", kind.keepsLeft()), table, joiner);
    }

    static <K, V, T, R> KStream<K, R> toTable(
            JoinKind kind,
            KStream<K, V> stream,
            KTable<K, T> table,
            BiFunction<? super V, ? super T, ? extends R> joiner,
            Grace grace) {
        Graph graph = stream.builder.graph;
        String name = grace.name();
        String operator = kind.method() + " '" + name + "'";
        long period = Times.millis(grace.period());
        VersionHistory.Spec history = table.lookup.history();
        if (history == null || history.retention() < period) {
            graph.addError(operator + " has a grace period of " + grace.period() + ", so table '"
                    + TableOrigin.store(table.node).name()
                    + "' needs at least that much history. Call versioned on it before the join.");
        }
        Serde<V> values = graph.require(stream.valueSerde, "value", operator);
        StoreSpec<byte[]> store = graph.store(name, ValueFormat.GRACE_BUFFER.serde());
        // Reading the table here makes any repartition come before the buffer rather than after it.
        Node buffer = graph.add("grace", side(stream, table.keySerde, name, kind.keepsLeft()))
                .named(name)
                .reads(table.node)
                .keyed()
                .delaysRecords()
                .uses(store)
                .usesTime(graph.timeStore(name))
                .runs(context -> new GraceBuffer<>(context, store, table.keySerde, values, period, false));
        return lookUp(kind, name, buffer, table, joiner);
    }

    /** A stream that has waited as it would for a join, with no table to follow. */
    static <K, V> KStream<K, V> sorted(KStream<K, V> stream, Grace grace) {
        Graph graph = stream.builder.graph;
        String name = grace.name();
        String operator = "inOrder '" + name + "'";
        Serde<K> keys = graph.require(stream.keySerde, "key", operator);
        Serde<V> values = graph.require(stream.valueSerde, "value", operator);
        long period = Times.millis(grace.period());
        StoreSpec<byte[]> store = graph.store(name, ValueFormat.GRACE_BUFFER.serde());
        Node buffer = graph.add("inOrder", stream.partitioned(name))
                .named(name)
                .keyed()
                .acceptsNullKeys()
                .inOrder()
                .delaysRecords()
                .uses(store)
                .usesTime(graph.timeStore(name))
                .runs(context -> new GraceBuffer<>(context, store, keys, values, period, true));
        return new KStream<>(stream.builder, buffer, keys, values, false);
    }

    static <K, V, G, T, R> KStream<K, R> toGlobalTable(
            JoinKind kind,
            KStream<K, V> stream,
            GlobalKTable<G, T> table,
            BiFunction<? super K, ? super V, ? extends G> rowKey,
            BiFunction<? super V, ? super T, ? extends R> joiner) {
        Objects.requireNonNull(rowKey, "rowKey");
        Objects.requireNonNull(joiner, "joiner");
        if (!stream.builder.graph.tables().contains(table.spec)) {
            throw new IllegalArgumentException(kind.method() + " was given a global table of another builder.");
        }
        Node join = stream.builder
                .graph
                .add(kind.method(), stream.node)
                .named(table.spec.name())
                .runs(context -> new LookupJoin<K, V, G, T, R>(
                        context, kind, new GlobalLookup<>(context, table.spec), rowKey, joiner));
        return new KStream<>(stream.builder, join, stream.keySerde, null, stream.rekeyed);
    }

    static <K, L, R, O> KStream<K, O> toStream(
            JoinKind kind,
            String name,
            KStream<K, L> leftStream,
            KStream<K, R> rightStream,
            BiFunction<? super L, ? super R, ? extends O> joiner,
            JoinWindow window) {
        Objects.requireNonNull(joiner, "joiner");
        LateRoutes.Side<K, L> leftSide = leftStream.builder.lateRoutes.take(leftStream);
        LateRoutes.Side<K, R> rightSide = rightStream.builder.lateRoutes.take(rightStream);
        KStream<K, L> left = leftSide.stream();
        KStream<K, R> right = rightSide.stream();
        Graph graph = left.builder.graph;
        String operator = kind.method() + " '" + name + "'";
        Serde<K> keys = graph.require(left.keySerde != null ? left.keySerde : right.keySerde, "key", operator);
        long before = Times.millis(window.before());
        long after = Times.millis(window.after());
        long grace = Times.millis(window.grace());
        JoinWindowBuffer.Spec<K, L> lefts = new JoinWindowBuffer.Spec<>(
                graph.store(name + "-left", JoinWindowBuffer.SERDE),
                keys,
                graph.require(left.valueSerde, "value", "The left side of " + operator),
                before,
                after,
                grace,
                kind.keepsLeft());
        JoinWindowBuffer.Spec<K, R> rights = new JoinWindowBuffer.Spec<>(
                graph.store(name + "-right", JoinWindowBuffer.SERDE),
                keys,
                graph.require(right.valueSerde, "value", "The right side of " + operator),
                after,
                before,
                grace,
                kind.keepsRight());
        Node join = graph.add(
                        kind.method(),
                        side(left, keys, name + "-left", kind.keepsLeft()),
                        side(right, keys, name + "-right", kind.keepsRight()))
                .named(name)
                .keyed()
                .needsOrder()
                .uses(lefts.store())
                .uses(rights.store())
                .usesTime(graph.timeStore(name));
        Node results = graph.add("joined", join).standsFor(join);
        Node lateLeft = leftSide.routeFrom(join);
        Node lateRight = rightSide.routeFrom(join);
        join.runs(context -> new WindowJoin<>(
                context,
                lefts,
                rights,
                joiner,
                new WindowJoin.Outputs<K, L, R, O>(
                        context.downstream(results), late(context, lateLeft), late(context, lateRight)),
                results.anyDescendant(node -> node.parents().size() > 1)));
        return new KStream<>(left.builder, results, keys, null, false);
    }

    private static <K, V> Downstream<K, V> late(OperatorContext context, @Nullable Node child) {
        return child == null ? record -> {} : context.downstream(child);
    }

    private static <K, V, T, R> KStream<K, R> lookUp(
            JoinKind kind,
            String name,
            Node parent,
            KTable<K, T> table,
            BiFunction<? super V, ? super T, ? extends R> joiner) {
        Objects.requireNonNull(joiner, "joiner");
        Node join = table.builder
                .graph
                .add(kind.method(), parent)
                .named(name)
                .reads(table.node)
                .keyed()
                .needsOrder()
                .seesEveryUpdate()
                .runs(context -> new LookupJoin<K, V, K, T, R>(
                        context, kind, table.lookup.openForStream(context), (key, value) -> key, joiner));
        return new KStream<>(table.builder, join, table.keySerde, null, false);
    }

    /** The node by which a stream enters a join. The planner can repartition there, to match the other side. */
    static <K> Node side(KStream<K, ?> stream, Serde<K> keys, String name, boolean keepNullKeys) {
        KStream<K, ?> keyed = stream.keySerde == null ? stream.withKeySerde(keys) : stream;
        Node partitioned = keyed.partitioned(name);
        if (keepNullKeys) {
            partitioned.acceptsNullKeys();
        }
        // If another operator already uses this repartition, its partition count may be fixed by that operator's other
        // input. So add an optional repartition of our own after it.
        return partitioned.children().isEmpty()
                ? partitioned
                : side(keyed.continueAt(partitioned).assumePartitioned(), keys, name, keepNullKeys);
    }
}
