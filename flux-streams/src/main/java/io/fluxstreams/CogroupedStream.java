package io.fluxstreams;

import io.fluxstreams.internal.aggregation.Aggregator;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.window.Windows;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * Several grouped streams that are aggregated into one table, each with its own way to add a value.
 *
 * @param <K> the type of the keys
 * @param <A> the type of the accumulator
 * @param <R> the type of the result
 */
public final class CogroupedStream<K, A, R> {
    /** A value of any side, with the way to add it. */
    record Input<A>(@Nullable Object value, UnaryOperator<A> add) {}

    record Side<K, V, A>(KStream<K, V> stream, BiFunction<A, ? super V, A> adder) {
        Operator<K, V> operator(Downstream<K, Input<A>> next, boolean keepNulls) {
            return record -> {
                V value = record.value();
                next.forward(record.withValue(
                        value == null && !keepNulls ? null : new Input<>(value, sofar -> adder.apply(sofar, value))));
            };
        }
    }

    final Aggregator<Input<A>, A, R> aggregator;
    private final List<Side<K, ?, A>> sides;

    private CogroupedStream(Aggregator<Input<A>, A, R> aggregator, List<Side<K, ?, A>> sides) {
        this.aggregator = aggregator;
        this.sides = sides;
    }

    /** One with no sides yet. */
    static <K, A, R> CogroupedStream<K, A, R> into(Aggregator<?, A, R> aggregator) {
        return new CogroupedStream<>(
                aggregator.adding((sofar, input) -> input.add().apply(sofar)), List.of());
    }

    /** Adds another stream, with the way to add its values. Add new ones last: a side's repartition is named after its place. */
    public <V> CogroupedStream<K, A, R> cogroup(GroupedStream<K, V> other, BiFunction<A, ? super V, A> adder) {
        Objects.requireNonNull(adder, "adder");
        List<Side<K, ?, A>> all = new ArrayList<>(sides);
        all.add(new Side<>(other.stream, adder));
        return new CogroupedStream<>(aggregator, all);
    }

    /** The aggregate of each key over all the streams. Records with a null key or value are dropped and counted. */
    public KTable<K, R> aggregate(String name) {
        KStream<K, Input<A>> inputs = inputs(name, false);
        Serde<K> keys = inputs.builder.graph.require(inputs.keySerde, "key", "cogroup '" + name + "'");
        return KTable.aggregated(inputs.builder, name, inputs.node, keys, aggregator, aggregator::add);
    }

    /** Aggregates each key's records window by window. The streams share one clock. */
    public WindowedCogroupedStream<K, A, R> windowedBy(Windows windows) {
        return new WindowedCogroupedStream<>(this, windows, null);
    }

    /** All sides as one stream, already partitioned by key. Null values stay null unless they are to be added. */
    KStream<K, Input<A>> inputs(String name, boolean keepNulls) {
        Objects.requireNonNull(name, "name");
        KStream<K, ?> first = sides.get(0).stream();
        Node[] parents = IntStream.range(0, sides.size())
                .mapToObj(i -> sides.get(i).stream().partitioned(name + "-" + (i + 1)))
                .toArray(Node[]::new);
        Node node = first.builder
                .graph
                .add("cogroup", parents)
                .named(name)
                .keyed()
                .runs(context ->
                        (Operator.MultiInput) parent -> sides.get(parent).operator(context.downstream(), keepNulls));
        return new KStream<>(first.builder, node, first.keySerde, null, false);
    }
}
