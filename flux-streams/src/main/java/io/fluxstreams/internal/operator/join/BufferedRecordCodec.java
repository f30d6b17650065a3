package io.fluxstreams.internal.operator.join;

import io.fluxstreams.internal.format.LengthPrefixed;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.record.StreamRecord;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * Turns a stream's records into rows of a store, and back.
 *
 * <p>A row is the number of headers, each header's name (UTF-8) and value, and then the record's value. The number is a
 * big-endian int32, and so is the length before each name and header value, with -1 for null. The key {@code 0x00} has
 * the next sequence number (int64), which keeps records of equal key and timestamp apart, even in a compacted changelog.
 * While the store is {@linkplain #setGuarded guarded}, the byte {@code 0xFF} comes before that number.
 *
 * <p>Only {@code inOrder} keeps records with a null value. Their number of headers has its bits inverted.
 */
final class BufferedRecordCodec<K, V> {
    private static final byte[] SEQUENCE = {0};
    private static final byte GUARD = (byte) 0xFF;
    private static final Header[] NO_HEADERS = {};

    private final CachedStore<byte[]> store;
    private final TopicCodec<K> keys;
    private final TopicCodec<V> values;
    private long sequence;
    private boolean guarded;

    BufferedRecordCodec(CachedStore<byte[]> store, Serde<K> keySerde, Serde<V> valueSerde) {
        this.store = store;
        this.keys = store.codec(keySerde);
        this.values = store.valueCodec(valueSerde);
        byte[] stored = store.read(store.entry(SEQUENCE));
        this.guarded = stored != null && isGuard(stored);
        this.sequence = stored == null ? 0 : ByteBuffer.wrap(stored).getLong(guarded ? 1 : 0);
    }

    /** How many records have been stored, which is the sequence number of the next. */
    long sequence() {
        return sequence;
    }

    long nextSequence() {
        saveSequence(sequence + 1);
        return sequence++;
    }

    /** Whether a row is a sequence number that must be written in a version which release 0.1.0 refuses. */
    static boolean isGuard(byte[] row) {
        return row.length > 0 && row[0] == GUARD;
    }

    /** Marks the store as holding rows that release 0.1.0 would overlook, or takes the mark away. */
    void setGuarded(boolean needed) {
        if (guarded != needed) {
            guarded = needed;
            saveSequence(sequence);
        }
    }

    private void saveSequence(long next) {
        ByteBuffer row = guarded ? ByteBuffer.allocate(1 + Long.BYTES).put(GUARD) : ByteBuffer.allocate(Long.BYTES);
        store.put(SEQUENCE, row.putLong(next).array(), OutputRecord.NO_TIMESTAMP);
    }

    byte[] key(K key) {
        return keys.write(key);
    }

    byte[] row(StreamRecord<K, V> record) {
        V given = record.value();
        byte[] value = given == null ? new byte[0] : values.write(given);
        Header[] headers = record.hasHeaders() ? record.headers().toArray() : NO_HEADERS;
        int size = Integer.BYTES + value.length;
        for (Header header : headers) {
            size += LengthPrefixed.size(name(header)) + LengthPrefixed.size(header.value());
        }
        ByteBuffer out = ByteBuffer.allocate(size).putInt(given == null ? ~headers.length : headers.length);
        for (Header header : headers) {
            LengthPrefixed.put(out, name(header));
            LengthPrefixed.put(out, header.value());
        }
        return out.put(value).array();
    }

    V value(byte[] key, byte[] row) {
        ByteBuffer in = ByteBuffer.wrap(row);
        headers(in);
        return rest(key, in);
    }

    StreamRecord<K, V> record(byte[] key, byte[] row, long timestamp) {
        ByteBuffer in = ByteBuffer.wrap(row);
        Headers headers = headers(in);
        V value = row[0] < 0 ? null : rest(key, in);
        StreamRecord<K, V> record = StreamRecord.of(store.decode(keys, key, key), value, timestamp);
        return headers == null ? record : record.withHeaders(headers);
    }

    private V rest(byte[] key, ByteBuffer in) {
        byte[] value = new byte[in.remaining()];
        in.get(value);
        return store.decode(values, value, key);
    }

    private static @Nullable Headers headers(ByteBuffer in) {
        int stored = in.getInt();
        int count = stored < 0 ? ~stored : stored;
        if (count == 0) {
            return null;
        }
        Headers headers = new RecordHeaders();
        for (int i = 0; i < count; i++) {
            headers.add(
                    new String(Objects.requireNonNull(LengthPrefixed.get(in)), StandardCharsets.UTF_8),
                    LengthPrefixed.get(in));
        }
        return headers;
    }

    private static byte[] name(Header header) {
        return header.key().getBytes(StandardCharsets.UTF_8);
    }
}
