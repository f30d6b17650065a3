package io.fluxstreams.sql.internal.function.builtin;

import io.fluxstreams.sql.function.Aggregate;
import io.fluxstreams.sql.function.Call;
import io.fluxstreams.sql.function.SqlFunction;
import io.fluxstreams.sql.function.TableAggregate;
import io.fluxstreams.sql.internal.value.Casts;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

@SuppressWarnings("NullAway") // It does not read the nullness of type arguments, and these values may be null.
final class CollectingAggregates {
    private static final int HISTOGRAM_KEYS = 1000;

    private CollectingAggregates() {}

    @SqlFunction(
            value = "All the values, nulls too, in the order of their arrival. The setting"
                    + " `ksql.functions.collect_list.limit` says after how many to ignore the rest of a stream.",
            examples = "COLLECT_LIST(s) gives [a, b, null, a]")
    static <T> TableAggregate<@Nullable T, List<T>, List<T>> collectList(Call call) {
        return new Values<>(limit(call, "ksql.functions.collect_list.limit"));
    }

    @SqlFunction(
            value = "Each value once. The setting `ksql.functions.collect_set.limit` says after how many to"
                    + " ignore the rest.",
            examples = "COLLECT_SET(s) gives [a, b, null]")
    static <T> Aggregate<@Nullable T, List<T>, List<T>> collectSet(Call call) {
        return new DistinctValues<>(limit(call, "ksql.functions.collect_set.limit"));
    }

    private static int limit(Call call, String setting) {
        Object value = call.settings().get(setting);
        try {
            int limit = value == null ? -1 : Integer.parseInt(value.toString().strip());
            return limit < 0 ? Integer.MAX_VALUE : limit;
        } catch (NumberFormatException e) {
            throw new IllegalArgumentException(
                    "The setting " + setting + " must be a whole number, not " + Casts.quote(String.valueOf(value))
                            + ".",
                    e);
        }
    }

    private record Values<T>(int limit) implements TableAggregate<@Nullable T, List<T>, List<T>> {
        @Override
        public List<T> initial() {
            return List.of();
        }

        @Override
        public List<T> add(List<T> state, @Nullable T value) {
            return merge(state, Collections.singletonList(value));
        }

        @Override
        public List<T> subtract(List<T> state, @Nullable T value) {
            List<T> rest = new ArrayList<>(state);
            int last = rest.lastIndexOf(value);
            if (last >= 0) {
                rest.remove(last);
            }
            return rest;
        }

        @Override
        public List<T> merge(List<T> first, List<T> second) {
            if (first.size() >= limit) {
                return first;
            }
            List<T> all = new ArrayList<>(first.size() + second.size());
            all.addAll(first);
            all.addAll(second.subList(0, Math.min(second.size(), limit - first.size())));
            return all;
        }

        @Override
        public List<T> result(List<T> state) {
            return state;
        }
    }

    private record DistinctValues<T>(int limit) implements Aggregate<@Nullable T, List<T>, List<T>> {
        @Override
        public List<T> initial() {
            return Collections.emptyList();
        }

        @Override
        public List<T> add(List<T> state, @Nullable T value) {
            return state.contains(value) ? state : new Values<T>(limit).add(state, value);
        }

        @Override
        public List<T> merge(List<T> first, List<T> second) {
            return Stream.concat(first.stream(), second.stream())
                    .distinct()
                    .limit(limit)
                    .toList();
        }

        @Override
        public List<T> result(List<T> state) {
            return state;
        }
    }

    @SqlFunction(
            value =
                    "How often each text occurs. On a stream under ksqlDB's semantics, it ignores new texts once it has 1,000.",
            examples = "HISTOGRAM(s) gives {a=2, b=1}")
    static TableAggregate<String, Map<String, Long>, Map<String, Long>> histogram(Call call) {
        boolean standard =
                "standard".equalsIgnoreCase(String.valueOf(call.settings().get("sql.semantics")));
        return new Tally<>(standard ? Integer.MAX_VALUE : HISTOGRAM_KEYS, counts -> counts);
    }

    @SqlFunction(
            value = "The value that all the rows of a group share, or null if they differ.",
            examples = {"ATTR(LEN(IFNULL(s, '-'))) gives 1", "ATTR(s) gives null"})
    static <T> TableAggregate<@Nullable T, Map<T, Long>, T> attr() {
        return new Tally<T, T>(
                Integer.MAX_VALUE,
                counts -> counts.size() == 1 ? counts.keySet().iterator().next() : null);
    }

    private record Tally<T, R>(int limit, Function<Map<T, Long>, @Nullable R> finish)
            implements TableAggregate<T, Map<T, Long>, R> {
        @Override
        public Map<T, Long> initial() {
            return Collections.emptyMap();
        }

        @Override
        public Map<T, Long> add(Map<T, Long> state, T value) {
            return merge(state, Collections.singletonMap(value, 1L));
        }

        @Override
        public Map<T, Long> subtract(Map<T, Long> state, T value) {
            Map<T, Long> counts = new LinkedHashMap<>(state);
            counts.computeIfPresent(value, (key, count) -> count == 1 ? null : count - 1);
            return counts;
        }

        @Override
        public Map<T, Long> merge(Map<T, Long> first, Map<T, Long> second) {
            Map<T, Long> counts = new LinkedHashMap<>(first);
            second.forEach((key, count) -> {
                if (counts.size() < limit || counts.containsKey(key)) {
                    counts.merge(key, count, Long::sum);
                }
            });
            return counts;
        }

        @Override
        public @Nullable R result(Map<T, Long> state) {
            return finish.apply(state);
        }
    }
}
