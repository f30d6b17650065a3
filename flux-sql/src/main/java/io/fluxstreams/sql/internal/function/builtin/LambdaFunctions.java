package io.fluxstreams.sql.internal.function.builtin;

import io.fluxstreams.sql.function.SqlFunction;
import io.fluxstreams.sql.function.TriFunction;
import io.fluxstreams.sql.internal.value.Casts;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

final class LambdaFunctions {
    private LambdaFunctions() {}

    @SqlFunction(
            value = "The array with a lambda applied to each element, or the map with one for the new keys and"
                    + " one for the new values.",
            examples = {
                "TRANSFORM(ARRAY[1, 2], x => x * 10) gives [10, 20]",
                "TRANSFORM(MAP('a' := 1), (k, v) => UCASE(k), (k, v) => v + 1) gives {A=2}"
            })
    static <T, R> List<R> transform(List<T> array, Function<T, R> element) {
        return array.stream().map(element).toList();
    }

    @SqlFunction
    static <K, V, L, W> Map<L, W> transform(Map<K, V> map, BiFunction<K, V, L> key, BiFunction<K, V, W> value) {
        Map<L, W> result = new HashMap<>();
        map.forEach((k, v) -> {
            L newKey = key.apply(k, v);
            if (result.containsKey(newKey)) {
                throw new IllegalArgumentException(
                        "TRANSFORM gave two entries the key " + Casts.quote(Casts.toText(newKey)) + ".");
            }
            result.put(newKey, value.apply(k, v));
        });
        return result;
    }

    @SqlFunction(
            value = "The elements or entries for which a lambda is true.",
            examples = {
                "FILTER(ARRAY[1, 2, 3], x => x > 1) gives [2, 3]",
                "FILTER(MAP('a' := 1, 'b' := 2), (k, v) => v > 1) gives {b=2}"
            })
    static <T> List<T> filter(List<T> array, Function<T, Boolean> condition) {
        return array.stream()
                .filter(element -> Boolean.TRUE.equals(condition.apply(element)))
                .toList();
    }

    @SqlFunction
    static <K, V> Map<K, V> filter(Map<K, V> map, BiFunction<K, V, Boolean> condition) {
        Map<K, V> result = new LinkedHashMap<>(map);
        result.entrySet().removeIf(entry -> !Boolean.TRUE.equals(condition.apply(entry.getKey(), entry.getValue())));
        return result;
    }

    @SqlFunction(
            value = "Folds the elements or entries into a state, which keeps the type that it starts with.",
            examples = {
                "REDUCE(ARRAY[1, 2, 3], 10, (total, x) => total + x) gives 16",
                "REDUCE(MAP('a' := 2), 1, (total, k, v) => total + v) gives 3"
            })
    static <T, S> S reduce(@Nullable List<T> array, S start, BiFunction<S, T, S> step) {
        S state = start;
        for (T element : array == null ? List.<T>of() : array) {
            state = step.apply(state, element);
        }
        return state;
    }

    @SqlFunction
    static <K, V, S> S reduce(@Nullable Map<K, V> map, S start, TriFunction<S, K, V, S> step) {
        S state = start;
        for (Map.Entry<K, V> entry : (map == null ? Map.<K, V>of() : map).entrySet()) {
            state = step.apply(state, entry.getKey(), entry.getValue());
        }
        return state;
    }
}
