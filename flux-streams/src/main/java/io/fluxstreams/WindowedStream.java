package io.fluxstreams;

import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.internal.aggregation.Aggregator;
import io.fluxstreams.internal.operator.PreAggregator;
import io.fluxstreams.internal.operator.window.WindowAggregator;
import io.fluxstreams.internal.operator.window.WindowOperator;
import io.fluxstreams.internal.plan.Graph;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Repartition;
import io.fluxstreams.window.Windows;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import java.util.function.LongUnaryOperator;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * A stream whose records are grouped by key and window, ready to be aggregated into a named table.
 *
 * <p>Records with a null key are dropped and counted. As in Kafka Streams, a null value is dropped by sliding windows
 * and handed to the aggregation by the others. A row's timestamp is the greatest among its records.
 *
 * @param <K> the type of the keys
 * @param <V> the type of the values
 */
public final class WindowedStream<K, V> {
    private final KStream<K, V> stream;
    private final Windows windows;
    private final @Nullable Consumer<KStream<K, V>> late;

    WindowedStream(KStream<K, V> stream, Windows windows, @Nullable Consumer<KStream<K, V>> late) {
        this.stream = stream;
        this.windows = Objects.requireNonNull(windows, "windows");
        this.late = late;
    }

    /**
     * Routes the records that come after all their windows have closed. The function is called as an aggregation is
     * added, with the stream of that aggregation's late records.
     *
     * <pre>{@code
     * grouped.windowedBy(minutes).onLate(late -> late.to(lateViews)).count("views-per-minute");
     * }</pre>
     */
    public WindowedStream<K, V> onLate(Consumer<KStream<K, V>> route) {
        Objects.requireNonNull(route, "route");
        return new WindowedStream<>(stream, windows, late == null ? route : late.andThen(route));
    }

    /** The number of records of each key in each window. */
    public WindowedTable<K, Long> count(String name) {
        return aggregate(name, Aggregations.counting());
    }

    /** The values of each key in each window, combined in order. Null values are passed over. */
    public WindowedTable<K, V> reduce(String name, BinaryOperator<V> reducer) {
        return aggregate(
                name,
                Aggregations.reducing(
                        reducer, stream.builder.graph.require(stream.valueSerde, "value", "reduce '" + name + "'")));
    }

    /**
     * The aggregate of each key in each window. Session windows need an aggregation with a {@linkplain
     * Aggregation#withMerge merge}. With one, the values need no serde to cross a repartition, unless late ones are routed.
     */
    public <A, R> WindowedTable<K, R> aggregate(String name, Aggregation<? super V, A, R> aggregation) {
        Aggregator<V, A, R> aggregator = Aggregator.of(aggregation);
        boolean sendsAccumulators = stream.rekeyed
                && late == null
                && (aggregator.commutes() || (aggregator.canMerge() && stream.valueSerde == null));
        boolean dropsNulls = windows.kind() == Windows.Kind.SLIDING;
        if (!sendsAccumulators) {
            Node shuffle = stream.partitioned(name);
            Repartition topic = Objects.requireNonNull(shuffle.repartition());
            // A version without onLate sends accumulators through the same topic.
            boolean readsBoth =
                    stream.rekeyed && aggregator.canMerge() && topic.name().equals(name);
            if (readsBoth) {
                topic.alsoReading(
                        aggregator.serde(),
                        part -> part == null && dropsNulls ? null : new WindowAggregator.Partial(part));
            }
            return WindowedTable.aggregated(
                    name,
                    partitioned(stream, shuffle),
                    windows,
                    aggregator,
                    readsBoth ? WindowAggregator.addingOrMerging(aggregator) : WindowAggregator.adding(aggregator),
                    late);
        }
        Repartition topic = Repartition.ofAccumulators(name, stream.keySerde, aggregator.serde())
                .alsoReading(
                        stream.valueSerde, value -> value == null && dropsNulls ? null : aggregator.add(null, value));
        LongUnaryOperator panes = WindowOperator.panes(windows);
        if (panes != null && aggregator.commutes() && stream.node.isBundled()) {
            return preAggregated(name, aggregator, topic, panes);
        }
        KStream<K, A> accumulators = stream.<A>mapValues((key, value) ->
                        key == null || (value == null && dropsNulls) ? null : aggregator.add(null, value))
                .withValueSerde(aggregator.serde());
        Node shuffle = accumulators.shuffle(topic);
        return WindowedTable.aggregated(
                name,
                partitioned(accumulators, shuffle),
                windows,
                aggregator,
                WindowAggregator.merging(aggregator),
                null);
    }

    /**
     * Joins each record to the aggregate of its key's records up to its own timestamp, itself included: with sliding
     * windows those at most the time difference before it, and with tumbling or calendar windows those since its window began.
     *
     * <pre>{@code
     * byCard.windowedBy(Windows.sliding(Duration.ofMinutes(10)).withGrace(Duration.ofMinutes(1)))
     *         .attach("recent", Aggregations.counting(), Velocity::new);
     * }</pre>
     *
     * <p>A result comes at once, and is not corrected by records that arrive later. Records with a null key or value are
     * dropped and counted, and so are {@linkplain #onLate late} ones. With sliding windows a record is late when it is more
     * than the grace period behind stream time. The records are kept in a store of this name for as long as they can count.
     */
    public <A, R, O> KStream<K, O> attach(
            String name,
            Aggregation<? super V, A, R> aggregation,
            BiFunction<? super V, ? super R, ? extends O> joiner) {
        return AttachNodes.trailing(stream, name, windows, Aggregator.<V, A, R>of(aggregation), joiner, late);
    }

    private <A, R> WindowedTable<K, R> preAggregated(
            String name, Aggregator<V, A, R> aggregator, Repartition topic, LongUnaryOperator panes) {
        Graph graph = stream.builder.graph;
        Serde<K> keys = graph.require(stream.keySerde, "key", "aggregate '" + name + "'");
        Node shuffle = graph.repartition(stream.node, topic);
        shuffle.runs(context -> {
            boolean everyRecord =
                    !windows.givesFinalResults() && shuffle.children().stream().anyMatch(Node::consumersSeeEveryUpdate);
            return new PreAggregator<>(context, keys, aggregator, everyRecord, panes);
        });
        KStream<K, A> accumulators = new KStream<>(stream.builder, shuffle, keys, aggregator.serde(), false);
        return WindowedTable.aggregated(
                name, accumulators, windows, aggregator, WindowAggregator.merging(aggregator), null);
    }

    private static <K, V> KStream<K, V> partitioned(KStream<K, V> stream, Node shuffle) {
        return new KStream<>(stream.builder, shuffle, stream.keySerde, stream.valueSerde, false);
    }
}
