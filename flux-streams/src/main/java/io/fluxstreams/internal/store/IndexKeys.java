package io.fluxstreams.internal.store;

import io.fluxstreams.internal.format.OrderedCodec;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.table.Indexed;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.BiFunction;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serializer;
import org.jspecify.annotations.Nullable;

/**
 * What makes a table the secondary index of another, and the serde of its keys: the indexed value as its
 * {@link OrderedCodec} writes it, and then the row's key. A row lies in the partition of that key. Thread-safe.
 */
public final class IndexKeys<I, K, V> implements Serde<Indexed<I, K>> {
    private final TableSpec<K, ?, V> table;
    private final BiFunction<? super K, ? super V, ? extends @Nullable I> function;
    private final OrderedCodec<I> order;

    public IndexKeys(
            TableSpec<K, ?, V> table,
            BiFunction<? super K, ? super V, ? extends @Nullable I> function,
            OrderedCodec<I> order) {
        this.table = table;
        this.function = function;
        this.order = order;
    }

    /** Null unless the serde is that of an index. */
    @SuppressWarnings("unchecked") // Views are typed where they are handed out.
    public static @Nullable IndexKeys<Object, Object, Object> of(Serde<?> keys) {
        return keys instanceof IndexKeys<?, ?, ?> index ? (IndexKeys<Object, Object, Object>) index : null;
    }

    /** The table that is indexed. */
    public TableSpec<K, ?, V> table() {
        return table;
    }

    public OrderedCodec<I> order() {
        return order;
    }

    /** The bytes of the value that a row is indexed by; null if it is left out. */
    public byte @Nullable [] sortKeyOf(K key, V value) {
        return order.writeOrNull(function.apply(key, value));
    }

    public byte[] rowKey(String topic, K key) {
        return TopicCodec.forKeys(table.keySerde(), topic).write(key);
    }

    @Override
    public Serializer<Indexed<I, K>> serializer() {
        return (topic, key) -> {
            byte[] value = order.write(key.index(), OrderedCodec.Extent.WHOLE);
            byte[] row = rowKey(topic, key.key());
            return ByteBuffer.allocate(value.length + row.length)
                    .put(value)
                    .put(row)
                    .array();
        };
    }

    @Override
    public Deserializer<Indexed<I, K>> deserializer() {
        return (topic, bytes) -> {
            ByteBuffer in = ByteBuffer.wrap(bytes);
            I value = order.read(in);
            byte[] row = Arrays.copyOfRange(bytes, in.position(), bytes.length);
            return new Indexed<>(
                    value, TopicCodec.forKeys(table.keySerde(), topic).read(row));
        };
    }
}
