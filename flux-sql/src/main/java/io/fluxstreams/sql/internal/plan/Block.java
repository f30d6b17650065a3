package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.error.StatementException;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.catalog.View;
import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Context;
import io.fluxstreams.sql.internal.expression.ExpressionCompiler;
import io.fluxstreams.sql.internal.expression.Scope;
import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.internal.syntax.Limits;
import io.fluxstreams.sql.internal.syntax.Query;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** One SELECT while it is planned: what it reads, and the names of its stores. */
final class Block {
    final PlanningContext planning;
    final Context context;
    final Inputs inputs;

    /** With what its aliases and positions stand for in their places. */
    final Query query;

    /** Whether a ranking that could give a stream or a table should give a stream. */
    final boolean prefersStream;

    /** For the copies of tables, which depend on nothing else in the query. */
    final StateNames ownNames;

    private final Map<String, Definition> definitions;
    private final boolean inputsPreferStream;
    private final List<String> subqueries = new ArrayList<>();
    private StateNames names;
    private int children;

    /** A query that WITH names, and those that it can read in turn. */
    record Definition(Query.Named named, Map<String, Definition> visible) {}

    Block(PlanningContext planning, Query query, StateNames names, boolean prefersStream) {
        this(planning, query, names, prefersStream, Map.of(), false);
    }

    private Block(
            PlanningContext planning,
            Query given,
            StateNames names,
            boolean prefersStream,
            Map<String, Definition> outer,
            boolean inner) {
        this.planning = planning;
        this.context = planning.context;
        this.ownNames = names;
        this.names = names;
        this.prefersStream = prefersStream;
        this.inputsPreferStream = prefersStream
                || given.window() != null
                || given.joins().stream().anyMatch(join -> join.within() != null);
        this.definitions = define(given.with(), outer);
        Inputs limited = new Inputs(given, planning.catalog, context, inner, from -> plan(from, limits(from, given)));
        this.inputs = joinsStreamsForEver(given, limited)
                ? new Inputs(given, planning.catalog, context, inner, from -> asStream(from, given, limited))
                : limited;
        this.query = Aliases.resolve(given, inputs, context);
        if (context.isStandard()) {
            dependOn("standard");
        }
        inputs.nested().values().forEach(nested -> dependOn(nested.fingerprint()));
    }

    /** A SELECT inside this one. */
    Block inner(Query inner) {
        return inner(inner, definitions, "#" + ++children);
    }

    /** Plans a SELECT that stands in an expression of this one. */
    Nested subquery(Query inner) {
        Nested nested = new QueryPlanner(inner(inner)).probe();
        subqueries.add(nested.fingerprint());
        dependOn(nested.fingerprint());
        return nested;
    }

    Compiled compile(Scope scope, Expression expression) {
        return new ExpressionCompiler(context, scope).compile(expression);
    }

    List<Compiled> compile(Scope scope, List<Expression> expressions) {
        return expressions.stream()
                .map(new ExpressionCompiler(context, scope)::compile)
                .toList();
    }

    StateNames names() {
        return names;
    }

    /** Notes something that ksqlDB lacks, and on which all later state depends. */
    void dependOn(String part) {
        planning.beyondKsql = true;
        names = names.within(part);
    }

    /** The name of a store that is kept only while the whole SELECT stays as it is. */
    String store(String role, Step input) {
        String store = names.of(
                role,
                fingerprint(),
                input.row(),
                input.key().type(),
                input.key().encoding());
        dependOn(store);
        return store;
    }

    List<String> sourceNames() {
        return inputs.sources().values().stream().map(Source::name).toList();
    }

    /** A text that differs whenever the rows may, and not with spelling or spacing. */
    String fingerprint() {
        Query.WindowClause window = query.window();
        List<@Nullable Object> parts = Arrays.asList(
                inputs.sources().keySet(),
                sourceNames(),
                inputs.nested().values().stream().map(Nested::fingerprint).toList(),
                subqueries,
                query.expressions().stream().map(inputs::form).toList(),
                query.items().stream()
                        .map(item -> item instanceof Query.Star star ? star.source() + ".*" : "")
                        .toList(),
                query.joins().stream().map(Block::form).toList(),
                List.of(
                        query.where() == null,
                        query.having() == null,
                        query.groupBy().size(),
                        query.partitionBy().size()),
                window == null ? "" : WindowClauses.form(window),
                Inputs.directions(query.orderBy()),
                query.distinct(),
                query.emit() == Query.Emit.FINAL,
                query.limit(),
                query.offset(),
                prefersStream);
        return StateNames.digest(parts.toString(), 16);
    }

    private static String form(Query.Join join) {
        Query.Within within = join.within();
        return join.type() + " " + (join.from().asOf() != null)
                + (within == null ? "" : List.of(within.before(), within.after()));
    }

    private Block inner(Query inner, Map<String, Definition> visible, String place) {
        return new Block(planning, inner, ownNames.within(place), inputsPreferStream, visible, true);
    }

    private Map<String, Long> limits(Query.From from, Query outer) {
        return RankLimits.ofColumns(outer, from, context);
    }

    private boolean joinsStreamsForEver(Query given, Inputs read) {
        return !given.joins().isEmpty()
                && context.isStandard()
                && given.joins().stream().allMatch(join -> join.type() == Query.JoinType.INNER)
                && read.sources().values().stream().anyMatch(source -> !source.isTable());
    }

    /**
     * A limit on its numbered rows must not make a table of a stream that is joined to another. That one's records would
     * only look the table up, and miss the rows that come later.
     */
    private @Nullable Nested asStream(Query.From from, Query outer, Inputs limited) {
        Nested planned = limited.nested().get(from.alias().text());
        if (planned == null || !planned.step().isTable() || limits(from, outer).isEmpty()) {
            return planned;
        }
        try {
            Nested whole = plan(from, Map.of());
            return whole == null || whole.step().isTable() ? planned : whole;
        } catch (StatementException e) {
            // Only the limit makes it possible, so it is a ranking.
            return planned;
        }
    }

    private @Nullable Nested plan(Query.From from, Map<String, Long> limits) {
        planning.countRead(from.source().at());
        String alias = from.alias().text();
        if (from.branches().size() > 1) {
            List<Nested> branches = IntStream.range(0, from.branches().size())
                    .mapToObj(i -> new QueryPlanner(inner(from.branches().get(i), definitions, alias + "/" + i))
                            .nested(Map.of()))
                    .toList();
            return Unions.of(branches, from.branches(), context, ownNames.within(alias));
        }
        String name = from.source().text();
        Definition definition = from.isSubquery()
                ? new Definition(
                        new Query.Named(
                                from.alias(), from.columns(), from.branches().get(0)),
                        definitions)
                : definitions.get(name);
        View view = planning.catalog.views().get(name);
        if (definition == null && view != null) {
            planning.views.add(name);
            definition = new Definition(view.definition(), Map.of());
        }
        if (definition == null) {
            planning.sources.add(planning.catalog.source(from.source()));
            return null;
        }
        Query.Named named = definition.named;
        return new QueryPlanner(inner(named.query(), definition.visible, alias))
                .nested(named.columns().isEmpty() ? limits : Map.of())
                .renamed(named.columns());
    }

    private static Map<String, Definition> define(List<Query.Named> with, Map<String, Definition> outer) {
        Map<String, Definition> visible = outer;
        Set<String> names = new HashSet<>();
        for (Query.Named named : with) {
            if (!names.add(named.name().text())) {
                throw named.name().at().error("WITH has two queries called " + named.name() + ".");
            }
            if (names.size() > Limits.SOURCES) {
                throw named.name().at().error("WITH can name at most " + Limits.SOURCES + " queries.");
            }
            Definition definition = new Definition(named, visible);
            visible = new HashMap<>(visible);
            visible.put(named.name().text(), definition);
        }
        return visible;
    }
}
