package io.fluxstreams;

import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.internal.aggregation.Aggregator;
import io.fluxstreams.internal.operator.table.ChangeSender;
import io.fluxstreams.internal.operator.table.RowChange;
import io.fluxstreams.internal.operator.table.TableAggregator;
import io.fluxstreams.internal.plan.Node;
import java.util.Objects;
import java.util.function.BinaryOperator;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * A table whose rows are grouped by a new key. When a row changes, its old value is subtracted from its old group and
 * its new value added to its new one, in one update where the group is the same. A group that empties stays.
 *
 * @param <K> the type of the new keys
 * @param <V> the type of the values
 */
public final class GroupedTable<K, V> {
    private final KStream<K, RowChange<V>> changes;
    private final Serde<K> keySerde;
    private final @Nullable Serde<V> valueSerde;

    GroupedTable(Topology.Builder builder, Node regrouped, Serde<K> keySerde, @Nullable Serde<V> valueSerde) {
        this.changes = new KStream<>(
                builder, regrouped, keySerde, valueSerde == null ? null : RowChange.serde(valueSerde), true);
        this.keySerde = keySerde;
        this.valueSerde = valueSerde;
    }

    /** The number of rows in each group. */
    public KTable<K, Long> count(String name) {
        return aggregate(name, Aggregations.counting());
    }

    /** The values of each group, combined. */
    public KTable<K, V> reduce(String name, BinaryOperator<V> adder, BinaryOperator<V> subtractor) {
        Serde<V> values = changes.builder.graph.require(valueSerde, "value", "reduce '" + name + "'");
        return aggregate(name, Aggregations.reducing(adder, values).withSubtract(subtractor));
    }

    /** The aggregate of each group. The aggregation must be able to {@linkplain Aggregation#withSubtract subtract}. */
    public <A, R> KTable<K, R> aggregate(String name, Aggregation<? super V, A, R> aggregation) {
        return aggregate(name, Aggregator.<V, A, R>of(aggregation).forTables());
    }

    private <A, R> KTable<K, R> aggregate(String name, Aggregator<V, A, R> aggregator) {
        if (!aggregator.canSubtract()) {
            changes.builder.graph.addError(
                    "aggregate '" + name + "' groups a table, so its aggregation must subtract. Add withSubtract."
                            + " For a minimum or a maximum, use minOf or maxOf.");
        }
        if (!aggregator.multisets().isEmpty()) {
            return OrderedTables.aggregate(changes.builder, name, partitioned(name), keySerde, aggregator);
        }
        return KTable.aggregatedBy(
                changes.builder,
                name,
                partitioned(name),
                keySerde,
                aggregator,
                (context, table) -> new TableAggregator<>(context, table, aggregator, null));
    }

    private Node partitioned(String name) {
        return changes.partitioned(name)
                .runs(context -> new ChangeSender<>(context, keySerde, Objects.requireNonNull(changes.valueSerde)));
    }
}
