package io.fluxstreams.sql.internal.syntax;

import io.fluxstreams.sql.internal.grammar.SqlParser;
import java.math.BigInteger;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.antlr.v4.runtime.Token;
import org.jspecify.annotations.Nullable;

/** Turns the parse trees of one statement's queries into syntax trees. */
final class QueryBuilder {
    private final ExpressionBuilder parts;
    private int unnamed;

    QueryBuilder(ExpressionBuilder parts) {
        this.parts = parts;
    }

    Query query(SqlParser.QueryContext query) {
        Span at = parts.at(query);
        List<Query.Named> with = query.named().stream()
                .map(named ->
                        new Query.Named(parts.name(named.name()), parts.names(named.names()), query(named.query())))
                .toList();
        Query body = union(query, at);
        boolean cuts = query.orderBy() != null || query.limit != null || query.offset != null;
        if ((cuts && (body.limit() != null || body.offset() > 0))
                || (!with.isEmpty() && !body.with().isEmpty())) {
            body = everything(List.of(body), false, at);
        }
        Query.Emit emit = body.emit();
        for (SqlParser.EmitContext given : query.emit()) {
            if (emit != null) {
                throw parts.at(given).error("The query already has EMIT. Remove one.");
            }
            emit = emit(given);
        }
        return new Query(
                with.isEmpty() ? body.with() : with,
                body.distinct(),
                body.items(),
                body.from(),
                body.joins(),
                body.window(),
                body.where(),
                body.groupBy(),
                body.partitionBy(),
                body.having(),
                body.qualify(),
                query.orderBy() == null ? body.orderBy() : orderBy(query.orderBy()),
                emit,
                query.limit == null ? body.limit() : Long.valueOf(count(query.limit)),
                query.offset == null ? body.offset() : count(query.offset),
                at);
    }

    List<Query.Sort> orderBy(SqlParser.@Nullable OrderByContext order) {
        return order == null ? List.of() : sorts(order.sort());
    }

    List<Query.Sort> sorts(List<SqlParser.SortContext> sorts) {
        return sorts.stream()
                .map(sort -> new Query.Sort(parts.whole(sort.expression()), sort.DESC() != null, sort.FIRST() != null))
                .toList();
    }

    /** A number, which is the greatest long if it is greater still. */
    static long count(Token digits) {
        return new BigInteger(digits.getText())
                .min(BigInteger.valueOf(Long.MAX_VALUE))
                .longValue();
    }

    private Query union(SqlParser.QueryContext query, Span at) {
        if (query.term().size() > Limits.SOURCES) {
            throw tooManySources(at);
        }
        List<Query> branches = new ArrayList<>(List.of(term(query.term(0))));
        for (int i = 1; i < query.term().size(); i++) {
            branches.add(term(query.term(i)));
            if (query.union(i - 1).ALL() == null) {
                branches = new ArrayList<>(List.of(everything(branches, true, at)));
            }
        }
        return branches.size() == 1 ? branches.get(0) : everything(branches, false, at);
    }

    private Query everything(List<Query> branches, boolean distinct, Span at) {
        Name alias = nextAlias(at);
        // EMIT CHANGES after the last branch is meant for them all.
        Query.Emit emit = branches.get(branches.size() - 1).emit() == Query.Emit.CHANGES ? Query.Emit.CHANGES : null;
        return new Query(
                List.of(),
                distinct,
                List.of(new Query.Star(null, at)),
                new Query.From(alias, alias, List.copyOf(branches), List.of(), null),
                List.of(),
                null,
                null,
                List.of(),
                List.of(),
                null,
                null,
                List.of(),
                emit,
                null,
                0,
                at);
    }

    private Query term(SqlParser.TermContext term) {
        if (term.query() != null) {
            return query(term.query());
        }
        if (term.join().size() >= Limits.SOURCES) {
            throw tooManySources(parts.at(term));
        }
        return new Query(
                List.of(),
                term.DISTINCT() != null,
                term.item().stream().map(this::item).toList(),
                from(term.relation()),
                term.join().stream().map(this::join).toList(),
                term.window() == null ? null : window(term.window()),
                term.where == null ? null : parts.whole(term.where),
                term.groupBy == null ? List.of() : parts.keys(term.groupBy),
                term.partitionBy == null ? List.of() : parts.keys(term.partitionBy),
                term.having == null ? null : parts.whole(term.having),
                term.qualify == null ? null : parts.whole(term.qualify),
                List.of(),
                term.emit() == null ? null : emit(term.emit()),
                null,
                0,
                parts.at(term));
    }

    private static RuntimeException tooManySources(Span at) {
        return at.error("A query can read at most " + Limits.SOURCES + " sources. Split it up.");
    }

    private static Query.Emit emit(SqlParser.EmitContext emit) {
        return Query.Emit.valueOf(Tokens.upper(emit.what));
    }

    private Query.Item item(SqlParser.ItemContext item) {
        if (item instanceof SqlParser.StarContext star) {
            return new Query.Star(star.name() == null ? null : parts.name(star.name()), parts.at(star));
        }
        SqlParser.SelectedContext selected = (SqlParser.SelectedContext) item;
        return new Query.Selected(
                parts.whole(selected.expression()), selected.name() == null ? null : parts.name(selected.name()));
    }

    private Query.From from(SqlParser.RelationContext relation) {
        if (relation.query() != null) {
            Name alias = relation.alias == null ? nextAlias(parts.at(relation)) : parts.name(relation.alias);
            return new Query.From(alias, alias, List.of(query(relation.query())), parts.names(relation.names()), null);
        }
        Name source = parts.name(relation.source);
        return new Query.From(
                source,
                relation.alias == null ? source : parts.name(relation.alias),
                List.of(),
                List.of(),
                relation.asOf() == null ? null : parts.whole(relation.asOf().sum()));
    }

    private Name nextAlias(Span at) {
        return new Name("SUBQUERY_" + ++unnamed, at);
    }

    private Query.Join join(SqlParser.JoinContext join) {
        SqlParser.WithinContext within = join.within();
        return new Query.Join(
                join.side == null ? Query.JoinType.INNER : Query.JoinType.valueOf(Tokens.upper(join.side)),
                from(join.relation()),
                within == null
                        ? null
                        : new Query.Within(
                                duration(within.duration(0)),
                                duration(within.duration(within.duration().size() - 1)),
                                within.grace() == null
                                        ? null
                                        : duration(within.grace().duration()),
                                parts.at(within)),
                join.expression() == null
                        ? new Expression.Literal(true, parts.at(join))
                        : parts.whole(join.expression()),
                parts.at(join));
    }

    private Query.WindowClause window(SqlParser.WindowContext window) {
        return new Query.WindowClause(
                Query.WindowType.valueOf(Tokens.upper(window.shape)),
                window.size == null ? Duration.ZERO : duration(window.size),
                window.advance == null ? null : duration(window.advance),
                window.period == null
                        ? null
                        : Durations.period(window.period.INTEGER().getText(), parts.name(window.period.name())),
                window.TEXT() == null ? null : Tokens.unquoted(window.TEXT().getSymbol()),
                window.retention == null ? null : duration(window.retention),
                window.grace() == null ? null : duration(window.grace().duration()),
                window.PROCESSING() != null,
                parts.at(window));
    }

    Duration duration(SqlParser.DurationContext duration) {
        return Durations.of(duration.INTEGER().getText(), parts.name(duration.name()));
    }
}
