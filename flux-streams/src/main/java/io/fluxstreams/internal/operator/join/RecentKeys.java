package io.fluxstreams.internal.operator.join;

import java.nio.ByteBuffer;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** All the rows of the keys that were last looked up, where those are few. It saves a seek for each record of a busy key. */
final class RecentKeys<V> {
    private static final int MAX_BYTES = 128 << 10;
    private static final int OVERHEAD = 96;

    private final Map<ByteBuffer, List<BufferedRow<V>>> rows = new LinkedHashMap<>(16, 0.75f, true);
    private long bytes;

    @Nullable
    List<BufferedRow<V>> get(byte[] key) {
        return rows.get(ByteBuffer.wrap(key));
    }

    /** The key must not be there yet. */
    void put(byte[] key, List<BufferedRow<V>> all) {
        long weight = weight(key, all);
        if (weight > MAX_BYTES / 16) {
            return;
        }
        rows.put(ByteBuffer.wrap(key.clone()), all);
        bytes += weight;
        for (Iterator<Map.Entry<ByteBuffer, List<BufferedRow<V>>>> oldest =
                        rows.entrySet().iterator();
                bytes > MAX_BYTES;
                oldest.remove()) {
            Map.Entry<ByteBuffer, List<BufferedRow<V>>> entry = oldest.next();
            bytes -= weight(entry.getKey().array(), entry.getValue());
        }
    }

    void forget(byte[] key) {
        List<BufferedRow<V>> old = rows.remove(ByteBuffer.wrap(key));
        bytes -= old == null ? 0 : weight(key, old);
    }

    private long weight(byte[] key, List<BufferedRow<V>> all) {
        long weight = (long) OVERHEAD + key.length;
        for (BufferedRow<V> row : all) {
            weight += OVERHEAD + row.bytes();
        }
        return weight;
    }
}
