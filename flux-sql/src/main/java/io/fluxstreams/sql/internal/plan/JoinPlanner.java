package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.catalog.Column;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.function.FunctionKind;
import io.fluxstreams.sql.internal.plan.Inputs.Slot;
import io.fluxstreams.sql.internal.plan.Relation.KeyColumn;
import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.internal.syntax.Query;
import io.fluxstreams.sql.internal.syntax.Query.JoinType;
import io.fluxstreams.sql.internal.syntax.Span;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a query's sources and joins them from left to right. */
final class JoinPlanner {
    private static final Duration DEFAULT_HISTORY = Duration.ofHours(24);

    private final Block block;
    private final Inputs inputs;
    private final Query query;
    private final Set<Slot> used;
    private final boolean looksUp;

    /** The parts of WHERE that no join has taken into its condition. */
    private final List<Expression> where;

    /** The canonical forms of the primary keys that a full join of tables has merged into one, as in ksqlDB. */
    private final Set<String> mergedKeys = new HashSet<>();

    /**
     * @param used the columns that the query reads
     * @param looksUp whether the table is already stored
     */
    JoinPlanner(Block block, Set<Slot> used, boolean looksUp) {
        this.block = block;
        this.inputs = block.inputs;
        this.query = block.query;
        this.used = used;
        this.looksUp = looksUp;
        this.where = new ArrayList<>(Expression.conjuncts(query.where()));
    }

    Relation plan() {
        if (query.from().asOf() != null) {
            throw query.from()
                    .asOf()
                    .at()
                    .error("FOR SYSTEM_TIME AS OF is for a table that a stream is joined to. Put the stream first.");
        }
        Relation result = read(query.from(), null);
        Set<String> joined = new HashSet<>(Set.of(query.from().alias().text()));
        for (int i = 0; i < query.joins().size(); i++) {
            Query.Join join = query.joins().get(i);
            Relation right = read(join.from(), history(join, result));
            JoinCondition on = JoinCondition.of(
                    block, conditions(i, joined), joined, join.from().alias());
            if (on.equalities().isEmpty() && on.mixed().isEmpty() && !isCross(join) && !block.context.isStandard()) {
                throw join.condition()
                        .at()
                        .error("This condition must compare " + join.from().alias()
                                + " with the sources before it, as in a.id = b.id.");
            }
            result = JoinPair.join(block, result, right, join, on, mergedKeys);
            joined.add(join.from().alias().text());
        }
        if (query.joins().isEmpty() || !result.key().equals(List.of(new KeyColumn(List.of(), null)))) {
            return result;
        }
        Slot key = inputs.addSyntheticKey(result.step().key().type().field(0).type());
        return new Relation(
                inputs,
                new Step.CopyKey(result.step()),
                Stream.concat(result.slots().stream(), Stream.of(key)).toList(),
                KeyColumn.each(List.of(key.reference(
                        query.joins().get(query.joins().size() - 1).at()))));
    }

    /** What is left of WHERE after {@link #plan}. */
    @Nullable
    Expression where() {
        return where.size() == Expression.conjuncts(query.where()).size() ? query.where() : Expression.all(where);
    }

    /** An inner join takes on the parts of WHERE that it can decide, so that it stores and pairs fewer rows. */
    private List<Expression> conditions(int index, Set<String> joined) {
        Query.Join join = query.joins().get(index);
        List<Expression> parts = new ArrayList<>(isCross(join) ? List.of() : Expression.conjuncts(join.condition()));
        boolean decides = join.type() == JoinType.INNER
                && (isCross(join) || block.context.isStandard())
                && query.joins().stream()
                        .skip(index)
                        .allMatch(later -> later.type() == JoinType.INNER || later.type() == JoinType.LEFT);
        Set<String> known = new HashSet<>(joined);
        known.add(join.from().alias().text());
        for (Expression part : decides ? List.copyOf(where) : List.<Expression>of()) {
            boolean plain = Expression.find(
                                    List.of(part),
                                    inner -> inner instanceof Expression.Subquery
                                            || block.context.isCall(inner, FunctionKind.ASYNCHRONOUS))
                            .isEmpty()
                    && inputs.references(part).stream()
                            .allMatch(name -> inputs.candidates(name).size() == 1);
            if (plain && known.containsAll(JoinCondition.read(block, part))) {
                parts.add(part);
                where.remove(part);
            }
        }
        return parts;
    }

    private static boolean isCross(Query.Join join) {
        return join.condition() instanceof Expression.Literal literal && Boolean.TRUE.equals(literal.value());
    }

    private @Nullable Duration history(Query.Join join, Relation left) {
        Expression asOf = join.from().asOf();
        if (asOf == null) {
            return null;
        }
        Source table = inputs.source(join.from().alias());
        if (left.step().isTable()
                || !table.isTable()
                || table.window() != null
                || inputs.nested().containsKey(join.from().alias().text())) {
            throw asOf.at()
                    .error(
                            "FOR SYSTEM_TIME AS OF joins a stream to a table that has no windows, and is no view or subquery.");
        }
        if (!inputs.isTime(asOf)) {
            block.compile(left, asOf);
            throw asOf.at()
                    .error(
                            "A table can be joined only as of the time of the query's one stream: its ROWTIME, or its TIMESTAMP column.");
        }
        Query.Within within = join.within();
        if (within == null) {
            return DEFAULT_HISTORY;
        }
        if (!within.before().equals(within.after())
                || (within.grace() != null && within.grace().compareTo(within.before()) > 0)) {
            throw within.at()
                    .error(
                            "Here WITHIN is how long the table's history is: one time, no shorter than the grace period.");
        }
        return within.before();
    }

    private Relation read(Query.From from, @Nullable Duration history) {
        String alias = from.alias().text();
        Source source = inputs.source(from.alias());
        Span at = from.source().at();
        List<Slot> slots = inputs.readable(alias).stream()
                .map(column -> new Slot(alias, column))
                .filter(used::contains)
                .toList();
        List<Column> columns = slots.stream().map(Slot::column).toList();
        Nested nested = inputs.nested().get(alias);
        if (nested != null) {
            List<KeyColumn> key = nested.key().stream()
                    .map(part -> new KeyColumn(
                            part.columns().stream()
                                    .<Expression>map(i ->
                                            new Slot(alias, source.columns().get(i)).reference(at))
                                    .toList(),
                            part.columns().isEmpty()
                                    ? part.label()
                                    : nested.names().get(part.columns().get(0))))
                    .toList();
            return new Relation(inputs, new Step.Read(nested.step(), source, columns), slots, key);
        }
        String store = block.ownNames.of(
                alias,
                source.topic(),
                source.keyType(),
                source.keyEncoding(),
                source.valueEncoding(),
                // A delimited row is read by position, so every column counts there.
                source.valueType(),
                columns.stream()
                        .map(column -> column.field() + " " + column.header())
                        .toList());
        List<KeyColumn> key = KeyColumn.each(source.columns(Column.Role.KEY).stream()
                .<Expression>map(column -> new Slot(alias, column).reference(at))
                .toList());
        Relation scan = new Relation(inputs, new Step.Scan(source, columns, store, history), slots, key);
        return (source.isTable() && source.window() != null && !looksUp)
                ? WindowClauses.flattened(block, scan, key, from.alias(), at)
                : scan;
    }
}
