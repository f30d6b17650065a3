package io.fluxstreams.sql.random;

import io.fluxstreams.sql.random.RandomExpressions.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A query whose rows depend only on the rows of its sources. Wherever order decides, rows are sorted by all their columns,
 * so that only equal ones tie. Where the dialects differ, the text has {@code {ours|DuckDB's}}, with {@code ~} for {@code ||}.
 */
final class RandomQuery {
    /** DuckDB cannot correlate a subquery that has such a join, unless that stands apart in a materialized WITH. */
    private static final String FULL = " FULL JOIN ";

    private final Random random;
    private final RandomExpressions make;
    private final Set<Input> inputs = EnumSet.noneOf(Input.class);
    private final Map<String, String> named = new LinkedHashMap<>();
    private final boolean views;
    private final Select query;
    private int aliases;

    /** A query, with the names of its columns. */
    private record Select(String sql, List<Value> columns, boolean stream) {}

    /** What follows FROM, with its qualified columns. */
    private record From(String sql, List<Value> columns, boolean stream) {}

    RandomQuery(Random random) {
        this.random = random;
        this.make = new RandomExpressions(random);
        this.views = random.nextBoolean();
        int depth = make.pick(List.of(0, 0, 1, 1, 1, 2));
        this.query = make.oneIn(6) ? stream(depth) : table(depth);
    }

    List<Input> inputs() {
        return List.copyOf(inputs);
    }

    boolean isStream() {
        return query.stream;
    }

    List<String> columns() {
        return query.columns.stream().map(Value::sql).toList();
    }

    /** The statements that make the source RESULT. */
    String ours() {
        String create = "CREATE " + (query.stream ? "STREAM" : "TABLE") + " result AS ";
        String text = (views || named.isEmpty())
                ? named.entrySet().stream()
                                .map(view -> "CREATE VIEW " + view.getKey() + " AS " + view.getValue() + ";\n")
                                .collect(Collectors.joining())
                        + create
                : create + with(List.of());
        return (text + query.sql + ";").replaceAll("\\{([^|]*)\\|[^}]*}", "$1");
    }

    /** The query for DuckDB, after the items of WITH that give the sources. */
    String theirs(List<String> sources) {
        return (with(sources) + query.sql)
                .replaceAll("\\{[^|]*\\|([^}]*)}", "$1")
                .replace("~", "||");
    }

    private String with(List<String> first) {
        return Stream.concat(
                        first.stream(),
                        named.entrySet().stream()
                                .map(item -> item.getKey()
                                        + (item.getValue().contains(FULL) ? " AS {|MATERIALIZED }(" : " AS (")
                                        + item.getValue() + ")"))
                .collect(Collectors.joining(",\n", "WITH ", "\n"));
    }

    private Select table(int depth) {
        return switch (random.nextInt(15)) {
            case 0, 1, 2, 3 -> plain(from(depth, false), depth);
            case 4, 5, 6, 7 -> grouped(from(depth, make.oneIn(3)), depth);
            case 8 -> distinct(from(depth, make.oneIn(3)), depth);
            case 9 -> limited(from(depth, make.oneIn(3)), depth);
            case 10, 11 -> ranked(from(depth, make.oneIn(3)), depth);
            case 12 -> framed(from(depth, false), depth);
            case 13 -> union(depth, false);
            default -> windowed();
        };
    }

    private Select stream(int depth) {
        return switch (random.nextInt(6)) {
            case 0 -> union(depth, true);
            case 1 -> running();
            default -> plain(from(depth, true), depth);
        };
    }

    private From from(int depth, boolean stream) {
        From from = relation(depth, stream);
        for (int joins = make.pick(List.of(0, 0, 0, 0, 1, 1, 1, depth == 0 ? 2 : 1)); joins > 0; joins--) {
            from = join(
                    from,
                    (stream && make.oneIn(2)) ? source(Input.FIXED) : relation(make.oneIn(2) ? depth : 0, stream));
        }
        return from;
    }

    private From relation(int depth, boolean stream) {
        return relation(depth, stream, false);
    }

    private From relation(int depth, boolean stream, boolean correlated) {
        if (depth <= 0) {
            return source(make.pick(
                    stream ? List.of(Input.S1, Input.S2) : List.of(Input.T1, Input.T1, Input.T2, Input.PAIRS)));
        }
        Select inner = stream ? stream(depth - 1) : table(depth - 1);
        String sql = "(" + inner.sql + ")";
        if (make.oneIn(4) || (correlated && sql.contains(FULL))) {
            sql = "v" + named.size();
            named.put(sql, inner.sql);
        }
        return aliased(sql, inner.columns, inner.stream);
    }

    private From source(Input input) {
        inputs.add(input);
        List<Value> columns = IntStream.range(0, input.names().size() - 1)
                .mapToObj(i -> new Value(input.names().get(i), input.isText(i)))
                .toList();
        return aliased(input.toString(), columns, input.isStream());
    }

    private From aliased(String sql, List<Value> columns, boolean stream) {
        String alias = "r" + ++aliases;
        return new From(
                sql + " " + alias,
                columns.stream()
                        .map(column -> new Value(alias + "." + column, column.text()))
                        .toList(),
                stream);
    }

    private From join(From left, From right) {
        List<Value> both = concat(left.columns, right.columns);
        List<String> parts = new ArrayList<>();
        for (int i = 0, count = make.pick(List.of(0, 1, 1, 1, 1, 1, 2, 2));
                i < count && i < right.columns.size();
                i++) {
            // The first columns tend to be the key.
            Value theirs = make.oneIn(3) ? make.value(right.columns) : right.columns.get(i);
            boolean byKey = make.oneIn(3)
                    && i < left.columns.size()
                    && left.columns.get(i).text() == theirs.text();
            parts.add((byKey ? left.columns.get(i) : make.value(left.columns, theirs.text())) + " = " + theirs);
        }
        if (parts.isEmpty() || make.oneIn(5)) {
            Value ours = make.value(left.columns);
            parts.add(ours + make.comparison() + make.value(right.columns, ours.text()));
        }
        if (make.oneIn(4)) {
            parts.add(make.condition(both));
        }
        String type = right.stream
                ? ""
                : left.stream ? make.pick("", " LEFT") : make.pick("", "", " LEFT", " LEFT", " RIGHT", " FULL");
        return new From(
                left.sql + type + " JOIN " + right.sql + " ON " + String.join(" AND ", parts), both, left.stream);
    }

    /** FROM, and perhaps WHERE. */
    private String rows(From from, int depth) {
        return " FROM " + from.sql
                + switch (random.nextInt(8)) {
                    case 0, 1 -> " WHERE " + make.condition(from.columns);
                    case 2 ->
                        " WHERE " + test(from, depth)
                                + (make.oneIn(4) ? make.pick(" AND ", " OR ") + make.condition(from.columns) : "");
                    default -> "";
                };
    }

    /** A condition with a subquery. */
    private String test(From outer, int depth) {
        Value sought = make.value(outer.columns);
        if (make.oneIn(4)) {
            Value scalar = scalar(outer, depth);
            return make.value(outer.columns, scalar.text()) + make.comparison() + scalar;
        }
        From inner = lookedUp(outer, depth);
        return make.oneIn(2)
                ? make.pick("", "NOT ") + "EXISTS (SELECT 1" + correlated(inner, outer) + ")"
                : sought + make.pick(" IN", " NOT IN") + " (SELECT " + make.value(inner.columns, sought.text())
                        + correlated(inner, outer) + ")";
    }

    private Value scalar(From outer, int depth) {
        From inner = lookedUp(outer, depth);
        Value total = make.aggregate(inner.columns, "");
        return new Value("(SELECT " + total + correlated(inner, outer) + ")", total.text());
    }

    private From lookedUp(From outer, int depth) {
        return outer.stream ? source(Input.FIXED) : relation(make.oneIn(3) ? depth : 0, false, true);
    }

    private String correlated(From inner, From outer) {
        List<String> parts = new ArrayList<>();
        if (!make.oneIn(3)) {
            Value own = make.value(inner.columns);
            parts.add(own + " = " + make.value(outer.columns, own.text()));
        }
        if (make.oneIn(3)) {
            parts.add(make.condition(inner.columns));
        }
        return " FROM " + inner.sql + (parts.isEmpty() ? "" : " WHERE " + String.join(" AND ", parts));
    }

    private Select plain(From from, int depth) {
        List<Value> items =
                concat(make.values(from.columns, 4), make.oneIn(8) ? List.of(scalar(from, depth)) : List.of());
        return select("", items, rows(from, depth), from.stream);
    }

    private Select distinct(From from, int depth) {
        return select("DISTINCT ", make.values(from.columns, 3), rows(from, depth), false);
    }

    private Select grouped(From from, int depth) {
        List<Value> groups = make.oneIn(5) ? List.of() : make.values(from.columns, 2);
        List<Value> items = concat(make.oneIn(6) ? List.of() : groups, aggregates(from));
        Value tested = make.aggregate(from.columns, "");
        String having = make.oneIn(4) ? " HAVING " + tested + make.comparison() + make.literal(tested) : "";
        return select("", items, rows(from, depth) + list(" GROUP BY ", groups) + having, false);
    }

    private Select limited(From from, int depth) {
        List<Value> items = make.values(from.columns, 3);
        String limit = " LIMIT " + (1 + random.nextInt(4)) + make.pick("", "", " OFFSET 1");
        return select("", items, rows(from, depth) + order(items) + limit, false);
    }

    private Select ranked(From from, int depth) {
        List<Value> items = make.values(from.columns, 3);
        String function = make.pick("ROW_NUMBER", "ROW_NUMBER", "RANK", "DENSE_RANK");
        String order = order(function.equals("ROW_NUMBER") ? items : make.values(from.columns, 2));
        Value rank = new Value(function + "() OVER (" + partition(from) + order + ")", false);
        String limit = make.pick(" = 1", " <= 1", " <= 2", " < 4", " = 2");
        if (make.oneIn(2)) {
            return select(
                    "",
                    concat(items, make.oneIn(2) ? List.of(rank) : List.of()),
                    rows(from, depth) + " QUALIFY " + rank + limit,
                    false);
        }
        Select all = select("", concat(items, List.of(rank)), rows(from, depth), false);
        if (!from.stream && make.oneIn(3)) {
            return all;
        }
        From outer = aliased("(" + all.sql + ")", all.columns, false);
        return select(
                "",
                make.values(outer.columns, 4),
                " FROM " + outer.sql + " WHERE " + outer.columns.get(items.size()) + limit,
                false);
    }

    private Select framed(From from, int depth) {
        List<Value> items = make.values(from.columns, 3);
        String over = " OVER (" + partition(from);
        String ordered = over + order(items);
        String frame = make.pick(
                "",
                " ROWS UNBOUNDED PRECEDING",
                " ROWS 2 PRECEDING",
                " ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING",
                " ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING");
        Value picked = make.value(items);
        Value function = switch (random.nextInt(5)) {
            case 0 -> shift(make.pick("LAG", "LEAD"), picked, ordered + ")");
            case 1 ->
                new Value(
                        make.pick("FIRST_VALUE(", "LAST_VALUE(") + picked + ")" + ordered + frame + ")", picked.text());
            case 2 -> make.aggregate(from.columns, over + make.pick("", order(make.values(from.columns, 1))) + ")");
            default -> make.aggregate(items, ordered + frame + ")");
        };
        return select("", concat(items, List.of(function)), rows(from, depth), false);
    }

    /** Looks back along a stream, whose records all have different times. */
    private Select running() {
        From from = relation(0, true);
        String over = " OVER (" + partition(from) + " ORDER BY ts";
        String frame = make.pick("", " ROWS UNBOUNDED PRECEDING", " ROWS 2 PRECEDING", " RANGE 3000 PRECEDING");
        Value function = switch (random.nextInt(4)) {
            case 0 -> shift("LAG", make.value(from.columns), over + ")");
            case 1 -> new Value("ROW_NUMBER()" + over + ")", false);
            default -> make.aggregate(from.columns, over + frame + ")");
        };
        List<Value> items = concat(make.values(from.columns, 2), List.of(function));
        Set<Input> before = Set.copyOf(inputs);
        String rows = rows(from, 0);
        inputs.retainAll(before);
        // OVER takes live records as they arrive, and in a subquery's repartitions they can overtake each other.
        return select("", items, rows.contains("SELECT") ? " FROM " + from.sql : rows, true);
    }

    private Select windowed() {
        From from = relation(0, true);
        List<Value> groups = make.oneIn(5) ? List.of() : make.values(from.columns, 2);
        boolean hops = make.oneIn(2);
        Value start = new Value("{WINDOWSTART|ts // 4000 * 4000 - 4000 * hop}", false);
        String window = hops ? "HOPPING (SIZE 8 SECONDS, ADVANCE BY 4 SECONDS)" : "TUMBLING (SIZE 4 SECONDS)";
        String rest = " FROM " + from.sql + "{ WINDOW " + window + "|, range(" + (hops ? 2 : 1) + ") hops(hop)}"
                + (groups.isEmpty() ? "{| GROUP BY }" : list(" GROUP BY ", groups) + "{|, }")
                + "{|ts // 4000 * 4000 - 4000 * hop}";
        return select("", concat(concat(groups, List.of(start)), aggregates(from)), rest, false);
    }

    private Select union(int depth, boolean stream) {
        From first = from(depth, stream);
        From second = relation(depth, stream);
        List<Value> items = make.values(first.columns, 3);
        List<Value> others = items.stream()
                .map(item -> make.value(second.columns, item.text()))
                .toList();
        Select left = select("", items, rows(first, 0), stream);
        String union = (stream || !make.oneIn(4)) ? " UNION ALL " : " UNION ";
        return new Select(left.sql + union + select("", others, rows(second, 0), stream).sql, left.columns, stream);
    }

    private Value shift(String function, Value value, String over) {
        return new Value(
                function + "(" + value + make.pick("", ", 2", ", 1, " + make.literal(value)) + ")" + over,
                value.text());
    }

    private List<Value> aggregates(From from) {
        return Stream.generate(() -> make.aggregate(from.columns, ""))
                .limit(1 + random.nextInt(3))
                .toList();
    }

    private String partition(From from) {
        return make.oneIn(4) ? "" : list("PARTITION BY ", make.values(from.columns, 2));
    }

    private String order(List<Value> values) {
        List<String> sorts = new ArrayList<>(values.stream().map(make::sort).toList());
        Collections.shuffle(sorts, random);
        return list(" ORDER BY ", sorts);
    }

    private static Select select(String distinct, List<Value> items, String rest, boolean stream) {
        return new Select(
                list(
                                "SELECT " + distinct,
                                IntStream.range(0, items.size())
                                        .mapToObj(i -> items.get(i) + " AS c" + i)
                                        .toList())
                        + rest,
                IntStream.range(0, items.size())
                        .mapToObj(i -> new Value("c" + i, items.get(i).text()))
                        .toList(),
                stream);
    }

    private static String list(String clause, List<?> items) {
        return items.isEmpty()
                ? ""
                : items.stream().map(Object::toString).collect(Collectors.joining(", ", clause, ""));
    }

    private static <T> List<T> concat(List<T> first, List<T> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
