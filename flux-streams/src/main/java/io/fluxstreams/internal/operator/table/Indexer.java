package io.fluxstreams.internal.operator.table;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.record.StreamRecord;
import java.util.Objects;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Turns a table's changes into those of an {@link OrderedIndex}, keyed by their group. A row that stays in its group gives
 * one change; one that moves is first taken out of the old group. A row on which the function fails counts as absent.
 */
public final class Indexer<K, V, G, E> implements Operator<K, RowChange<V>> {
    /** Where a row belongs. */
    @SuppressWarnings("ArrayRecordComponent")
    public record Place<G>(G group, byte[] sortKey) {}

    private final OperatorContext context;
    private final Downstream<G, RowChange<IndexEntry<E>>> downstream;
    private final TopicCodec<K> keys;
    private final BiFunction<K, V, @Nullable Place<G>> locate;
    private final BiFunction<K, V, E> content;

    /**
     * @param locate gives null for a row that is left out
     * @param content gives what the index keeps of a row
     */
    public Indexer(
            OperatorContext context,
            TopicCodec<K> keys,
            BiFunction<K, V, @Nullable Place<G>> locate,
            BiFunction<K, V, E> content) {
        this.context = context;
        this.downstream = context.downstream();
        this.keys = keys;
        this.locate = locate;
        this.content = content;
    }

    @Override
    public void accept(StreamRecord<K, RowChange<V>> record) {
        K key = Objects.requireNonNull(record.key());
        RowChange<V> change = Objects.requireNonNull(record.value());
        byte[] rowKey = keys.write(key);
        Place<G> from = RowChange.reapply(context, record, locate, key, change.before());
        IndexEntry<E> removed = from == null ? null : new IndexEntry<>(OrderedIndex.concat(from.sortKey, rowKey), null);
        V value = change.after();
        Place<G> to = value == null ? null : place(record, key, value);
        if (from != null && (to == null || !Objects.deepEquals(from.group, to.group))) {
            downstream.forward(record.with(from.group, new RowChange<>(removed, null)));
            removed = null;
        }
        if (to != null) {
            IndexEntry<E> added = new IndexEntry<>(OrderedIndex.concat(to.sortKey, rowKey), content.apply(key, value));
            downstream.forward(record.with(to.group, new RowChange<>(removed, added)));
        }
    }

    private @Nullable Place<G> place(StreamRecord<K, ?> record, K key, V value) {
        try {
            Place<G> place = locate.apply(key, value);
            if (place == null) {
                context.drop("null-key");
            }
            return place;
        } catch (Exception e) {
            context.fail(record, Phase.PROCESSING, e);
            return null;
        }
    }
}
