package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.catalog.Catalog;
import io.fluxstreams.sql.internal.catalog.Column;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.expression.Context;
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
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The sources of a query by their aliases, and the columns that its names mean. */
final class Inputs {
    /** The alias of a join's synthetic key, which belongs to no source. */
    private static final String NO_SOURCE = "";

    private final Context context;
    private final Map<String, Source> sources = new LinkedHashMap<>();
    private final Map<String, List<Slot>> slotsByName = new LinkedHashMap<>();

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

    Inputs(Query query, Catalog catalog, Context context) {
        this.context = context;
        if (!query.with().isEmpty()) {
            throw query.at().error("WITH is not supported here.");
        }
        add(query.from(), catalog);
        query.joins().forEach(join -> add(join.from(), catalog));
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
        Slot slot = new Slot(NO_SOURCE, Column.of(name, type, Column.Role.KEY));
        slotsByName.put(name, List.of(slot));
        return slot;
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
            String hint = Column.isReserved(name.text())
                    ? " Only windowed sources have it, and the SELECT and HAVING of a query with WINDOW."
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
        collect(expression, List.of(), slots);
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

    /** An expression's operands. As in ksqlDB, an aggregate of * or of nothing is that of ROWTIME, which COUNT need not read. */
    List<Expression> operands(Expression expression) {
        return expression instanceof Expression.Call call
                        && call.operands().isEmpty()
                        && context.isCall(call, FunctionKind.AGGREGATE)
                        && !call.function().text().equals("COUNT")
                ? List.of(new Reference(null, new Name("ROWTIME", call.at()), call.at()))
                : expression.operands();
    }

    private void collect(Expression expression, List<String> variables, Set<Slot> slots) {
        if (expression instanceof Reference reference && !isVariable(reference, variables)) {
            slots.addAll(candidates(reference));
        }
        List<String> inside = inside(expression, variables);
        for (Expression operand : operands(expression)) {
            collect(operand, inside, slots);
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
        } else if (expression instanceof Expression.Over || expression instanceof Expression.Subquery) {
            text.append(expression.at().text());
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

    private static List<String> inside(Expression expression, List<String> variables) {
        return expression instanceof Expression.Lambda lambda
                ? Stream.concat(variables.stream(), lambda.variables().stream().map(Name::text))
                        .toList()
                : variables;
    }

    private static boolean isVariable(Reference reference, List<String> variables) {
        return reference.source() == null && variables.contains(reference.name().text());
    }

    private void add(Query.From from, Catalog catalog) {
        if (from.isSubquery() || from.asOf() != null) {
            throw from.source().at().error("Subqueries, UNION and AS OF are not supported here.");
        }
        Source source = catalog.source(from.source());
        if (sources.put(from.alias().text(), source) != null) {
            throw from.alias().at().error("Two sources are called " + from.alias() + ". Give one an alias with AS.");
        }
        for (Column column : source.readable()) {
            slotsByName
                    .computeIfAbsent(column.name(), name -> new ArrayList<>())
                    .add(new Slot(from.alias().text(), column));
        }
    }
}
