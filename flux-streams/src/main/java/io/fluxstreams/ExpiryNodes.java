package io.fluxstreams;

import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.operator.table.Deduplicator;
import io.fluxstreams.internal.operator.table.Expiry;
import io.fluxstreams.internal.operator.table.RateLimiter;
import io.fluxstreams.internal.operator.table.RowChange;
import io.fluxstreams.internal.plan.Graph;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.processor.TimeDomain;
import java.time.Duration;
import java.util.Objects;
import java.util.function.BiFunction;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;

/** Adds the operators that are built on an {@link Expiry}: deduplication, rate limits and time-to-live. */
final class ExpiryNodes {
    private ExpiryNodes() {}

    static <K, V, I> KStream<K, V> deduplicate(
            KStream<K, V> stream,
            String name,
            BiFunction<? super K, ? super V, ? extends I> id,
            Serde<I> idSerde,
            Duration period) {
        Objects.requireNonNull(id, "id");
        Objects.requireNonNull(idSerde, "idSerde");
        Graph graph = stream.builder.graph;
        Serde<K> keys = graph.require(stream.keySerde, "key", "deduplicate '" + name + "'");
        Node node = graph.add("deduplicate", stream.partitioned(name))
                .named(name)
                .keyed()
                .acceptsNullKeys();
        Expiry.Spec seen = expiry(graph, node, name, period, TimeDomain.STREAM_TIME);
        node.runs(context -> new Deduplicator<K, V, I>(context, seen, id, keys, idSerde));
        return new KStream<>(stream.builder, node, keys, stream.valueSerde, false);
    }

    static <K, V> KTable<K, V> rateLimit(KTable<K, V> table, String name, Duration interval, TimeDomain domain) {
        Graph graph = table.builder.graph;
        StoreSpec<RowChange<V>> held = graph.store(
                name, RowChange.serde(graph.require(table.valueSerde, "value", "rateLimit '" + name + "'")));
        Node node = graph.add("rateLimit", table.node)
                .named(name)
                .uses(held)
                .passesLookups(table.keySerde)
                .delaysRecords();
        Expiry.Spec intervals = expiry(graph, node, name, interval, domain);
        node.runs(context -> new RateLimiter<>(context, held, table.keySerde, intervals, table.lookup));
        return new KTable<>(
                table.builder,
                node,
                table.keySerde,
                table.valueSerde,
                RateLimiter.lookup(table.lookup, held, table.keySerde));
    }

    /** Gives a node the stores that an {@link Expiry} needs. */
    static Expiry.Spec expiry(Graph graph, Node node, String name, Duration period, TimeDomain domain) {
        Objects.requireNonNull(domain, "domain");
        if (period.compareTo(Duration.ofMillis(1)) < 0) {
            graph.addError(node + " needs a period of a millisecond or more, not " + period + ".");
        }
        StoreSpec<Long> deadlines = graph.store(name + "-expiry", Serdes.Long());
        node.uses(deadlines);
        if (domain == TimeDomain.STREAM_TIME) {
            node.usesTime(graph.timeStore(name));
        }
        return new Expiry.Spec(deadlines, period.isNegative() ? 0 : Times.millis(period), domain);
    }
}
