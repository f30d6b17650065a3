package io.fluxstreams.internal.operator.join;

import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.operator.table.IndexEntry;
import io.fluxstreams.internal.operator.table.RowChange;
import io.fluxstreams.internal.operator.table.StoredTable;
import io.fluxstreams.internal.operator.table.TableWriter;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.record.StreamRecord;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the result of a many-to-many join, or of a table's {@code flatMap}, whose groups are that table's keys.
 *
 * <p>When rows change their join key, a pair's deletion in its old group and its insertion in the new one come from
 * different tasks, in either order. So a row is stored as a list with an entry for each group that has the pair, and shows
 * the last. Once everything has arrived there is one at most. An entry's position is its group.
 */
public final class PairCollector<K, O> implements Operator<K, RowChange<IndexEntry<O>>> {
    private final OperatorContext context;
    private final String name;
    private final CachedStore<List<IndexEntry<O>>> store;
    private final TopicCodec<K> keys;
    private final TableWriter<K, List<IndexEntry<O>>, O> writer;

    public PairCollector(OperatorContext context, StoredTable<K, List<IndexEntry<O>>, O> table) {
        this.context = context;
        this.name = table.spec().name();
        this.store = context.store(table.spec().store());
        this.keys = store.codec(table.spec().keySerde());
        this.writer = new TableWriter<>(context, table);
    }

    public static <O> O finish(List<IndexEntry<O>> stored) {
        return Objects.requireNonNull(stored.get(stored.size() - 1).row());
    }

    @Override
    public void start() {
        writer.start();
    }

    @Override
    public void accept(StreamRecord<K, RowChange<IndexEntry<O>>> record) {
        K key = Objects.requireNonNull(record.key());
        RowChange<IndexEntry<O>> change = Objects.requireNonNull(record.value());
        IndexEntry<O> result = Objects.requireNonNull(change.after() != null ? change.after() : change.before());
        try {
            if (result.row() != null || store.entry(keys.write(key)).exists()) {
                writer.update(record, key, (stored, unused) -> with(stored, result));
            }
        } catch (Exception e) {
            throw IndexEntry.stop(context, name, record, e);
        }
    }

    @Override
    public void acceptApplied(StreamRecord<K, RowChange<IndexEntry<O>>> record) {
        writer.restate(record, Objects.requireNonNull(record.key()));
    }

    private @Nullable List<IndexEntry<O>> with(@Nullable List<IndexEntry<O>> stored, IndexEntry<O> result) {
        List<IndexEntry<O>> entries = stored == null ? new ArrayList<>(1) : stored;
        int at = 0;
        while (at < entries.size() && !Arrays.equals(entries.get(at).position(), result.position())) {
            at++;
        }
        if (at < entries.size()) {
            entries.remove(at);
        }
        if (result.row() != null) {
            entries.add(at, result);
        }
        return entries.isEmpty() ? null : entries;
    }
}
