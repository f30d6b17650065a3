package io.fluxstreams.sql.internal.syntax;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A SELECT as it was written. */
public record Query(
        List<Item> items,
        From from,
        List<Join> joins,
        @Nullable WindowClause window,
        @Nullable Expression where,
        List<Expression> groupBy,
        List<Expression> partitionBy,
        @Nullable Expression having,
        @Nullable Emit emit,
        @Nullable Long limit,
        Span at) {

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
        Stream.of(where, having).filter(Objects::nonNull).forEach(all::add);
        return all;
    }

    public sealed interface Item {}

    public record Star(@Nullable Name source, Span at) implements Item {}

    public record Selected(Expression expression, @Nullable Name alias) implements Item {}

    /** A source. Its alias is its own name if none was given. */
    public record From(Name source, Name alias) {}

    public record Join(JoinType type, From from, @Nullable Within within, Expression condition, Span at) {}

    public record Within(
            Duration before, Duration after, @Nullable Duration grace, Span at) {}

    /** WINDOW. The size of a session is its gap. */
    public record WindowClause(
            WindowType type,
            Duration size,
            @Nullable Duration advance,
            @Nullable Duration retention,
            @Nullable Duration grace,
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
        SESSION
    }

    public enum Emit {
        CHANGES,
        FINAL
    }
}
