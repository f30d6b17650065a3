package io.fluxstreams;

import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.internal.aggregation.Aggregator;
import io.fluxstreams.internal.operator.join.JoinKind;
import io.fluxstreams.internal.operator.window.ExpiredWindowFilter;
import io.fluxstreams.internal.operator.window.WindowAggregator;
import io.fluxstreams.internal.operator.window.WindowOperator;
import io.fluxstreams.internal.operator.window.WindowedStore;
import io.fluxstreams.internal.plan.Graph;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.internal.store.ViewSpec;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.record.Topic;
import io.fluxstreams.table.Change;
import io.fluxstreams.window.Windowed;
import io.fluxstreams.window.WindowedSerdes;
import io.fluxstreams.window.Windows;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.jspecify.annotations.Nullable;

/**
 * A table with a row for each key and window. Its methods mean what they do in {@link KTable}.
 *
 * <p>It is a type of its own because a row lies in the partition of the key inside, not of the whole {@link Windowed}
 * key, and because rows expire. Expiry shows in {@linkplain FluxStreams#view(Viewable) views} alone: it is no change
 * for the operators and topics that follow. For an ordinary table, call {@code toStream().toTable(name)}.
 *
 * @param <K> the type of the keys inside the windowed keys
 * @param <V> the type of the values
 */
public final class WindowedTable<K, V> implements Viewable<Windowed<K>, V> {
    private final KTable<Windowed<K>, V> changes;
    private final Windows windows;

    /** Null if the table is derived. */
    private final @Nullable WindowedStore<K, ?, V> stored;

    /** The aggregations that its rows come from. */
    private final List<ExpiredWindowFilter.Source> sources;

    private WindowedTable(
            KTable<Windowed<K>, V> changes,
            Windows windows,
            @Nullable WindowedStore<K, ?, V> stored,
            List<ExpiredWindowFilter.Source> sources) {
        this.sources = sources;
        this.changes = changes;
        this.windows = windows;
        this.stored = stored;
    }

    /** This table, with a serde for its values. */
    public WindowedTable<K, V> withValueSerde(Serde<V> serde) {
        return new WindowedTable<>(changes.withValueSerde(serde), windows, stored, sources);
    }

    /** As {@link KTable#named}. */
    public WindowedTable<K, V> named(String name) {
        changes.named(name);
        return this;
    }

    /** As {@link KTable#onError}. */
    public WindowedTable<K, V> onError(ErrorPolicy policy) {
        changes.onError(policy);
        return this;
    }

    /** As {@link KTable#fromStart}. Call it on the aggregation. */
    public WindowedTable<K, V> fromStart() {
        return fillFromStart(false);
    }

    /** As {@link KTable#fromStartRepeatingCalls}. Call it on the aggregation. */
    public WindowedTable<K, V> fromStartRepeatingCalls() {
        return fillFromStart(true);
    }

    private WindowedTable<K, V> fillFromStart(boolean repeatingCalls) {
        Graph graph = changes.builder.graph;
        graph.requireOpen();
        if (stored == null) {
            graph.addError(
                    "fromStart needs a stored table, but " + changes.node + " is derived. Call it on the aggregation.");
        } else {
            changes.node.fillFromStart(repeatingCalls);
        }
        return this;
    }

    /**
     * As {@link KTable#writingFills(String)}, except that another text has no window written again, since those that have
     * expired are gone. To change what is written, give the table a new name. Call it on the aggregation.
     */
    public WindowedTable<K, V> writingFills(String definition) {
        Objects.requireNonNull(definition, "definition");
        Graph graph = changes.builder.graph;
        graph.requireOpen();
        if (stored == null) {
            graph.addError("writingFills needs a stored table, but " + changes.node
                    + " is derived. Call it on the aggregation.");
        } else {
            changes.node.writeFills(KTable.deletions());
            changes.node.defineOutput(definition);
        }
        return this;
    }

    /** Keeps this stored table on the heap, outside any memory budget, and so restores it at every start. */
    public WindowedTable<K, V> inMemory() {
        Graph graph = changes.builder.graph;
        graph.requireOpen();
        if (stored == null) {
            graph.addError(
                    "inMemory needs a stored table, but " + changes.node + " is derived. Call it on the aggregation.");
        } else {
            stored.table().store().keepInMemory();
            stored.index().keepInMemory();
        }
        return this;
    }

    /** As {@link KTable#viewAs}. The serde is for the keys without their windows. Call it on the aggregation. */
    public WindowedTable<K, V> viewAs(
            String name, Serde<?> keys, BiFunction<? super Windowed<K>, ? super V, ? extends @Nullable Object> values) {
        Objects.requireNonNull(name, "name");
        Objects.requireNonNull(keys, "keys");
        Objects.requireNonNull(values, "values");
        changes.builder.graph.show(new ViewSpec(name, viewed(), keys, values));
        return this;
    }

    /** The rows that meet a condition. */
    public WindowedTable<K, V> filter(BiPredicate<? super Windowed<K>, ? super V> condition) {
        return new WindowedTable<>(changes.filter(condition), windows, null, sources);
    }

    /** The rows that do not meet a condition. */
    public WindowedTable<K, V> filterNot(BiPredicate<? super Windowed<K>, ? super V> condition) {
        return filter(condition.negate());
    }

    /** Gives each row a new value; null leaves the row out. */
    public <R> WindowedTable<K, R> mapValues(BiFunction<? super Windowed<K>, ? super V, ? extends @Nullable R> mapper) {
        return new WindowedTable<>(changes.mapValues(mapper), windows, null, sources);
    }

    /** This table with at most one update per window and interval. */
    public WindowedTable<K, V> rateLimit(String name, Duration interval, TimeDomain domain) {
        return new WindowedTable<>(changes.rateLimit(name, interval, domain), windows, null, sources);
    }

    /**
     * The rows whose key and window are in both tables, joined. The tables must have the same windows, apart from grace and
     * retention, and no final results. A change of a window that the other table has expired is dropped as late.
     */
    public <T, R> WindowedTable<K, R> join(
            WindowedTable<K, T> other, BiFunction<? super V, ? super T, ? extends @Nullable R> joiner) {
        return join(JoinKind.INNER, other, joiner);
    }

    /** As {@link #join}, but a row that only this table has is joined to null. */
    public <T, R> WindowedTable<K, R> leftJoin(
            WindowedTable<K, T> other, BiFunction<? super V, ? super @Nullable T, ? extends @Nullable R> joiner) {
        return join(JoinKind.LEFT, other, joiner);
    }

    /** As {@link #join}, but a row that only one of the tables has is joined to null. */
    public <T, R> WindowedTable<K, R> outerJoin(
            WindowedTable<K, T> other,
            BiFunction<? super @Nullable V, ? super @Nullable T, ? extends @Nullable R> joiner) {
        return join(JoinKind.OUTER, other, joiner);
    }

    /** Groups the rows by a new key. A window that expires stays in its group's aggregate. */
    public <G> GroupedTable<G, V> groupBy(
            BiFunction<? super Windowed<K>, ? super V, ? extends G> selector, Serde<G> serde) {
        return changes.groupBy(selector, serde);
    }

    /** Every update, or with {@link Windows#finalResults} one record for each window. */
    public KStream<Windowed<K>, V> toStream() {
        KStream<Windowed<K>, V> updates = changes.toStream();
        return new KStream<>(updates.builder, updates.node, updates.keySerde, updates.valueSerde, true);
    }

    /** As {@link KTable#changes}. */
    public KStream<Windowed<K>, Change<V>> changes() {
        KStream<Windowed<K>, Change<V>> updates = changes.changes();
        return new KStream<>(updates.builder, updates.node, updates.keySerde, updates.valueSerde, true);
    }

    /**
     * Writes the table to a topic, which must exist: of each window's updates in one commit, only the last. See {@link
     * WindowedSerdes} for its keys.
     */
    public void to(Topic<Windowed<K>, V> topic) {
        if (stored == null || windows.givesFinalResults()) {
            changes.to(topic);
        } else {
            Graph graph = changes.builder.graph;
            SinkNodes.writing(graph, graph.add("sink"), topic).reads(changes.node);
            stored.writeTo(topic);
        }
    }

    private <T, R> WindowedTable<K, R> join(
            JoinKind kind, WindowedTable<K, T> other, BiFunction<? super V, ? super T, ? extends R> joiner) {
        String join = "The " + kind.method() + " of " + changes.node + " and " + other.changes.node;
        if (windows.givesFinalResults() || other.windows.givesFinalResults()) {
            changes.builder.graph.addError(join + " has a side with final results, whose windows close by a clock of"
                    + " their own. For one final result from two streams, cogroup them.");
        } else if (!ExpiredWindowFilter.sameBounds(windows, other.windows)) {
            changes.builder.graph.addError(join + " has " + windows + " on one side and " + other.windows
                    + " on the other. Give both the same windows; only grace and retention may differ.");
        } else if (!ExpiredWindowFilter.outlast(sources, other.sources)
                || !ExpiredWindowFilter.outlast(other.sources, sources)) {
            changes.builder.graph.addError(join + " has a side whose windows expire while those of the other still take"
                    + " records. Give both the same grace, or give that side a longer retention.");
        }
        return new WindowedTable<>(
                TableJoins.byKey(kind, unexpiredIn(other), other.unexpiredIn(this), joiner),
                windows,
                null,
                Stream.concat(sources.stream(), other.sources.stream())
                        .distinct()
                        .toList());
    }

    private KTable<Windowed<K>, V> unexpiredIn(WindowedTable<K, ?> other) {
        Node node = changes.builder
                .graph
                .add("unexpired", changes.node)
                .runs(context -> new ExpiredWindowFilter<>(context, other.sources));
        return new KTable<>(changes.builder, node, changes.keySerde, changes.valueSerde, changes.lookup);
    }

    TableSpec<?, ?, ?> viewed() {
        if (stored == null) {
            throw new IllegalArgumentException("Only a stored table can be viewed, and " + changes.node
                    + " is derived. View the aggregation that it comes from.");
        }
        return stored.table();
    }

    /** A stored table whose rows the fold changes by each value of a stream that is partitioned by key. */
    static <K, I, A, R> WindowedTable<K, R> aggregated(
            String name,
            KStream<K, I> input,
            Windows windows,
            Aggregator<?, A, R> aggregator,
            WindowAggregator.Factory<I, A> fold,
            @Nullable Consumer<KStream<K, I>> routeLate) {
        Graph graph = input.builder.graph;
        Serde<K> keys = graph.require(input.keySerde, "key", "aggregate '" + name + "'");
        if (windows.kind() == Windows.Kind.SESSION && !aggregator.canMerge()) {
            graph.addError("aggregate '" + name + "' has session windows, which can grow together. Add withMerge.");
        }
        WindowedStore<K, A, R> stored = new WindowedStore<>(
                new TableSpec<>(
                        graph.store(name, aggregator.serde()),
                        TableSpec.Kind.WINDOWED,
                        keys,
                        aggregator.finisher(),
                        null),
                graph.store(name + "-index", Serdes.ByteArray()),
                windows,
                aggregator);
        graph.expose(stored.table());
        Node node = graph.add("window", input.node)
                .named(name)
                .definedBy(aggregator::definition)
                .keyed()
                .uses(stored.table().store())
                .uses(stored.index())
                .usesTime(graph.timeStore(name));
        if (windows.givesFinalResults()) {
            node.cannotBeSwept("the final results of '" + name
                    + "' are passed on only once. To go on from now, aggregate its toStream()");
        }
        Node results = routeLate == null ? node : graph.add("results", node).standsFor(node);
        if (windows.givesFinalResults()) {
            results.delaysRecords();
        }
        Node late = routeLate == null ? null : graph.add("late", node);
        node.runs(context -> new WindowOperator<>(
                context,
                stored,
                fold,
                results.children().isEmpty() ? null : late == null ? context.downstream() : context.downstream(results),
                late == null ? null : context.downstream(late)));
        if (routeLate != null && late != null) {
            routeLate.accept(input.continueAt(late));
        }
        // The session serde keeps both ends, and so suits every kind of window.
        Serde<Windowed<K>> windowedKeys = WindowedSerdes.session(keys);
        return new WindowedTable<>(
                new KTable<>(input.builder, results, windowedKeys, aggregator.resultSerde(), stored),
                windows,
                stored,
                List.of(new ExpiredWindowFilter.Source(windows, graph.timeStore(name))));
    }
}
