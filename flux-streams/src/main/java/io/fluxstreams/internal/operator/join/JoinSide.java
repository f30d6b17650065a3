package io.fluxstreams.internal.operator.join;

import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.operator.table.IndexEntry;
import io.fluxstreams.internal.operator.table.Indexer;
import io.fluxstreams.internal.operator.table.OrderedIndex;
import io.fluxstreams.internal.operator.table.OrderedIndex.Section;
import io.fluxstreams.internal.operator.table.RowChange;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.record.StreamRecord;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.function.BiFunction;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one table of a many-to-many join in an {@link OrderedIndex}, and tells the {@link PairJoiner} of each change.
 *
 * <p>A group is {@code 0x01} and the join key. A row without one that the join keeps is alone in the group {@code 0x00}, 0
 * for left or 1 for right, and its key. A position is the row's key, and a group's summary counts its rows.
 */
public final class JoinSide<V> implements Operator<byte[], RowChange<IndexEntry<V>>> {
    /**
     * One table of the join.
     *
     * @param kept whether its rows give a result even without a match
     */
    public record Spec<K, V>(StoreSpec<byte[]> store, Serde<K> keys, Serde<V> values, boolean kept) {
        TopicCodec<K> keyCodec(OperatorContext context) {
            return TopicCodec.forKeys(IndexEntry.rowKeys(keys), store.changelog(context.applicationId()));
        }

        TopicCodec<V> valueCodec(OperatorContext context) {
            return new TopicCodec<>(values, store.changelog(context.applicationId()));
        }

        /** The operator that sends this table's changes to the tasks of their join keys. */
        public <J> Operator<K, RowChange<V>> indexer(
                OperatorContext context,
                int side,
                BiFunction<? super K, ? super V, ? extends @Nullable J> joinKey,
                TopicCodec<J> joinKeys) {
            TopicCodec<K> rowKeys = keyCodec(context);
            return new Indexer<K, V, byte[], V>(
                    context,
                    rowKeys,
                    (key, value) -> {
                        J on = joinKey.apply(key, value);
                        if (on != null) {
                            return place(joinKeys.write(on), (byte) 1);
                        }
                        return kept ? place(rowKeys.write(key), (byte) 0, (byte) side) : null;
                    },
                    (key, value) -> value);
        }

        private static Indexer.Place<byte[]> place(byte[] key, byte... marks) {
            byte[] group = ByteBuffer.allocate(marks.length + key.length)
                    .put(marks)
                    .put(key)
                    .array();
            return new Indexer.Place<>(group, OrderedIndex.START);
        }
    }

    /**
     * A row that has been written or deleted.
     *
     * @param alone whether it is the first of its group on this side, or was the last
     */
    @SuppressWarnings("ArrayRecordComponent")
    record Changed(byte[] position, boolean alone) {}

    private final OperatorContext context;
    private final Downstream<byte[], Changed> downstream;
    private final String name;
    private final OrderedIndex index;
    private final TopicCodec<V> values;

    public JoinSide(OperatorContext context, Spec<?, V> spec) {
        this.context = context;
        this.downstream = context.downstream();
        this.name = spec.store().name();
        this.index = new OrderedIndex(context.store(spec.store()));
        this.values = spec.valueCodec(context);
    }

    @Override
    public void accept(StreamRecord<byte[], RowChange<IndexEntry<V>>> record) {
        byte[] group = Objects.requireNonNull(record.key());
        RowChange<IndexEntry<V>> change = Objects.requireNonNull(record.value());
        IndexEntry<V> entry = Objects.requireNonNull(change.after() != null ? change.after() : change.before());
        V row = entry.row();
        boolean existed = index.get(Section.ENTRY, group, entry.position()) != null;
        try {
            byte[] value = row == null ? null : values.write(row);
            index.put(Section.ENTRY, group, entry.position(), value, record.timestamp());
        } catch (Exception e) {
            throw IndexEntry.stop(context, name, record, e);
        }
        boolean alone = false;
        if (existed == (row == null)) {
            long count = index.add(Section.SUMMARY, group, OrderedIndex.START, existed ? -1 : 1, record.timestamp());
            alone = count == (existed ? 0 : 1);
        }
        downstream.forward(record.withValue(new Changed(entry.position(), alone)));
    }
}
