package io.fluxstreams.internal.operator.table;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.TopicEncoder;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.ByteMap;
import io.fluxstreams.internal.store.CacheEntry;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Writes a table to a topic: as an epoch is sealed, the last change of each key in it.
 *
 * <p>A stored table's cache already knows those changes, so its sink takes no records and costs nothing per update. A
 * derived table has no store, so its sink takes every change and keeps the last of each key.
 */
public final class TableSink<K, S, V> implements Operator<K, RowChange<V>> {
    private static final int ENTRY_BYTES = 192;

    private static final class Latest extends ByteMap.Entry {
        OutputRecord output;
        StreamRecord<?, ?> cause;
        int retained;

        Latest(byte[] key, OutputRecord output, StreamRecord<?, ?> cause) {
            super(key);
            this.output = output;
            this.cause = cause;
        }
    }

    private final OperatorContext context;
    private final TopicEncoder<K, V> encoder;
    private final Supplier<List<CacheEntry<S>>> changedRows;
    private final Function<CacheEntry<S>, @Nullable StreamRecord<K, V>> toRecord;
    private final ByteMap<Latest> byKey = new ByteMap<>();
    private final List<Latest> changes = new ArrayList<>();

    private TableSink(
            OperatorContext context,
            Topic<K, V> topic,
            Supplier<List<CacheEntry<S>>> changedRows,
            Function<CacheEntry<S>, @Nullable StreamRecord<K, V>> toRecord) {
        this.context = context;
        this.encoder = new TopicEncoder<>(topic, context::partitionCount);
        this.changedRows = changedRows;
        this.toRecord = toRecord;
    }

    /** The sink of a stored table. The function gives the record for a changed row, or null to write none. */
    public static <K, S, V> Operator<K, RowChange<V>> ofStored(
            OperatorContext context,
            Topic<K, V> topic,
            CachedStore<S> store,
            Function<CacheEntry<S>, @Nullable StreamRecord<K, V>> toRecord) {
        return new TableSink<>(context, topic, store::changed, toRecord);
    }

    public static <K, V> Operator<K, RowChange<V>> ofDerived(OperatorContext context, Topic<K, V> topic) {
        return new TableSink<K, Object, V>(context, topic, List::of, row -> null);
    }

    @Override
    public void accept(StreamRecord<K, RowChange<V>> record) {
        OutputRecord output = encoder.encode(
                record.withValue(Objects.requireNonNull(record.value()).after()));
        byte[] key = output.key();
        if (key == null) {
            context.write(output);
            return;
        }
        StreamRecord<?, ?> cause = record.with(null, null);
        Latest latest = byKey.get(key);
        if (latest == null) {
            latest = new Latest(key, output, cause);
            byKey.add(latest);
            changes.add(latest);
        } else {
            latest.output = output;
            latest.cause = cause;
        }
        int growth = ENTRY_BYTES + output.size() - latest.retained;
        if (growth > 0) {
            latest.retained += growth;
            context.retain(growth);
        }
    }

    @Override
    public void flush() {
        for (CacheEntry<S> row : changedRows.get()) {
            try {
                StreamRecord<K, V> record = toRecord.apply(row);
                if (record != null) {
                    context.write(encoder.encode(record));
                }
            } catch (Exception e) {
                context.fail(null, Phase.WRITING, e);
            }
        }
        for (Latest change : changes) {
            try {
                context.write(change.output);
            } catch (Exception e) {
                context.fail(change.cause, Phase.WRITING, e);
            }
        }
        changes.clear();
        byKey.clear();
    }
}
