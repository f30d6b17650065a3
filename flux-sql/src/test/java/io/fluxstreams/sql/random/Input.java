package io.fluxstreams.sql.random;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A source of the random queries. Its values come from small sets, so that groups, matches, ties and nulls are common. */
enum Input {
    T1("id INT"),
    T2("id INT"),
    PAIRS("id INT", "part STRING"),
    /** A table that is complete before any stream has a record, since a stream meets a table as it is at the time. */
    FIXED("id INT"),
    S1("id INT"),
    S2();

    private static final List<String> TEXTS = List.of("", "x", "xy", "y", "é");

    private final int keys;

    @SuppressWarnings("ImmutableEnumChecker")
    private final List<String> columns = new ArrayList<>();

    /** A record. A deletion has only the key's columns. */
    record Change(Input input, List<Object> row, long time) {
        boolean deletes() {
            return row.size() == input.keys;
        }

        Object identity() {
            return input.isStream() ? time : row.subList(0, input.keys);
        }

        String key() {
            return input.keys == 0 ? null : input.keys == 1 ? row.get(0).toString() : json(0, input.keys);
        }

        String value() {
            return deletes() ? null : json(input.keys, row.size());
        }

        private String json(int from, int to) {
            return IntStream.range(from, to)
                    .mapToObj(
                            i -> '"' + input.names().get(i).toUpperCase(Locale.ROOT) + "\":" + literal(row.get(i), '"'))
                    .collect(Collectors.joining(",", "{", "}"));
        }

        @Override
        public String toString() {
            return input + " " + key() + " = " + value();
        }
    }

    Input(String... key) {
        keys = key.length;
        columns.addAll(List.of(key));
        columns.addAll(Columns.VALUES);
    }

    /** An enum's constructor cannot read the enum's own constants. */
    private interface Columns {
        List<String> VALUES = List.of("a INT", "b BIGINT", "s STRING", "d DECIMAL(6, 2)", "ts BIGINT");
    }

    boolean isStream() {
        return this == S1 || this == S2;
    }

    List<String> names() {
        return columns.stream().map(column -> column.split(" ", 2)[0]).toList();
    }

    boolean isText(int column) {
        return columns.get(column).endsWith("STRING");
    }

    String declaration(int partitions) {
        return IntStream.range(0, columns.size())
                .mapToObj(i -> columns.get(i) + (i >= keys ? "" : isStream() ? " KEY" : " PRIMARY KEY"))
                .collect(Collectors.joining(
                        ", ",
                        "CREATE " + (isStream() ? "STREAM " : "TABLE ") + this + " (",
                        ") WITH (KAFKA_TOPIC = '" + this + "', FORMAT = 'JSON', PARTITIONS = " + partitions
                                + (isStream() ? ", TIMESTAMP = 'ts');" : ");")));
    }

    /** Its rows as an item of DuckDB's WITH. */
    String with(Collection<List<Object>> rows) {
        String typed = columns.stream()
                .map(column -> column.replaceFirst("(\\w+) (.*)", "CAST($1 AS $2) AS $1"))
                .collect(Collectors.joining(", "));
        StringBuilder values = new StringBuilder("(NULL" + ", NULL".repeat(columns.size() - 1) + ")");
        for (List<Object> row : rows) {
            values.append(
                    row.stream().map(value -> literal(value, '\'')).collect(Collectors.joining(", ", ", (", ")")));
        }
        return this + " AS (SELECT " + typed + " FROM (VALUES " + values + ") v(" + String.join(", ", names())
                + ") WHERE ts IS NOT NULL)";
    }

    Change change(Random random, long time) {
        List<Object> row = new ArrayList<>();
        if (keys > 0) {
            row.add(random.nextInt(keys == 1 ? 6 : 3));
        }
        if (keys > 1) {
            row.add(TEXTS.get(random.nextInt(3)));
        }
        if (isStream() || random.nextInt(4) > 0) {
            row.add(orNull(random, random.nextInt(4)));
            row.add(orNull(random, random.nextInt(7) - 2));
            row.add(orNull(random, text(random)));
            row.add(orNull(random, BigDecimal.valueOf(50L * random.nextInt(7) - 50, 2)));
            row.add(time);
        }
        return new Change(this, row, time);
    }

    static String text(Random random) {
        return TEXTS.get(random.nextInt(TEXTS.size()));
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }

    private static Object orNull(Random random, Object value) {
        return random.nextInt(6) == 0 ? null : value;
    }

    private static String literal(Object value, char quote) {
        return value instanceof String text ? quote + text + quote : String.valueOf(value);
    }
}
