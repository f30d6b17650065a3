package io.fluxstreams.internal.operator.join;

import io.fluxstreams.internal.store.Immutables;
import io.fluxstreams.internal.store.StoredRow;
import io.fluxstreams.internal.store.WindowKeys;
import org.jspecify.annotations.Nullable;

/** A row of a {@link JoinWindowBuffer}. A value that cannot change is decoded only once, however many records match it. */
final class BufferedRow<V> {
    private final StoredRow<byte[]> stored;
    private @Nullable V immutable;

    BufferedRow(StoredRow<byte[]> stored) {
        this.stored = stored;
    }

    byte[] key() {
        return stored.key();
    }

    long timestamp() {
        return stored.timestamp();
    }

    int bytes() {
        return stored.key().length + stored.value().length;
    }

    V value(BufferedRecordCodec<?, V> codec) {
        if (immutable != null) {
            return immutable;
        }
        V value = codec.value(WindowKeys.key(stored.key()), stored.value());
        immutable = value != null && Immutables.test(value) ? value : null;
        return value;
    }
}
