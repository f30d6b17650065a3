package io.fluxstreams.table;

import static io.fluxstreams.aggregate.Aggregations.combining;

import io.fluxstreams.KTable;
import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.join.JoinOn;
import io.fluxstreams.parity.Parity;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.record.Topic;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;

/**
 * The operators on ordered indexes, each with a naive recomputation. A row is a letter, its group, and a number. The group
 * {@code -} and the number 0 stand for null.
 */
public final class Models {
    public static final Topic<String, String> LEFT = Parity.topic("left");
    public static final Topic<String, String> RIGHT = Parity.topic("right");
    private static final Serde<String> STRINGS = Serdes.String();

    private Models() {}

    public static String row(Random random) {
        return "xxyyz-".charAt(random.nextInt(6)) + "" + (random.nextInt(9) - 2);
    }

    public static String group(String row) {
        return row.startsWith("-") ? null : row.substring(0, 1);
    }

    public static Long number(String row) {
        return row.substring(1).equals("0") ? null : Long.valueOf(row.substring(1));
    }

    /** Every operator's table by its name, with values as text. */
    public static Map<String, KTable<?, String>> tables(KTable<String, String> left, KTable<String, String> right) {
        JoinOn<String, String, String, String> on = JoinOn.of((k, row) -> group(row), (k, row) -> group(row), STRINGS);
        Map<String, KTable<?, String>> tables = new TreeMap<>();
        tables.put("top", top(left, 3));
        tables.put(
                "best",
                left.top("best", 1, (key, row) -> number(row), SortOrder.longs())
                        .mapValues((k, top) -> top.toString()));
        tables.put(
                "tied",
                left.topPerGroupWithTies(
                                "tied",
                                2,
                                (key, row) -> group(row),
                                STRINGS,
                                (key, row) -> number(row),
                                SortOrder.longs())
                        .mapValues((k, top) -> top.toString()));
        tables.put("split", left.flatMap("split", Models::split, STRINGS, STRINGS));
        tables.put("stats", stats(left));
        tables.put("inner", left.joinMany("inner", right, on, Models::joined, STRINGS));
        tables.put("kept", left.leftJoinMany("kept", right, on, Models::joined, STRINGS));
        tables.put("outer", left.outerJoinMany("outer", right, on, Models::joined, STRINGS));
        tables.put("self", left.outerJoinMany("self", left, on, Models::joined, STRINGS));
        return tables;
    }

    /** What {@link #tables} must hold, with keys as text. */
    public static Map<String, Map<String, String>> expected(Map<String, String> left, Map<String, String> right) {
        return Map.of(
                "top",
                top(left, 3, Models::group),
                "best",
                top(left, 1, row -> "all"),
                "tied",
                top(left, 2, Models::group, true),
                "split",
                left.entrySet().stream()
                        .flatMap(row -> split(row.getKey(), row.getValue()).entrySet().stream())
                        .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue, (same, again) -> same)),
                "stats",
                stats(left),
                "inner",
                join(left, right, false, false),
                "kept",
                join(left, right, true, false),
                "outer",
                join(left, right, true, true),
                "self",
                join(left, left, true, true));
    }

    public static KTable<String, String> top(KTable<String, String> table, int n) {
        return table.topPerGroup(
                        "top", n, (key, row) -> group(row), STRINGS, (key, row) -> number(row), SortOrder.longs())
                .mapValues((group, top) -> top.toString());
    }

    public static Map<String, String> top(Map<String, String> rows, int n, UnaryOperator<String> group) {
        return top(rows, n, group, false);
    }

    private static Map<String, String> top(
            Map<String, String> rows, int n, UnaryOperator<String> group, boolean withTies) {
        return rows.entrySet().stream()
                .filter(row -> group.apply(row.getValue()) != null && number(row.getValue()) != null)
                .sorted(Comparator.comparing((Map.Entry<String, String> row) -> -number(row.getValue()))
                        .thenComparing(Map.Entry::getKey))
                .map(row -> new KeyValue<>(row.getKey(), row.getValue()))
                .collect(Collectors.groupingBy(
                        row -> group.apply(row.value()),
                        Collectors.collectingAndThen(
                                Collectors.toList(),
                                all -> all.stream()
                                        .filter(row -> all.indexOf(row) < n
                                                || (withTies
                                                        && number(row.value())
                                                                .equals(number(all.get(n - 1)
                                                                        .value()))))
                                        .toList()
                                        .toString())));
    }

    /** A row of its own, and one that all the rows of its group give. */
    private static Map<String, String> split(String key, String row) {
        return group(row) == null ? Map.of() : Map.of(key + " in " + group(row), row, group(row), "used");
    }

    /** Null for a group without rows. */
    static Aggregation<String, ?, String> stats() {
        Aggregation<String, ?, String> range = combining(
                Aggregations.<String, Long>minOf(Models::number, SortOrder.longs()),
                Aggregations.<String, Long>maxOf(Models::number, SortOrder.longs()),
                (min, max) -> min + ".." + max);
        Aggregation<String, ?, String> counts = combining(
                Aggregations.<String>counting(),
                Aggregations.<String, Long>countingDistinct(Models::number, SortOrder.longs()),
                (all, distinct) -> distinct + "/" + all);
        return combining(range, counts, (a, b) -> (a + " " + b).equals("null..null 0/0") ? null : a + " " + b);
    }

    static KTable<String, String> stats(KTable<String, String> table) {
        return table.groupBy((key, row) -> group(row), STRINGS).aggregate("stats", stats());
    }

    static Map<String, String> stats(Map<String, String> rows) {
        Map<String, String> stats = new HashMap<>();
        rows.values().stream()
                .filter(row -> group(row) != null)
                .collect(Collectors.groupingBy(Models::group))
                .forEach((group, all) -> {
                    LongSummaryStatistics numbers = all.stream()
                            .map(Models::number)
                            .filter(Objects::nonNull)
                            .distinct()
                            .collect(Collectors.summarizingLong(number -> number));
                    String range = numbers.getCount() == 0 ? "null..null" : numbers.getMin() + ".." + numbers.getMax();
                    stats.put(group, range + " " + numbers.getCount() + "/" + all.size());
                });
        return stats;
    }

    private static String joined(String left, String right) {
        return "x1".equals(left) ? null : left + "+" + right;
    }

    private static Map<String, String> join(
            Map<String, String> left, Map<String, String> right, boolean keepsLeft, boolean keepsRight) {
        Map<String, String> rows = new HashMap<>();
        BiConsumer<String, String> put =
                (l, r) -> rows.put(new JoinedKey<>(l, r).toString(), joined(left.get(l), right.get(r)));
        Set<String> unmatched = new HashSet<>(right.keySet());
        left.forEach((l, row) -> {
            List<String> matches = right.keySet().stream()
                    .filter(r -> group(row) != null && group(row).equals(group(right.get(r))))
                    .toList();
            matches.forEach(r -> put.accept(l, r));
            matches.forEach(unmatched::remove);
            if (matches.isEmpty() && keepsLeft) {
                put.accept(l, null);
            }
        });
        if (keepsRight) {
            unmatched.forEach(r -> put.accept(null, r));
        }
        rows.values().removeIf(Objects::isNull);
        return rows;
    }
}
