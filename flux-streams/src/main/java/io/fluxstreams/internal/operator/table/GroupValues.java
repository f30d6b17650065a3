package io.fluxstreams.internal.operator.table;

import io.fluxstreams.internal.aggregation.Multiset;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.operator.table.OrderedIndex.Section;
import io.fluxstreams.internal.store.StoredRow;
import io.fluxstreams.record.StreamRecord;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Keeps an aggregation's {@link Multiset}s in an {@link OrderedIndex}. A position is the set's number (big-endian int16)
 * and an element, and its entry counts the rows that have that element.
 */
final class GroupValues<K, V, A> {
    private final OrderedIndex index;
    private final TopicCodec<K> groups;
    private final List<Multiset<V, A>> sets;

    GroupValues(OrderedIndex index, TopicCodec<K> groups, List<Multiset<V, A>> sets) {
        this.index = index;
        this.groups = groups;
        this.sets = sets;
    }

    /** Counts the values that have just been subtracted from an accumulator and added to it, and brings it up to date. */
    A update(StreamRecord<K, ?> record, A accumulator, @Nullable V subtracted, @Nullable V added) {
        byte[] group = groups.write(Objects.requireNonNull(record.key()));
        A result = accumulator;
        for (int i = 0; i < sets.size(); i++) {
            Multiset<V, A> set = sets.get(i);
            byte[] from = subtracted == null ? null : set.element().apply(subtracted);
            byte[] to = added == null ? null : set.element().apply(added);
            if (!Arrays.equals(from, to)) {
                byte[] prefix =
                        ByteBuffer.allocate(Short.BYTES).putShort((short) i).array();
                boolean gained = to != null && add(group, prefix, to, 1, record) == 1;
                byte[] lost = from != null && add(group, prefix, from, -1, record) == 0 ? from : null;
                result = set.update()
                        .apply(result, new Multiset.Outcome(gained, lost, () -> after(group, prefix, lost)));
            }
        }
        return result;
    }

    private long add(byte[] group, byte[] prefix, byte[] element, int amount, StreamRecord<K, ?> cause) {
        return index.add(Section.ENTRY, group, OrderedIndex.concat(prefix, element), amount, cause.timestamp());
    }

    private byte @Nullable [] after(byte[] group, byte[] prefix, byte @Nullable [] element) {
        StoredRow<byte[]> next =
                index.next(group, prefix, OrderedIndex.concat(prefix, Objects.requireNonNull(element)));
        if (next == null) {
            return null;
        }
        byte[] position = OrderedIndex.positionOf(next.key());
        return Arrays.copyOfRange(position, prefix.length, position.length);
    }
}
