package io.fluxstreams.sql.internal.function.builtin;

import io.fluxstreams.sql.function.Aggregate;
import io.fluxstreams.sql.function.Call;
import io.fluxstreams.sql.function.SqlFunction;
import io.fluxstreams.sql.internal.function.NumberedAggregate;
import io.fluxstreams.sql.internal.value.Comparisons;
import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

@SuppressWarnings("NullAway") // It does not read the nullness of type arguments, and these values may be null.
final class ChoiceAggregates {
    record Arrival<T>(long order, @Nullable T value) {}

    record Ranked<T>(T value, @Nullable Object... others) {}

    private ChoiceAggregates() {}

    @SqlFunction(value = "The greatest value.", examples = "MAX(n) gives 5")
    static <T extends Comparable<T>> Aggregate<T, @Nullable T, T> max() {
        return new Extreme<>(Comparator.<T>naturalOrder());
    }

    @SqlFunction(value = "The least value.", examples = "MIN(s) gives a")
    static <T extends Comparable<T>> Aggregate<T, @Nullable T, T> min() {
        return new Extreme<>(Comparator.<T>reverseOrder());
    }

    private record Extreme<T>(Comparator<T> order) implements Aggregate<T, @Nullable T, T> {
        @Override
        public @Nullable T initial() {
            return null;
        }

        @Override
        public @Nullable T add(@Nullable T state, T value) {
            return merge(state, value);
        }

        @Override
        public @Nullable T merge(@Nullable T first, @Nullable T second) {
            return first == null || (second != null && order.compare(second, first) > 0) ? second : first;
        }

        @Override
        public @Nullable T result(@Nullable T state) {
            return state;
        }

        @Override
        public boolean dependsOnOrder() {
            return false;
        }
    }

    @SqlFunction(
            value = "The k greatest values, the greatest first. With further columns, it gives structs of"
                    + " `sort_col`, `col0`, `col1` and so on.",
            examples = {"TOPK(n, 2) gives [5, 3]", "TOPK(n, s, 1) gives [Struct{sort_col=5,col0=a}]"})
    static <T extends Comparable<T>> Aggregate<T, List<T>, List<T>> topk(int k) {
        return top(k, false);
    }

    @SqlFunction(returns = "rankedRows")
    static <T extends Comparable<T>> Aggregate<Ranked<T>, List<Row>, List<Row>> topk(Call call, int k) {
        ArrayType type = rankedRows(call);
        Function<Ranked<T>, Optional<Row>> entry = ranked -> Optional.of(Row.of(
                (StructType) type.element(),
                Stream.concat(Stream.of(ranked.value()), Arrays.stream(ranked.others()))
                        .toArray()));
        return new Ranking<>(
                k,
                Comparator.comparing((Row row) -> row.get(0), Comparisons.NATURAL)
                        .reversed(),
                false,
                entry,
                rows -> rows) {
            @Override
            public SqlType stateType() {
                return type;
            }
        };
    }

    static ArrayType rankedRows(Call call) {
        return new ArrayType(new StructType(IntStream.range(0, call.types().size() - 1)
                .mapToObj(i -> new Field(
                        i == 0 ? "sort_col" : "col" + (i - 1), call.types().get(i)))
                .toList()));
    }

    @SqlFunction(value = "The k greatest different values.", examples = "TOPKDISTINCT(s, 3) gives [b, a]")
    static <T extends Comparable<T>> Aggregate<T, List<T>, List<T>> topkdistinct(int k) {
        return top(k, true);
    }

    private static <T extends Comparable<T>> Aggregate<T, List<T>, List<T>> top(int k, boolean distinct) {
        return new Ranking<T, T, List<T>>(k, Comparator.<T>reverseOrder(), distinct, Optional::of, values -> values) {
            @Override
            public boolean dependsOnOrder() {
                return false;
            }
        };
    }

    @SqlFunction(
            value = "The first value to arrive, or an array of the first few. Nulls are left out unless the last"
                    + " argument is false.",
            examples = {"EARLIEST_BY_OFFSET(n) gives 3", "EARLIEST_BY_OFFSET(n, 3, false) gives [3, 1, null]"})
    static <T> Aggregate<@Nullable T, List<Arrival<T>>, T> earliestByOffset() {
        return earliestByOffset(true);
    }

    @SqlFunction
    static <T> Aggregate<@Nullable T, List<Arrival<T>>, T> earliestByOffset(boolean ignoreNulls) {
        return ChoiceAggregates.<T, T>byArrival(false, 1, ignoreNulls, ChoiceAggregates::only);
    }

    @SqlFunction
    static <T> Aggregate<@Nullable T, List<Arrival<T>>, List<T>> earliestByOffset(int count) {
        return earliestByOffset(count, true);
    }

    @SqlFunction
    static <T> Aggregate<@Nullable T, List<Arrival<T>>, List<T>> earliestByOffset(int count, boolean ignoreNulls) {
        return ChoiceAggregates.<T, List<T>>byArrival(false, count, ignoreNulls, values -> values);
    }

    @SqlFunction(
            value = "The last value to arrive, or an array of the last few. Nulls are left out unless the last"
                    + " argument is false.",
            examples = {"LATEST_BY_OFFSET(n) gives 5", "LATEST_BY_OFFSET(n, 2) gives [1, 5]"})
    static <T> Aggregate<@Nullable T, List<Arrival<T>>, T> latestByOffset() {
        return latestByOffset(true);
    }

    @SqlFunction
    static <T> Aggregate<@Nullable T, List<Arrival<T>>, T> latestByOffset(boolean ignoreNulls) {
        return ChoiceAggregates.<T, T>byArrival(true, 1, ignoreNulls, ChoiceAggregates::only);
    }

    @SqlFunction
    static <T> Aggregate<@Nullable T, List<Arrival<T>>, List<T>> latestByOffset(int count) {
        return latestByOffset(count, true);
    }

    @SqlFunction
    static <T> Aggregate<@Nullable T, List<Arrival<T>>, List<T>> latestByOffset(int count, boolean ignoreNulls) {
        return ChoiceAggregates.<T, List<T>>byArrival(true, count, ignoreNulls, values -> values);
    }

    /** The state is in the order of preference, so the latest values have the latest first. */
    private static <T, R> Aggregate<@Nullable T, List<Arrival<T>>, R> byArrival(
            boolean latest, int count, boolean ignoreNulls, Function<List<T>, @Nullable R> result) {
        Comparator<Arrival<T>> order = Comparator.comparingLong(Arrival::order);
        Function<List<Arrival<T>>, @Nullable R> values = state -> result.apply(IntStream.range(0, state.size())
                .mapToObj(i -> state.get(latest ? state.size() - 1 - i : i).value())
                .toList());
        Ranking<Arrival<T>, Arrival<T>, R> ranking =
                new Ranking<>(count, latest ? order.reversed() : order, false, Optional::of, values);
        return new NumberedAggregate<>() {
            @Override
            public List<Arrival<T>> initial() {
                return List.of();
            }

            @Override
            public List<Arrival<T>> add(List<Arrival<T>> state, @Nullable T value) {
                // Only sessions merge, so any other state can number its own values.
                long last = state.isEmpty()
                        ? 0
                        : state.get(latest ? 0 : state.size() - 1).order();
                return add(state, value, last + 1);
            }

            @Override
            public List<Arrival<T>> add(List<Arrival<T>> state, @Nullable T value, long arrival) {
                return value == null && ignoreNulls ? state : ranking.add(state, new Arrival<>(arrival, value));
            }

            @Override
            public List<Arrival<T>> merge(List<Arrival<T>> first, List<Arrival<T>> second) {
                return ranking.merge(first, second);
            }

            @Override
            public @Nullable R result(List<Arrival<T>> state) {
                return ranking.result(state);
            }
        };
    }

    private static <T> @Nullable T only(List<T> values) {
        return values.isEmpty() ? null : values.get(0);
    }
}
