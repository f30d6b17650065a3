package io.fluxstreams.sql.random;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** Makes expressions that mean the same in both dialects, and that can neither fail nor round. */
final class RandomExpressions {
    /** An expression that is a text or else a number. */
    record Value(String sql, boolean text) {
        @Override
        public String toString() {
            return sql;
        }
    }

    private final Random random;

    RandomExpressions(Random random) {
        this.random = random;
    }

    boolean oneIn(int times) {
        return random.nextInt(times) == 0;
    }

    <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    String pick(String... choices) {
        return pick(List.of(choices));
    }

    /** Of either type, and mostly a plain column. */
    Value value(List<Value> columns) {
        Value column = pick(columns);
        return oneIn(4) ? computed(column, columns) : column;
    }

    Value value(List<Value> columns, boolean text) {
        List<Value> fitting =
                columns.stream().filter(column -> column.text == text).toList();
        if (fitting.isEmpty()) {
            Value other = pick(columns);
            return new Value(
                    text ? "CASE WHEN " + other + " > 1 THEN 'x' ELSE 'y' END" : "{LEN|length}(" + other + ")", text);
        }
        return oneIn(5) ? computed(pick(fitting), columns) : pick(fitting);
    }

    /** Up to so many that differ. */
    List<Value> values(List<Value> columns, int most) {
        List<Value> values = new ArrayList<>();
        for (int i = random.nextInt(most); i >= 0; i--) {
            values.add(value(columns));
        }
        return values.stream().distinct().toList();
    }

    String condition(List<Value> columns) {
        Value value = value(columns);
        return switch (random.nextInt(12)) {
            case 0 -> "(" + condition(columns) + " OR " + condition(columns) + ")";
            case 1 -> condition(columns) + " AND " + condition(columns);
            case 2 -> "NOT (" + condition(columns) + ")";
            case 3 -> value + pick(" IS NULL", " IS NOT NULL", " IS NOT NULL");
            case 4 ->
                value + pick(" IN (", " NOT IN (") + literal(value) + ", " + (oneIn(4) ? "NULL" : literal(value)) + ")";
            case 5 -> "(" + value + " IS DISTINCT FROM " + value(columns, value.text) + ")";
            case 6 -> value + pick(" ", " NOT ") + (value.text ? "LIKE 'x%'" : "BETWEEN 1 AND 3");
            case 7, 8 -> value + comparison() + value(columns, value.text);
            default -> value + comparison() + literal(value);
        };
    }

    String comparison() {
        return pick(" = ", " <> ", " <> ", " < ", " <= ", " > ", " >= ");
    }

    /** The suffix, such as an OVER clause, follows the call itself. */
    Value aggregate(List<Value> columns, String suffix) {
        String rest = (oneIn(5) ? ") FILTER (WHERE " + condition(columns) + ")" : ")") + suffix;
        Value any = value(columns);
        Value number = value(columns, false);
        return switch (random.nextInt(8)) {
            case 0 -> new Value("COUNT(*" + rest, false);
            case 1 -> new Value("COUNT(" + any + rest, false);
            case 2 -> new Value("COUNT(DISTINCT " + any + rest, false);
            case 3 -> new Value("MIN(" + any + rest, any.text);
            case 4 -> new Value("MAX(" + any + rest, any.text);
            case 5 -> new Value("CAST(FLOOR(4 * AVG(CAST(" + number + " AS DOUBLE)" + rest + ") AS BIGINT)", false);
            default -> new Value("SUM(" + number + rest, false);
        };
    }

    String sort(Value value) {
        return value + pick("", " DESC") + pick(" NULLS FIRST", " NULLS LAST");
    }

    String literal(Value like) {
        return like.text ? "'" + Input.text(random) + "'" : String.valueOf(random.nextInt(4));
    }

    private Value computed(Value column, List<Value> columns) {
        String sql = switch (random.nextInt(5)) {
            case 0 -> "COALESCE(" + column + ", " + literal(column) + ")";
            case 1 ->
                "CASE WHEN " + condition(columns) + " THEN " + column + pick("", " ELSE " + literal(column)) + " END";
            case 2 -> column.text ? "{UCASE|upper}(" + column + ")" : "(" + column + " % 2)";
            default ->
                "(" + column + (column.text ? " {+|~} " : pick(" + ", " - ")) + value(columns, column.text) + ")";
        };
        return new Value(sql, column.text);
    }
}
