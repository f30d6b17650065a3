package io.fluxstreams.sql.internal.function.builtin;

import io.fluxstreams.sql.function.SqlFunction;
import io.fluxstreams.sql.internal.value.Casts;
import io.fluxstreams.sql.internal.value.Comparisons;
import io.fluxstreams.sql.internal.value.SizeLimits;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

final class ArrayFunctions {
    private ArrayFunctions() {}

    @SqlFunction(value = "The number of elements.", examples = "ARRAY_LENGTH(ARRAY[7, 8]) gives 2")
    static <T> int arrayLength(List<T> array) {
        return array.size();
    }

    @SqlFunction(value = "Whether the array has the element.", examples = "ARRAY_CONTAINS(ARRAY[7, 8], 8) gives true")
    static <T> boolean arrayContains(@Nullable List<T> array, @Nullable T element) {
        return array != null && array.stream().anyMatch(each -> Objects.equals(each, element));
    }

    @SqlFunction(
            value = "The elements of both arrays. A null array counts as empty, unless both are null.",
            examples = "ARRAY_CONCAT(ARRAY[1, 2], ARRAY[2]) gives [1, 2, 2]")
    static <T> @Nullable List<T> arrayConcat(@Nullable List<T> first, @Nullable List<T> second) {
        return first == null
                ? second
                : second == null
                        ? first
                        : Stream.concat(first.stream(), second.stream()).toList();
    }

    @SqlFunction(
            value = "Each element once, in the order of first appearance.",
            examples = "ARRAY_DISTINCT(ARRAY[2, 1, 2]) gives [2, 1]")
    static <T> List<T> arrayDistinct(List<T> array) {
        return array.stream().distinct().toList();
    }

    @SqlFunction(
            value = "The distinct elements of the first array that are not in the second.",
            examples = "ARRAY_EXCEPT(ARRAY[1, 1, 2], ARRAY[2]) gives [1]")
    static <T> List<T> arrayExcept(List<T> first, List<T> second) {
        return first.stream()
                .distinct()
                .filter(Predicate.not(new HashSet<>(second)::contains))
                .toList();
    }

    @SqlFunction(
            value = "The distinct elements that are in both arrays.",
            examples = "ARRAY_INTERSECT(ARRAY[1, 2, 2], ARRAY[2, 3]) gives [2]")
    static <T> List<T> arrayIntersect(List<T> first, List<T> second) {
        return first.stream().distinct().filter(new HashSet<>(second)::contains).toList();
    }

    @SqlFunction(
            value = "The distinct elements that are in either array.",
            examples = "ARRAY_UNION(ARRAY[1, 2], ARRAY[2, 3]) gives [1, 2, 3]")
    static <T> List<T> arrayUnion(List<T> first, List<T> second) {
        return Stream.concat(first.stream(), second.stream()).distinct().toList();
    }

    @SqlFunction(
            value = "The array without any occurrence of the element, which may be null.",
            examples = "ARRAY_REMOVE(ARRAY[1, 2, 1], 1) gives [2]")
    static <T> List<T> arrayRemove(List<T> array, @Nullable T element) {
        return array.stream().filter(each -> !Objects.equals(each, element)).toList();
    }

    @SqlFunction(
            value = "The elements as text, joined by a delimiter or by commas.",
            examples = "ARRAY_JOIN(ARRAY[1, NULL, 3], '-') gives 1-null-3")
    static <T> String arrayJoin(List<T> array) {
        return arrayJoin(array, ",");
    }

    @SqlFunction
    static <T> String arrayJoin(List<T> array, @Nullable String delimiter) {
        StringJoiner text = new StringJoiner(delimiter == null ? "" : delimiter);
        array.forEach(element ->
                SizeLimits.checkLength(text.add(Casts.toText(element)).length()));
        return text.toString();
    }

    @SqlFunction(value = "The greatest element that is not null.", examples = "ARRAY_MAX(ARRAY[3, NULL, 8]) gives 8")
    static <T extends Comparable<T>> @Nullable T arrayMax(List<T> array) {
        return array.stream().filter(Objects::nonNull).max(Comparisons.NATURAL).orElse(null);
    }

    @SqlFunction(value = "The least element that is not null.", examples = "ARRAY_MIN(ARRAY[3, NULL, 8]) gives 3")
    static <T extends Comparable<T>> @Nullable T arrayMin(List<T> array) {
        return array.stream().filter(Objects::nonNull).min(Comparisons.NATURAL).orElse(null);
    }

    @SqlFunction(
            value = "The elements in order, with nulls last. The direction is 'ASC', which is the default, or"
                    + " 'DESC'.",
            examples = "ARRAY_SORT(ARRAY[1, NULL, 3], 'DESC') gives [3, 1, null]")
    static <T extends Comparable<T>> List<T> arraySort(List<T> array) {
        return arraySort(array, "ASC");
    }

    @SqlFunction
    static <T extends Comparable<T>> List<T> arraySort(List<T> array, String direction) {
        Comparator<T> order = switch (direction.toUpperCase(Locale.ROOT)) {
            case "ASC", "ASCENDING" -> Comparator.naturalOrder();
            case "DESC", "DESCENDING" -> Comparator.reverseOrder();
            default ->
                throw new IllegalArgumentException(
                        "The direction must be 'ASC' or 'DESC', not " + Casts.quote(direction) + ".");
        };
        return array.stream().sorted(Comparator.nullsLast(order)).toList();
    }

    @SqlFunction(
            value = "The elements from one position to another, counted from 1 and both included. NULL stands for"
                    + " that end of the array, and a position outside it gives null.",
            examples = "SLICE(ARRAY[5, 6, 7, 8], 2, 3) gives [6, 7]")
    static <T> @Nullable List<T> slice(List<T> array, @Nullable Integer from, @Nullable Integer to) {
        long start = from == null ? 0 : from - 1L;
        int end = to == null ? array.size() : to;
        return start < 0 || start > end || end > array.size() ? null : new ArrayList<>(array.subList((int) start, end));
    }

    @SqlFunction(
            value = "The numbers from the start to the end, both included. The step is 1 or -1 unless it is"
                    + " given.",
            examples = {"GENERATE_SERIES(3, 1) gives [3, 2, 1]", "GENERATE_SERIES(0, 10, 4) gives [0, 4, 8]"})
    static List<Integer> generateSeries(int start, int end) {
        return generateSeries(start, end, end < start ? -1 : 1);
    }

    @SqlFunction
    static List<Integer> generateSeries(int start, int end, int step) {
        return generateSeries((long) start, (long) end, (long) step).stream()
                .map(Long::intValue)
                .toList();
    }

    @SqlFunction
    static List<Long> generateSeries(long start, long end) {
        return generateSeries(start, end, end < start ? -1L : 1L);
    }

    @SqlFunction
    static List<Long> generateSeries(long start, long end, long step) {
        if (step == 0 || (step > 0 ? end < start : end > start)) {
            throw new IllegalArgumentException(
                    "A step of " + step + " does not lead from " + start + " to " + end + ".");
        }
        BigInteger steps =
                BigInteger.valueOf(end).subtract(BigInteger.valueOf(start)).divide(BigInteger.valueOf(step));
        long count = steps.min(BigInteger.valueOf(Integer.MAX_VALUE)).longValue() + 1;
        SizeLimits.checkElements(count);
        return IntStream.range(0, (int) count).mapToObj(i -> start + i * step).toList();
    }
}
