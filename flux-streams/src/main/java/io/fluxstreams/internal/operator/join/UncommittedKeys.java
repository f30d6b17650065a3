package io.fluxstreams.internal.operator.join;

import io.fluxstreams.internal.store.ByteMap;

/** The keys that have got a row in the open epoch or in the one before it, which may not be on disk yet. */
final class UncommittedKeys {
    private static final class Key extends ByteMap.Entry {
        Key(byte[] key) {
            super(key);
        }
    }

    private ByteMap<Key> open = new ByteMap<>();
    private ByteMap<Key> sealed = new ByteMap<>();

    void add(byte[] key) {
        if (open.get(key) == null) {
            open.add(new Key(key));
        }
    }

    boolean contains(byte[] key) {
        return open.get(key) != null || sealed.get(key) != null;
    }

    /** An epoch is sealed only when the one before it is on disk. */
    void onSeal() {
        sealed = open;
        open = new ByteMap<>();
    }
}
