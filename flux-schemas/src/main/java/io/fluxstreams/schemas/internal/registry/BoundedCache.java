package io.fluxstreams.schemas.internal.registry;

import java.util.Iterator;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** A map that forgets an arbitrary entry when it is full. Reads take no lock, and none is held while a value loads. */
public final class BoundedCache<K, V> {
    private final Map<K, V> entries = new ConcurrentHashMap<>();
    private final int capacity;

    public BoundedCache(int capacity) {
        this.capacity = capacity;
    }

    /** The cached value, or else the loaded one. Two threads may both load it. */
    public V get(K key, Function<K, V> loader) {
        V value = entries.get(key);
        if (value != null) {
            return value;
        }
        value = loader.apply(key);
        for (Iterator<K> keys = entries.keySet().iterator(); entries.size() >= capacity && keys.hasNext(); ) {
            entries.remove(keys.next());
        }
        V earlier = entries.putIfAbsent(key, value);
        return earlier != null ? earlier : value;
    }

    public void remove(K key, V value) {
        entries.remove(key, value);
    }
}
