package io.fluxstreams.internal.view;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.OrderedCodec.Extent;
import io.fluxstreams.internal.selection.SelectionCriteria;
import io.fluxstreams.internal.store.IndexKeys;
import io.fluxstreams.state.KeyRange;
import io.fluxstreams.table.Indexed;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Selects the rows of a secondary index. Each term is an indexed value, which stands for all its rows in any partition, or
 * the whole {@link Indexed} key of one row.
 */
record IndexFilters(String name, String topic, IndexKeys<Object, Object, Object> index) {
    RowFilter row(Object fullKey) {
        if (!(fullKey instanceof Indexed<?, ?> row)) {
            throw new FluxStreamsException(
                    "Table '" + name + "' is an index, so a row's key is an Indexed. For all rows"
                            + " with a value, scan Selection.key(value).inIndex().");
        }
        return RowFilter.row(index.rowKey(topic, row.key()), bytesOf(row, Extent.WHOLE));
    }

    /** Selects the listed values, plus those that match both the prefix and the bounds. */
    RowFilter filter(SelectionCriteria criteria) {
        List<?> keys = criteria.keys() == null ? List.of() : criteria.keys();
        boolean ranged = criteria.prefix() != null || criteria.from() != null || criteria.to() != null;
        if (!ranged && keys.size() == 1 && keys.get(0) instanceof Indexed<?, ?> only) {
            return row(only);
        }
        List<KeyRange> ranges = new ArrayList<>();
        for (Object key : keys) {
            byte[] bytes = bytesOf(key, Extent.LEADING);
            ranges.add(key instanceof Indexed ? RowFilter.singleKey(bytes) : KeyRange.prefix(bytes));
        }
        if (ranged || criteria.keys() == null) {
            KeyRange range = KeyRange.range(bound(criteria.from()), bound(criteria.to()));
            Object prefix = criteria.prefix();
            ranges.add(prefix == null ? range : range.intersect(KeyRange.prefix(bytesOf(prefix, Extent.PREFIX))));
        }
        return new RowFilter(disjoint(ranges), null, 0, Long.MAX_VALUE);
    }

    private byte @Nullable [] bound(@Nullable Object term) {
        return term == null ? null : bytesOf(term, Extent.LEADING);
    }

    private byte[] bytesOf(Object term, Extent extent) {
        return term instanceof Indexed<?, ?> row
                ? index.serializer().serialize(topic, new Indexed<>(row.index(), row.key()))
                : index.order().write(term, extent);
    }

    /** Sorts the ranges, and joins those that overlap. */
    private static List<KeyRange> disjoint(List<KeyRange> ranges) {
        ranges.removeIf(KeyRange::isEmpty);
        ranges.sort(Comparator.comparing(RowFilter::start, Arrays::compareUnsigned));
        Deque<KeyRange> joined = new ArrayDeque<>();
        for (KeyRange range : ranges) {
            KeyRange last = joined.peekLast();
            if (last == null || !last.contains(RowFilter.start(range))) {
                joined.add(range);
            } else if (last.to() != null && range.contains(last.to())) {
                joined.add(KeyRange.range(joined.removeLast().from(), range.to()));
            }
        }
        return List.copyOf(joined);
    }
}
