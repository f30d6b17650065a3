package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.catalog.Catalog;
import io.fluxstreams.sql.internal.catalog.Column;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.catalog.TimestampColumn;
import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Context;
import io.fluxstreams.sql.internal.expression.Scope;
import io.fluxstreams.sql.internal.function.FunctionKind;
import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.internal.syntax.Expression.Reference;
import io.fluxstreams.sql.internal.syntax.Name;
import io.fluxstreams.sql.internal.syntax.Query;
import io.fluxstreams.sql.internal.syntax.Span;
import io.fluxstreams.sql.internal.value.Casts;
import io.fluxstreams.sql.type.SqlType;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The sources of a query by their aliases, and the columns that its names mean. */
final class Inputs {
    /** The alias of a join's synthetic key, which belongs to no source. */
    private static final String NO_SOURCE = "";

    private final Context context;
    private final boolean exact;
    private final Map<String, Nested> nested = new LinkedHashMap<>();
    private final Map<String, Source> sources = new LinkedHashMap<>();
    private final Map<String, List<Slot>> slotsByName = new LinkedHashMap<>();

    private final RepeatedCalls repeatedCalls;

    /** A column of one of the sources. */
    record Slot(String alias, Column column) {
        Reference reference(Span at) {
            return new Reference(isSynthetic() ? null : new Name(alias, at), new Name(column.name(), at), at);
        }

        boolean isSynthetic() {
            return alias.equals(NO_SOURCE);
        }

        /** Its canonical form. */
        String form() {
            return (isSynthetic() ? "" : Name.quoted(alias) + ".") + Name.quoted(column.name());
        }
    }

    /** For a query that reads only streams and tables. */
    Inputs(Query query, Catalog catalog, Context context) {
        this(query, catalog, context, false, from -> {
            if (from.isSubquery() || !query.with().isEmpty()) {
                throw query.at().error("Only a query that keeps running can have a subquery, WITH or UNION.");
            }
            return null;
        });
    }

    /** The function plans what is read, unless that is a stream or table of the catalog. */
    Inputs(
            Query query,
            Catalog catalog,
            Context context,
            boolean inner,
            Function<Query.From, @Nullable Nested> planner) {
        this.context = context;
        this.exact = inner || query.at().locating(context::isStandard);
        this.repeatedCalls = new RepeatedCalls(query, context.functions(), this::form);
        add(query.from(), catalog, planner);
        query.joins().forEach(join -> add(join.from(), catalog, planner));
    }

    /** Whether columns are named, and keys found, as in standard SQL. They always are in a subquery. */
    boolean isExact() {
        return exact;
    }

    RepeatedCalls repeatedCalls() {
        return repeatedCalls;
    }

    Map<String, Nested> nested() {
        return nested;
    }

    /** Every column of a source that the query can name. */
    List<Column> readable(String alias) {
        Source source = Objects.requireNonNull(sources.get(alias));
        return (nested.containsKey(alias) && source.isTable()) ? source.columns() : source.readable();
    }

    /** Whether an expression is the timestamp of the query's records, which it can be only if there is one stream. */
    boolean isTime(Expression expression) {
        List<Slot> found = expression instanceof Reference reference ? candidates(reference) : List.of();
        Source source = found.size() == 1 ? sources.get(found.get(0).alias) : null;
        if (source == null
                || source.isTable()
                || sources.values().stream().filter(each -> !each.isTable()).count() > 1) {
            return false;
        }
        Column column = found.get(0).column;
        TimestampColumn timestamp = source.timestamp();
        return column.role() == Column.Role.ROWTIME
                || (timestamp != null && timestamp.name().equals(column.name()));
    }

    /** A scope that gives every column's type, for checking expressions before there are rows. */
    Scope everyColumn() {
        return new Scope() {
            @Override
            public boolean hasColumn(String name) {
                return !named(name).isEmpty();
            }

            @Override
            public Compiled column(Reference reference) {
                return Compiled.column(0, resolve(reference).column().type(), reference.at());
            }
        };
    }

    Map<String, Source> sources() {
        return sources;
    }

    boolean isJoin() {
        return sources.size() > 1;
    }

    Source source(Name alias) {
        Source source = sources.get(alias.text());
        if (source == null) {
            throw alias.unknown(
                    "The query reads nothing called " + alias + ". A source that has an alias goes by that alone.",
                    sources.keySet());
        }
        return source;
    }

    /** The columns of this name, in all the sources. */
    List<Slot> named(String name) {
        return slotsByName.getOrDefault(name, List.of());
    }

    /** Adds the key of a join that no column holds. */
    Slot addSyntheticKey(SqlType type) {
        String name = "ROWKEY";
        for (int n = 1; slotsByName.containsKey(name); n++) {
            name = "ROWKEY_" + n;
        }
        return addSynthetic(Column.of(name, type, Column.Role.KEY));
    }

    /** Adds a column that no source has. */
    Slot addSynthetic(Column column) {
        return add(new Slot(NO_SOURCE, column));
    }

    /** The columns that a name could mean. */
    List<Slot> candidates(Reference reference) {
        Name source = reference.source();
        return named(reference.name().text()).stream()
                .filter(slot -> source == null || slot.alias.equals(source.text()))
                .toList();
    }

    Slot resolve(Reference reference) {
        List<Slot> found = candidates(reference);
        Name name = reference.name();
        if (found.size() > 1) {
            throw reference
                    .at()
                    .error("More than one source has a column " + name + ". Write "
                            + found.stream().map(Slot::form).collect(Collectors.joining(" or ")) + ".");
        }
        if (found.isEmpty()) {
            Collection<Source> searched =
                    reference.source() == null ? sources.values() : List.of(source(reference.source()));
            String hint =
                    Column.PSEUDO.stream().anyMatch(column -> column.name().equals(name.text()))
                            ? " A subquery that gives a table has it only if it selects it."
                            : Column.isReserved(name.text())
                                    ? " Only windowed sources have it, and the SELECT and HAVING of a query with WINDOW."
                                            + " To have it in each row, put the WINDOW in a subquery without aggregates."
                                    : "";
            throw name.unknown(
                    "There is no column " + name + " in "
                            + searched.stream().map(Source::toString).collect(Collectors.joining(" or ")) + "." + hint,
                    searched.stream()
                            .flatMap(source -> source.readable().stream())
                            .map(Column::name)
                            .toList());
        }
        return found.get(0);
    }

    /** The columns that an expression reads. */
    Set<Slot> read(Expression expression) {
        Set<Slot> slots = new LinkedHashSet<>();
        references(expression).forEach(reference -> slots.addAll(candidates(reference)));
        return slots;
    }

    /** A text that is the same for expressions that differ only in spelling, spacing, brackets and qualifiers. */
    String form(Expression expression) {
        return form(expression, List.of());
    }

    String form(Expression expression, List<String> variables) {
        StringBuilder text = new StringBuilder();
        write(expression, variables, text);
        return text.toString();
    }

    /** A call's arguments. As in ksqlDB, an aggregate of * or of nothing is that of ROWTIME, which COUNT need not read. */
    List<Expression> arguments(Expression.Call call) {
        return (call.arguments().isEmpty()
                        && context.isCall(call, FunctionKind.AGGREGATE)
                        && !call.function().text().equals("COUNT"))
                ? List.of(new Reference(null, new Name("ROWTIME", call.at()), call.at()))
                : call.arguments();
    }

    /** The names that an expression reads, other than lambdas' variables. A subquery may read those in its WHERE. */
    List<Reference> references(Expression expression) {
        List<Reference> found = new ArrayList<>();
        collect(expression, List.of(), found);
        return found;
    }

    private void collect(Expression expression, List<String> variables, List<Reference> found) {
        if (expression instanceof Reference reference && !isVariable(reference, variables)) {
            found.add(reference);
        } else if (expression instanceof Expression.Subquery inner) {
            Expression.conjuncts(inner.query().where()).forEach(part -> collect(part, variables, found));
        }
        Expression called = expression instanceof Expression.Over over ? over.call() : expression;
        if (called instanceof Expression.Call call && call.arguments().isEmpty()) {
            arguments(call).forEach(implied -> collect(implied, variables, found));
        }
        List<String> inside = inside(expression, variables);
        for (Expression operand : expression.operands()) {
            collect(operand, inside, found);
        }
    }

    private void write(Expression expression, List<String> variables, StringBuilder text) {
        Context.Value constant = context.constant(expression);
        if (constant != null) {
            text.append(constant.type()).append(Name.quoted("'" + Casts.toText(constant.value())));
            return;
        } else if (expression instanceof Reference reference) {
            List<Slot> found = isVariable(reference, variables) ? List.of() : candidates(reference);
            text.append(found.size() == 1 ? found.get(0).form() : "?" + reference.source() + "." + reference.name());
            return;
        } else if (expression instanceof Expression.Operation operation) {
            text.append('#').append(operation.operator());
        } else if (expression instanceof Expression.Call call) {
            text.append(call.function())
                    .append(call.distinct() ? " DISTINCT" : "")
                    .append(call.filter() == null ? "" : " FILTER");
        } else if (expression instanceof Expression.Over over) {
            write(over.call(), variables, text);
            Expression.Bounds bounds = over.bounds();
            text.append(" OVER ")
                    .append(over.partitionBy().size())
                    .append(directions(over.orderBy()))
                    .append(over.grace());
            text.append(bounds == null ? "" : List.of(bounds.range(), bounds.from(), bounds.to()));
        } else if (expression instanceof Expression.Subquery inner) {
            text.append(inner.use()).append(inner.query().at().text());
        } else if (expression instanceof Expression.Field field) {
            text.append("->").append(field.name());
        } else if (expression instanceof Expression.Cast cast) {
            text.append("::").append(context.types().apply(cast.type()));
        } else if (expression instanceof Expression.NewStruct struct) {
            text.append(struct.names());
        } else {
            text.append(((Expression.Lambda) expression).variables()).append("=>");
        }
        List<String> inside = inside(expression, variables);
        text.append('(');
        for (Expression operand : expression.operands()) {
            write(operand, inside, text);
            text.append(',');
        }
        text.append(')');
    }

    /** The canonical form of an order, without its expressions. */
    static List<String> directions(List<Query.Sort> order) {
        return order.stream()
                .map(sort -> (sort.descending() ? "DESC" : "ASC") + (sort.nullsFirst() ? " FIRST" : ""))
                .toList();
    }

    private static List<String> inside(Expression expression, List<String> variables) {
        return expression instanceof Expression.Lambda lambda
                ? Stream.concat(variables.stream(), lambda.variables().stream().map(Name::text))
                        .toList()
                : variables;
    }

    private static boolean isVariable(Reference reference, List<String> variables) {
        return reference.source() == null && variables.contains(reference.name().text());
    }

    private void add(Query.From from, Catalog catalog, Function<Query.From, @Nullable Nested> planner) {
        String alias = from.alias().text();
        if (sources.containsKey(alias)) {
            throw from.alias().at().error("Two sources are called " + from.alias() + ". Give one an alias with AS.");
        }
        Nested inner = planner.apply(from);
        sources.put(
                alias,
                inner == null
                        ? catalog.source(from.source())
                        : inner.shape(from.source().text()));
        if (inner != null) {
            nested.put(alias, inner);
        }
        readable(alias).forEach(column -> add(new Slot(alias, column)));
    }

    private Slot add(Slot slot) {
        slotsByName
                .computeIfAbsent(slot.column.name(), name -> new ArrayList<>())
                .add(slot);
        return slot;
    }
}
