package io.fluxstreams.sql.internal.function.builtin;

import io.fluxstreams.sql.function.SqlFunction;
import io.fluxstreams.sql.internal.value.Comparisons;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

final class MapFunctions {
    record Entry<K, V>(K k, V v) {}

    private MapFunctions() {}

    @SqlFunction(
            value = "A map of the keys to the values at the same positions, as far as both arrays go.",
            examples = "AS_MAP(ARRAY['a', 'b'], ARRAY[1, 2]) gives {a=1, b=2}")
    static <K, V> Map<K, V> asMap(List<K> keys, List<V> values) {
        Map<K, V> map = new HashMap<>(keys.size());
        for (int i = 0; i < Math.min(keys.size(), values.size()); i++) {
            map.put(keys.get(i), values.get(i));
        }
        return map;
    }

    @SqlFunction(value = "The keys, in no particular order.", examples = "MAP_KEYS(MAP('a' := 1)) gives [a]")
    static <K, V> List<K> mapKeys(Map<K, V> map) {
        return new ArrayList<>(map.keySet());
    }

    @SqlFunction(value = "The values, in the order of MAP_KEYS.", examples = "MAP_VALUES(MAP('a' := 1)) gives [1]")
    static <K, V> List<V> mapValues(Map<K, V> map) {
        return new ArrayList<>(map.values());
    }

    @SqlFunction(
            value = "The entries of both maps, of which the second wins. A null map counts as empty, unless both"
                    + " are null.",
            examples = "MAP_UNION(MAP('a' := 1, 'b' := 2), MAP('b' := 3)) gives {a=1, b=3}")
    static <K, V> @Nullable Map<K, V> mapUnion(@Nullable Map<K, V> first, @Nullable Map<K, V> second) {
        if (first == null || second == null) {
            return first == null ? second : first;
        }
        Map<K, V> union = new HashMap<>(first);
        union.putAll(second);
        return union;
    }

    @SqlFunction(
            value = "The entries as structs, sorted by key if that is asked for.",
            examples = "ENTRIES(MAP('b' := 2, 'a' := 1), true) gives [Struct{K=a,V=1}, Struct{K=b,V=2}]")
    static <K, V> List<Entry<K, V>> entries(Map<K, V> map, boolean sorted) {
        List<Entry<K, V>> entries = new ArrayList<>();
        map.forEach((key, value) -> entries.add(new Entry<>(key, value)));
        if (sorted) {
            entries.sort(Comparator.comparing(Entry::k, Comparisons.NATURAL));
        }
        return entries;
    }
}
