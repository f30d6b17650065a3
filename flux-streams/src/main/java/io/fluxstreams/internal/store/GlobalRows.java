package io.fluxstreams.internal.store;

import io.fluxstreams.error.UnavailableException;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.SerdeTraits;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.record.JsonSerde;
import io.fluxstreams.record.SchemaSerde;
import io.fluxstreams.state.Batch;
import io.fluxstreams.state.ByteReader;
import io.fluxstreams.state.Cursor;
import io.fluxstreams.state.Entry;
import io.fluxstreams.state.KeyRange;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Turns the records of a global table's topic into rows. Other producers write that topic, and may spell a key
 * differently from the table's serde, as Python does with its spaces in JSON. Lookups compare bytes, so each key is read
 * and written again. A value keeps its bytes, and its record's headers if the serde reads any.
 *
 * <p>Thread-safe if the serdes are.
 */
public final class GlobalRows {
    private static final Logger LOG = LoggerFactory.getLogger(GlobalRows.class);
    private static final int MOVES_PER_BATCH = 1_000;

    private final String table;
    private final TopicCodec<Object> keys;
    private final TopicCodec<?> values;
    private final boolean rewritesKeys;
    private final AtomicBoolean warned = new AtomicBoolean();

    @SuppressWarnings("unchecked") // Keys are written only after this serde has read them.
    private GlobalRows(TableSpec<?, ?, ?> spec, String topic) {
        this.table = spec.name();
        this.keys = TopicCodec.forKeys((Serde<Object>) spec.keySerde(), topic);
        this.values = new TopicCodec<>(spec.store().serde(), topic);
        this.rewritesKeys = !SerdeTraits.isBuiltIn(spec.keySerde().deserializer());
    }

    /** Null if the table's records are its rows as they stand, which is so for every table that is not global. */
    public static @Nullable GlobalRows of(TableSpec<?, ?, ?> table) {
        String topic = table.globalTopic();
        GlobalRows rows = topic == null ? null : new GlobalRows(table, topic);
        return rows != null && (rows.rewritesKeys || rows.values.usesHeaders()) ? rows : null;
    }

    /** What the bytes of its keys depend on, as text. Null if its serde does not know its schema yet. */
    public static @Nullable String keyLayout(TableSpec<?, ?, ?> table) {
        try {
            Map<String, String> parts = table.keySerde() instanceof SchemaSerde<?> keys
                    ? keys.forKeys(null).keyLayout()
                    : Map.of();
            return parts.isEmpty() ? "" : new TreeMap<>(parts).toString();
        } catch (UnavailableException | SerializationException e) {
            return null;
        }
    }

    /** A global table's keys decide no partition and are all written here, so they can always be canonical. */
    static <K> Serde<K> keySerde(Serde<K> given) {
        return given instanceof JsonSerde<K> json ? json.forCanonicalKeys() : given;
    }

    /** The record, with the key and value that its row has. */
    public InputRecord toRow(InputRecord record) {
        byte[] key = record.key();
        byte[] value = record.value();
        if (key == null) {
            return record;
        }
        return new InputRecord(
                record.topicPartition(),
                record.offset(),
                record.timestamp(),
                rewritesKeys ? rewrite(key, () -> keys.read(key.clone(), copy(record.headers()))) : key,
                value == null ? null : values.toStored(value, record.headers()),
                null);
    }

    /**
     * Moves the rows of a store that holds its topic's keys unchanged, as 0.1.0's do. Of two rows that turn out to have
     * one key, the later stays. The topic may no longer have these rows, so the store cannot simply be rebuilt.
     */
    public void moveRows(ByteReader store, Consumer<Batch> writer) {
        if (!rewritesKeys) {
            return;
        }
        KeyRange rest = KeyRange.all();
        while (rest != null) {
            Map<ByteBuffer, byte[]> moved = new HashMap<>();
            Batch batch = new Batch();
            try (Cursor cursor = store.scan(rest)) {
                rest = null;
                for (Entry row = cursor.next(); row != null; row = cursor.next()) {
                    byte[] old = row.key();
                    byte[] key = rewrite(old, () -> keys.read(old.clone()));
                    if (!Arrays.equals(key, old)) {
                        byte[] other = moved.computeIfAbsent(ByteBuffer.wrap(key), unused -> store.get(key));
                        if (other == null || RowLayout.timestamp(other) < RowLayout.timestamp(row.value())) {
                            moved.put(ByteBuffer.wrap(key), row.value());
                            batch.put(key, row.value());
                        }
                        batch.delete(old);
                    }
                    if (moved.size() == MOVES_PER_BATCH) {
                        rest = KeyRange.all().after(old);
                        break;
                    }
                }
            }
            writer.accept(batch);
        }
    }

    /** A key that the serde cannot read keeps its bytes: no lookup can ask for it, and scans report it. */
    private byte[] rewrite(byte[] bytes, Supplier<@Nullable Object> reader) {
        try {
            Object key = reader.get();
            return key == null ? bytes : keys.write(key);
        } catch (RuntimeException e) {
            if (isOutage(e)) {
                throw e;
            }
            if (!warned.getAndSet(true)) {
                LOG.warn(
                        "The key serde of global table '{}' fails on a key in its topic. Such rows are kept under the"
                                + " producer's bytes, where lookups may miss them. This is logged once.",
                        table,
                        e);
            }
            return bytes;
        }
    }

    /** Some deserializers remove the headers that they read. */
    private @Nullable Headers copy(@Nullable Headers headers) {
        if (!keys.usesHeaders()) {
            return null;
        }
        return headers == null ? new RecordHeaders() : new RecordHeaders(headers.toArray());
    }

    /** A registry that does not answer says nothing about the key, so the row must not be stored under a guess. */
    private static boolean isOutage(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof RetriableException
                    || cause instanceof TimeoutException
                    || cause instanceof SocketException
                    || cause instanceof SocketTimeoutException
                    || cause instanceof UnknownHostException) {
                return true;
            }
        }
        return false;
    }
}
