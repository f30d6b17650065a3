package io.fluxstreams.internal.operator.table;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.SerdeTraits;
import io.fluxstreams.internal.format.TopicEncoder;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.ByteMap;
import io.fluxstreams.internal.store.CacheEntry;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.common.serialization.Serde;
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
    private final Function<CacheEntry<S>, @Nullable OutputRecord> encodeRow;
    private final ByteMap<Latest> byKey = new ByteMap<>();
    private final List<Latest> changes = new ArrayList<>();

    private TableSink(
            OperatorContext context,
            TopicEncoder<K, V> encoder,
            Supplier<List<CacheEntry<S>>> changedRows,
            Function<CacheEntry<S>, @Nullable OutputRecord> encodeRow) {
        this.context = context;
        this.encoder = encoder;
        this.changedRows = changedRows;
        this.encodeRow = encodeRow;
    }

    /** The sink of a stored table. The function gives the record for a changed row without its value, or null for none. */
    public static <K, S, V> Operator<K, RowChange<V>> ofStored(
            OperatorContext context,
            Topic<K, V> topic,
            TableSpec<?, S, V> table,
            Function<CacheEntry<S>, @Nullable StreamRecord<K, V>> toRecord) {
        CachedStore<S> store = context.store(table.store());
        TopicEncoder<K, V> encoder = new TopicEncoder<>(topic, context::partitionCount);
        Serde<S> serde = table.store().serde();
        boolean sameBytes = table.finish().equals(Function.identity())
                && topic.valueSerde().equals(serde)
                && topic.partitioner() == null
                && SerdeTraits.writesAlikeEverywhere(serde);
        return new TableSink<>(context, encoder, store::changed, row -> {
            StreamRecord<K, V> record = toRecord.apply(row);
            if (record == null) {
                return null;
            }
            if (sameBytes) {
                return encoder.encode(record, store.serialized(row));
            }
            S stored = store.read(row);
            return encoder.encode(
                    record.withValue(stored == null ? null : table.finish().apply(stored)));
        });
    }

    public static <K, V> Operator<K, RowChange<V>> ofDerived(OperatorContext context, Topic<K, V> topic) {
        TopicEncoder<K, V> encoder = new TopicEncoder<>(topic, context::partitionCount);
        return new TableSink<K, Object, V>(context, encoder, List::of, row -> null);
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
                OutputRecord record = encodeRow.apply(row);
                if (record != null) {
                    context.write(record);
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
