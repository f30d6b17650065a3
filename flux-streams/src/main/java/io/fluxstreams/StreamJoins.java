package io.fluxstreams;

import io.fluxstreams.internal.join.JoinKind;
import io.fluxstreams.internal.join.LookupJoin;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.table.GlobalLookup;
import io.fluxstreams.internal.table.Lineage;
import java.util.function.BiFunction;

/** Adds the joins of a stream to the graph. */
final class StreamJoins {
    private StreamJoins() {}

    static <K, V, T, R> KStream<K, R> toTable(
            JoinKind kind,
            KStream<K, V> stream,
            KTable<K, T> table,
            BiFunction<? super V, ? super T, ? extends R> joiner) {
        String name = Lineage.name(table.node);
        Node join = stream.builder
                .graph
                .add(kind.method(), stream.partitioned(name + "-join"))
                .named(name)
                .reads(table.node)
                .keyed()
                .runs(context -> new LookupJoin<K, V, K, T, R>(
                        context, kind, table.lookup.open(context), (key, value) -> key, joiner));
        if (kind.keepsLeft()) {
            join.acceptsNullKeys();
        }
        return new KStream<>(stream.builder, join, table.keySerde, null, false);
    }

    static <K, V, G, T, R> KStream<K, R> toGlobalTable(
            JoinKind kind,
            KStream<K, V> stream,
            GlobalKTable<G, T> table,
            BiFunction<? super K, ? super V, ? extends G> rowKey,
            BiFunction<? super V, ? super T, ? extends R> joiner) {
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
}
