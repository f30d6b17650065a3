package io.fluxstreams;

import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.internal.aggregation.Aggregator;
import io.fluxstreams.internal.operator.PreAggregator;
import io.fluxstreams.internal.plan.Graph;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Repartition;
import io.fluxstreams.window.Windows;
import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import org.apache.kafka.common.serialization.Serde;

/**
 * A stream whose records are grouped by key, ready to be aggregated into a named table. Records with a null key or
 * value are dropped and counted. A row's timestamp is the greatest among its records.
 *
 * @param <K> the type of the keys
 * @param <V> the type of the values
 */
public final class GroupedStream<K, V> {
    final KStream<K, V> stream;

    GroupedStream(KStream<K, V> stream) {
        this.stream = stream;
    }

    /** The number of records of each key. */
    public KTable<K, Long> count(String name) {
        return aggregate(name, Aggregations.counting());
    }

    /** The values of each key, combined in order. */
    public KTable<K, V> reduce(String name, BinaryOperator<V> reducer) {
        return aggregate(
                name,
                Aggregations.reducing(
                        reducer, stream.builder.graph.require(stream.valueSerde, "value", "reduce '" + name + "'")));
    }

    /**
     * The aggregate of each key. With a {@linkplain Aggregation#withCommutativeMerge commutative merge}, accumulators
     * rather than records cross a repartition, and the values need no serde.
     */
    public <A, R> KTable<K, R> aggregate(String name, Aggregation<? super V, A, R> aggregation) {
        Aggregator<V, A, R> aggregator = Aggregator.of(aggregation);
        Graph graph = stream.builder.graph;
        Serde<K> keys = graph.require(stream.keySerde, "key", "aggregate '" + name + "'");
        if (!stream.rekeyed || !aggregator.commutes()) {
            return KTable.aggregated(stream.builder, name, stream.partitioned(name), keys, aggregator, aggregator::add);
        }
        Repartition topic = Repartition.ofAccumulators(name, keys, aggregator.serde())
                .alsoReading(stream.valueSerde, value -> value == null ? null : aggregator.add(null, value));
        Node shuffle = graph.repartition(stream.node, topic);
        shuffle.runs(
                context -> new PreAggregator<>(context, keys, aggregator, shuffle.downstreamSeesEveryUpdate(), null));
        return KTable.aggregated(stream.builder, name, shuffle, keys, aggregator, aggregator::merge);
    }

    /**
     * Joins each record to the aggregate of its key's records so far, itself included. A backlog is read in timestamp
     * order, as for a join. The aggregates can be viewed as a table of this name.
     *
     * <pre>{@code
     * payments.groupByKey().attach("spent", Aggregations.summingLong(Payment::cents), Statement::new);
     * }</pre>
     *
     * <p>For a span of time, see {@link WindowedStream#attach}.
     */
    public <A, R, O> KStream<K, O> attach(
            String name,
            Aggregation<? super V, A, R> aggregation,
            BiFunction<? super V, ? super R, ? extends O> joiner) {
        return AttachNodes.running(stream, name, Aggregator.<V, A, R>of(aggregation), joiner);
    }

    /** Aggregates each key's records window by window. */
    public WindowedStream<K, V> windowedBy(Windows windows) {
        return new WindowedStream<>(stream, windows, null);
    }

    /**
     * Starts an aggregation of several streams into one table. The aggregation adds this stream's values, and creates,
     * merges and finishes the accumulator for all of them.
     */
    public <A, R> CogroupedStream<K, A, R> cogroup(Aggregation<? super V, A, R> aggregation) {
        Aggregator<V, A, R> aggregator = Aggregator.of(aggregation);
        return CogroupedStream.<K, A, R>into(aggregator).cogroup(this, aggregator.adder());
    }
}
