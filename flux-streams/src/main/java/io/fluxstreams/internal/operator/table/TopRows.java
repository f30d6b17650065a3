package io.fluxstreams.internal.operator.table;

import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.operator.table.OrderedIndex.Section;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.store.StoredRow;
import io.fluxstreams.record.StreamRecord;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * Keeps all rows of each group in an {@link OrderedIndex}, and the first few of them as one row of a table.
 *
 * <p>A group's summary is its <em>cutoff</em>: the position of the last row in its list, if that is full. A change beyond
 * the cutoff touches only the index. When a row leaves the list, one seek from the cutoff finds the next. Where ties are
 * kept, the cutoff is only the sort key of that row, and every position that begins with it is in the list.
 */
public final class TopRows<G, E> implements Operator<G, RowChange<IndexEntry<E>>> {
    private final OperatorContext context;
    private final String name;
    private final int size;
    private final @Nullable Function<E, byte[]> sortKeys;
    private final OrderedIndex index;
    private final TopicCodec<G> groups;
    private final TopicCodec<E> rows;
    private final TableWriter<G, List<IndexEntry<E>>, ?> writer;
    private final Comparator<IndexEntry<E>> byPosition =
            Comparator.comparing(IndexEntry::position, Arrays::compareUnsigned);

    /** @param sortKeys gives a row's sort key if ties are kept, and is otherwise null */
    public TopRows(
            OperatorContext context,
            StoredTable<G, List<IndexEntry<E>>, ?> table,
            StoreSpec<byte[]> entries,
            Serde<E> rows,
            int size,
            @Nullable Function<E, byte[]> sortKeys) {
        this.context = context;
        this.name = table.spec().name();
        this.size = size;
        this.sortKeys = sortKeys;
        this.index = new OrderedIndex(context.store(entries));
        this.groups = context.store(table.spec().store()).codec(table.spec().keySerde());
        this.rows = context.store(entries).valueCodec(rows);
        this.writer = new TableWriter<>(context, table);
    }

    @Override
    public void start() {
        writer.start();
    }

    @Override
    public void accept(StreamRecord<G, RowChange<IndexEntry<E>>> record) {
        try {
            apply(record, Objects.requireNonNull(record.key()), Objects.requireNonNull(record.value()));
        } catch (Exception e) {
            throw IndexEntry.stop(context, name, record, e);
        }
    }

    @Override
    public void acceptApplied(StreamRecord<G, RowChange<IndexEntry<E>>> record) {
        writer.restate(record, Objects.requireNonNull(record.key()));
    }

    private void apply(StreamRecord<G, ?> record, G key, RowChange<IndexEntry<E>> change) {
        byte[] group = groups.write(key);
        IndexEntry<E> removed = change.before();
        IndexEntry<E> added = change.after();
        if (removed != null) {
            index.put(Section.ENTRY, group, removed.position(), null, record.timestamp());
        }
        if (added != null) {
            byte[] row = rows.write(Objects.requireNonNull(added.row()));
            index.put(Section.ENTRY, group, added.position(), row, record.timestamp());
        }
        StoredRow<byte[]> summary = index.get(Section.SUMMARY, group, OrderedIndex.START);
        byte[] cutoff = summary == null ? null : summary.value();
        IndexEntry<E> leaving = ifWithin(removed, cutoff);
        IndexEntry<E> entering = ifWithin(added, cutoff);
        if (leaving != null || entering != null) {
            writer.update(record, key, (stored, unused) -> {
                List<IndexEntry<E>> top = stored == null ? new ArrayList<>() : stored;
                replace(top, leaving, entering);
                fit(top, group, cutoff, record.timestamp());
                return top.isEmpty() ? null : top;
            });
        }
    }

    private @Nullable IndexEntry<E> ifWithin(@Nullable IndexEntry<E> entry, byte @Nullable [] cutoff) {
        return entry == null || cutoff == null || isWithin(entry.position(), cutoff) ? entry : null;
    }

    private boolean isWithin(byte[] position, byte[] cutoff) {
        int length = sortKeys == null ? position.length : Math.min(position.length, cutoff.length);
        return Arrays.compareUnsigned(position, 0, length, cutoff, 0, cutoff.length) <= 0;
    }

    /** Null unless the list is full. */
    private byte @Nullable [] cutoffOf(List<IndexEntry<E>> top) {
        if (top.size() < size) {
            return null;
        }
        IndexEntry<E> last = top.get(size - 1);
        return sortKeys == null ? last.position() : sortKeys.apply(Objects.requireNonNull(last.row()));
    }

    /** Under at-least-once a change can come twice, so the one may be absent and the other present. */
    private void replace(List<IndexEntry<E>> top, @Nullable IndexEntry<E> leaving, @Nullable IndexEntry<E> entering) {
        int from = leaving == null ? -1 : Collections.binarySearch(top, leaving, byPosition);
        if (from >= 0) {
            top.remove(from);
        }
        if (entering != null) {
            int to = Collections.binarySearch(top, entering, byPosition);
            if (to >= 0) {
                top.set(to, entering);
            } else {
                top.add(-to - 1, entering);
            }
        }
    }

    /** Trims or refills a list that has gained or lost one row, and stores its new cutoff. */
    private void fit(List<IndexEntry<E>> top, byte[] group, byte @Nullable [] cutoff, long timestamp) {
        byte[] last = cutoffOf(top);
        if (last != null) {
            while (!isWithin(top.get(top.size() - 1).position(), last)) {
                top.remove(top.size() - 1);
            }
        } else if (cutoff != null) {
            refill(top, group, cutoff);
            last = cutoffOf(top);
        }
        if (!Arrays.equals(last, cutoff)) {
            index.put(Section.SUMMARY, group, OrderedIndex.START, last, timestamp);
        }
    }

    private void refill(List<IndexEntry<E>> top, byte[] group, byte[] oldCutoff) {
        byte[] after = (sortKeys == null || top.isEmpty())
                ? oldCutoff
                : top.get(top.size() - 1).position();
        byte[] cutoff = null;
        do {
            StoredRow<byte[]> next = index.next(group, OrderedIndex.START, after);
            if (next == null) {
                return;
            }
            after = OrderedIndex.positionOf(next.key());
            if (cutoff != null && !isWithin(after, cutoff)) {
                return;
            }
            top.add(new IndexEntry<>(after, index.decode(rows, next.value(), next.key())));
            cutoff = cutoff != null ? cutoff : cutoffOf(top);
        } while (sortKeys != null);
    }
}
