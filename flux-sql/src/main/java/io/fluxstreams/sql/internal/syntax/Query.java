package io.fluxstreams.sql.internal.syntax;

import java.time.Duration;
import java.time.Period;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A SELECT as it was written. A UNION is {@code SELECT *} from its branches.
 *
 * @param with the queries that WITH names
 * @param offset 0 if there is none
 */
public record Query(
        List<Named> with,
        boolean distinct,
        List<Item> items,
        From from,
        List<Join> joins,
        @Nullable WindowClause window,
        @Nullable Expression where,
        List<Expression> groupBy,
        List<Expression> partitionBy,
        @Nullable Expression having,
        @Nullable Expression qualify,
        List<Sort> orderBy,
        @Nullable Emit emit,
        @Nullable Long limit,
        long offset,
        Span at) {

    /** {@code SELECT items FROM from WHERE where}. */
    public static Query of(List<Item> items, From from, @Nullable Expression where, Span at) {
        return new Query(
                List.of(), false, items, from, List.of(), null, where, List.of(), List.of(), null, null, List.of(),
                null, null, 0, at);
    }

    /** All the expressions of all clauses. */
    public List<Expression> expressions() {
        List<Expression> all = new ArrayList<>();
        for (Item item : items) {
            if (item instanceof Selected selected) {
                all.add(selected.expression());
            }
        }
        joins.forEach(join -> all.add(join.condition()));
        all.addAll(groupBy);
        all.addAll(partitionBy);
        Stream.of(where, having, qualify).filter(Objects::nonNull).forEach(all::add);
        orderBy.forEach(sort -> all.add(sort.expression()));
        return all;
    }

    public sealed interface Item {}

    public record Star(@Nullable Name source, Span at) implements Item {}

    public record Selected(Expression expression, @Nullable Name alias) implements Item {}

    /**
     * Something to read. Its alias is its own name if none was given.
     *
     * @param source for a subquery, the same as the alias
     * @param branches none for a name, one for a subquery, and several for UNION ALL
     * @param columns other names for a subquery's first columns
     * @param asOf what follows FOR SYSTEM_TIME AS OF
     */
    public record From(
            Name source,
            Name alias,
            List<Query> branches,
            List<Name> columns,
            @Nullable Expression asOf) {
        public From(Name source, Name alias) {
            this(source, alias, List.of(), List.of(), null);
        }

        public boolean isSubquery() {
            return !branches.isEmpty();
        }
    }

    /** A query that WITH or CREATE VIEW names, with other names for its first columns. */
    public record Named(Name name, List<Name> columns, Query query) {}

    /** An item of ORDER BY. Nulls are last in either direction, unless it says otherwise. */
    public record Sort(Expression expression, boolean descending, boolean nullsFirst) {}

    /** A join. A comma or CROSS JOIN is an inner one whose condition is TRUE. */
    public record Join(JoinType type, From from, @Nullable Within within, Expression condition, Span at) {}

    public record Within(
            Duration before, Duration after, @Nullable Duration grace, Span at) {}

    /**
     * WINDOW.
     *
     * @param size the gap of sessions, and zero for calendar windows
     * @param period that of calendar windows
     */
    public record WindowClause(
            WindowType type,
            Duration size,
            @Nullable Duration advance,
            @Nullable Period period,
            @Nullable String zone,
            @Nullable Duration retention,
            @Nullable Duration grace,
            boolean processingTime,
            Span at) {}

    public enum JoinType {
        INNER,
        LEFT,
        RIGHT,
        FULL
    }

    public enum WindowType {
        TUMBLING,
        HOPPING,
        SESSION,
        SLIDING,
        CALENDAR
    }

    public enum Emit {
        CHANGES,
        FINAL
    }
}
