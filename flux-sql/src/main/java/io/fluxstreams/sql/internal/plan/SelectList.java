package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.catalog.Column;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.plan.Inputs.Slot;
import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.internal.syntax.Limits;
import io.fluxstreams.sql.internal.syntax.Name;
import io.fluxstreams.sql.internal.syntax.Query;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Expands the stars of a SELECT, names its items, and finds those that are the key. */
final class SelectList {
    private static final Pattern NUMBERED = Pattern.compile("(.*)_([0-9]{1,9})", Pattern.DOTALL);

    private final Query query;
    private final Inputs inputs;
    private final boolean persistent;
    private final Set<String> generated = new HashSet<>();
    private final Map<String, Integer> lastNumbers = new HashMap<>();

    private @Nullable List<Item> named;
    private boolean derivesKey;

    /** A column of the result. */
    record Item(Expression expression, Name name) {}

    /**
     * The result's columns.
     *
     * @param keys the names of the key's columns
     * @param values the other items
     */
    record Split(List<String> keys, List<Item> values) {}

    /** A persistent result is written to a topic, and so keeps its key apart from its values. */
    SelectList(Query query, Inputs inputs, boolean persistent) {
        this.query = query;
        this.inputs = inputs;
        this.persistent = persistent;
    }

    /** The sources' columns that a star stands for. */
    List<Slot> expand(Query.Star star) {
        Name only = star.source();
        Map<String, Source> sources = only == null ? inputs.sources() : Map.of(only.text(), inputs.source(only));
        List<Slot> slots = new ArrayList<>();
        sources.forEach((alias, source) -> starred(source).forEach(column -> slots.add(new Slot(alias, column))));
        return slots;
    }

    /** The items, parted into key and values. The function gives the type of an expression. */
    Split split(List<Relation.KeyColumn> key, Function<Expression, SqlType> types) {
        List<Item> values = new ArrayList<>(items(types));
        Set<String> taken =
                values.stream().map(item -> item.name.text()).collect(Collectors.toCollection(HashSet::new));
        List<String> keys = new ArrayList<>();
        for (Relation.KeyColumn column : persistent ? key : List.<Relation.KeyColumn>of()) {
            keys.add(takeKey(column, values, taken));
        }
        Set<String> names = new HashSet<>(keys);
        if (names.size() < keys.size()) {
            throw query.at().error("Two columns of the key have the same name. Give one another with AS.");
        }
        for (Item item : values) {
            if (!names.add(requireFree(item.name).text())) {
                throw item.name.at().error("Two columns are called " + item.name + ". Give one another name with AS.");
            }
        }
        if (names.isEmpty()) {
            throw query.at().error("The result has no column. Select one.");
        }
        return new Split(keys, values);
    }

    /** Whether the result has a key column that the query does not select. */
    boolean derivesKey() {
        return derivesKey;
    }

    private List<Column> starred(Source source) {
        List<Column> bounds = source.window() == null ? List.of() : Column.WINDOW_BOUNDS;
        if (inputs.isExact()) {
            return Stream.concat(source.columns().stream(), persistent ? Stream.empty() : bounds.stream())
                    .toList();
        }
        List<Column> keys = source.columns(Column.Role.KEY);
        List<Column> others = source.columns().stream()
                .filter(column -> column.role() != Column.Role.KEY)
                .toList();
        if (persistent && !inputs.isJoin()) {
            return Stream.concat(others.stream(), keys.stream()).toList();
        }
        // As in ksqlDB, where repartitioning a join makes its sides' pseudo columns ordinary ones.
        List<Column> pseudo = (inputs.isJoin()
                        && !query.partitionBy().isEmpty()
                        && inputs.nested().isEmpty())
                ? Column.PSEUDO
                : List.of();
        return Stream.of(keys, bounds, others, pseudo).flatMap(List::stream).toList();
    }

    /** All the items, with their names. The function gives the type of an expression. */
    List<Item> items(Function<Expression, SqlType> types) {
        if (named == null) {
            named = inputs.isExact() ? withShortNames(listed(types)) : listed(types);
        }
        return named;
    }

    /** In standard SQL a column keeps its name. It has that of its source too only if another item has the same. */
    private List<Item> withShortNames(List<Item> items) {
        Set<Name> given = query.items().stream()
                .flatMap(item -> Stream.ofNullable(item instanceof Query.Selected selected ? selected.alias() : null))
                .collect(Collectors.toSet());
        List<Name> names = items.stream()
                .map(item -> (item.expression instanceof Expression.Reference reference && !given.contains(item.name))
                        ? reference.name()
                        : item.name)
                .toList();
        Map<String, Long> uses = names.stream().collect(Collectors.groupingBy(Name::text, Collectors.counting()));
        return IntStream.range(0, items.size())
                .mapToObj(i -> uses.getOrDefault(names.get(i).text(), 0L) > 1
                        ? items.get(i)
                        : new Item(items.get(i).expression, names.get(i)))
                .toList();
    }

    private List<Item> listed(Function<Expression, SqlType> types) {
        List<Item> items = new ArrayList<>();
        for (Query.Item item : query.items()) {
            if (item instanceof Query.Star star) {
                for (Slot slot : expand(star)) {
                    String name =
                            inputs.isJoin() ? prefixed(slot) : slot.column().name();
                    items.add(new Item(slot.reference(star.at()), new Name(name, star.at())));
                }
            } else if (item instanceof Query.Selected selected) {
                Expression expression = selected.expression();
                if (selected.alias() != null) {
                    items.add(new Item(expression, selected.alias()));
                } else if (expression instanceof Expression.Field all && all.name() == null) {
                    items.addAll(fields(all, types.apply(all.struct())));
                } else {
                    items.add(new Item(expression, defaultName(expression)));
                }
            }
            if (items.size() > Limits.COLUMNS) {
                throw query.at().error("A query can select at most " + Limits.COLUMNS + " columns.");
            }
        }
        return items;
    }

    private List<Item> fields(Expression.Field all, SqlType type) {
        if (!(type instanceof StructType struct)) {
            throw all.at().error("->* needs a STRUCT, but this is " + type + ".");
        }
        return struct.fields().stream()
                .map(field -> new Expression.Field(all.struct(), new Name(field.name(), all.at()), all.at()))
                .map(field -> new Item(field, defaultName(field)))
                .toList();
    }

    private String takeKey(Relation.KeyColumn column, List<Item> items, Set<String> taken) {
        List<String> selected =
                items.stream().map(item -> inputs.form(item.expression)).toList();
        boolean hasStar =
                query.items().stream().anyMatch(item -> item instanceof Query.Star star && star.source() == null);
        for (Expression candidate : column.expressions()) {
            int index = selected.indexOf(inputs.form(candidate));
            if (index >= 0) {
                return requireFree(items.remove(index).name).text();
            }
        }
        boolean starred = hasStar
                || (!query.partitionBy().isEmpty() && query.items().stream().anyMatch(this::isOnlySourcesStar));
        if (starred
                && !inputs.isExact()
                && column.name() == null
                && !column.expressions().isEmpty()) {
            String name = defaultName(column.expressions().get(0)).text();
            taken.add(name);
            return name;
        }
        derivesKey = true;
        String label = column.label();
        String base = Column.isReserved(label) ? label.replaceFirst("^(WINDOW|ROW)", "$1_") : label;
        String name = base;
        for (int n = 1; !taken.add(name); n++) {
            name = base + "_" + n;
        }
        return name;
    }

    private boolean isOnlySourcesStar(Query.Item item) {
        return item instanceof Query.Star && !inputs.isJoin();
    }

    private Name requireFree(Name name) {
        if (persistent && Column.isReserved(name.text())) {
            throw name.at().error(name + " is the name of a pseudo column. Give this column another with AS.");
        }
        return name;
    }

    private Name defaultName(Expression expression) {
        if (expression instanceof Expression.Reference reference) {
            List<Slot> found = inputs.candidates(reference);
            return found.size() == 1 && inputs.named(reference.name().text()).size() > 1
                    ? new Name(prefixed(found.get(0)), reference.at())
                    : reference.name();
        }
        Name field = expression instanceof Expression.Field access ? access.name() : null;
        return new Name(unused(field == null ? "KSQL_COL_0" : field.text()), expression.at());
    }

    /** The name, or else the next with a greater number that neither a source nor an earlier item has. */
    private String unused(String wanted) {
        Matcher numbered = NUMBERED.matcher(wanted);
        String base = numbered.matches() ? numbered.group(1) : wanted;
        int number = lastNumbers.getOrDefault(wanted, numbered.matches() ? Integer.parseInt(numbered.group(2)) : 0);
        String name = wanted;
        while (!inputs.named(name).isEmpty() || !generated.add(name)) {
            name = base + "_" + ++number;
        }
        lastNumbers.put(wanted, number);
        return name;
    }

    private static String prefixed(Slot slot) {
        return slot.alias() + "_" + slot.column().name();
    }
}
