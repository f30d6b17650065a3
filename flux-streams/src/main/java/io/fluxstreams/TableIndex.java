package io.fluxstreams;

import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.internal.format.OrderedCodec;
import io.fluxstreams.internal.operator.table.IndexRekeyer;
import io.fluxstreams.internal.operator.table.StoredTable;
import io.fluxstreams.internal.plan.Graph;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.store.IndexKeys;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.table.Indexed;
import io.fluxstreams.table.SortOrder;
import java.util.Objects;
import java.util.function.BiFunction;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * A secondary index: a copy of a table's rows in the order of a function of them, to be {@linkplain
 * FluxStreams#view(Viewable) viewed}. It lies in the table's own tasks and commits with the table, so a read by value asks
 * every partition.
 *
 * <pre>{@code
 * app.view(byTeam).scan(Selection.key("red").inIndex());
 * }</pre>
 *
 * <p>Its methods change this index for all who use it.
 *
 * @param <I> the type of the indexed values
 * @param <K> the type of the table's keys
 * @param <V> the type of the table's values
 */
public final class TableIndex<I, K, V> implements Viewable<Indexed<I, K>, V> {
    private final KTable<Indexed<I, K>, V> rows;

    private TableIndex(KTable<Indexed<I, K>, V> rows) {
        this.rows = rows;
    }

    /** As {@link KTable#onError}. */
    public TableIndex<I, K, V> onError(ErrorPolicy policy) {
        rows.onError(policy);
        rows.builder.graph.setPolicy(rows.node.parents().get(0), policy);
        return this;
    }

    /** As {@link KTable#inMemory}. */
    public TableIndex<I, K, V> inMemory() {
        rows.inMemory();
        return this;
    }

    /** As {@link KTable#revision}. Raise it with a change of the function. */
    public TableIndex<I, K, V> revision(int revision) {
        rows.revision(revision);
        return this;
    }

    TableSpec<?, ?, ?> viewed() {
        return rows.viewed();
    }

    static <I, K, V> TableIndex<I, K, V> of(
            KTable<K, V> table,
            String name,
            BiFunction<? super K, ? super V, ? extends @Nullable I> function,
            SortOrder<I> order) {
        Objects.requireNonNull(function, "function");
        Graph graph = table.builder.graph;
        // Over HTTP, the rows of an index are authorized as those of the table, which therefore needs a name.
        if (!(table.lookup instanceof StoredTable<K, ?, V> stored)) {
            throw new IllegalArgumentException("Only a stored table can be indexed, and " + table.node + " is derived."
                    + " Call materialize(name) on it. To leave rows out of an index, let its function give null.");
        }
        IndexKeys<I, K, V> keys = new IndexKeys<>(stored.spec(), function, OrderedCodec.of(order));
        Node updates = graph.add("materialize", table.node)
                .named(name)
                .definedBy(() -> "index " + order)
                .runs(context -> new IndexRekeyer<>(context, keys));
        Serde<V> values = graph.require(table.valueSerde, "value", "index '" + name + "'");
        return new TableIndex<>(KTable.latest(table.builder, name, updates, keys, values));
    }
}
