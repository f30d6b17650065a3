package io.fluxstreams.internal.task;

import io.fluxstreams.state.ByteReader;
import io.fluxstreams.state.Cursor;
import io.fluxstreams.state.Entry;
import io.fluxstreams.state.KeyRange;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** A store's committed keys in order, a page at a time. No value is decoded, since its serde may have changed. */
final class StoredKeys {
    private static final int PAGE = 256;

    private final ByteReader store;
    private final Queue<byte[]> page = new ArrayDeque<>();
    private @Nullable KeyRange unread;

    StoredKeys(ByteReader store, byte[] from) {
        this.store = store;
        this.unread = KeyRange.range(from, null);
    }

    byte @Nullable [] peek() {
        KeyRange range = unread;
        if (page.isEmpty() && range != null) {
            unread = null;
            try (Cursor cursor = store.scan(range)) {
                for (Entry entry = cursor.next(); entry != null; entry = cursor.next()) {
                    page.add(entry.key());
                    if (page.size() == PAGE) {
                        unread = range.after(entry.key());
                        break;
                    }
                }
            }
        }
        return page.peek();
    }

    byte @Nullable [] poll() {
        return peek() == null ? null : page.remove();
    }
}
