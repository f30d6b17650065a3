package io.fluxstreams.sql.server.internal.query;

import static java.util.Objects.requireNonNullElse;

import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.internal.syntax.Query;
import io.fluxstreams.sql.type.StructType;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

/**
 * A planned query. It runs while its events are subscribed to.
 *
 * @param keyColumns the names of the parts of a table's keys
 * @param keyPositions for each of those, the column that selects it, or -1
 * @param limit the number of rows after which it ends
 */
public record QueryAnswer(
        String id,
        Kind kind,
        StructType columns,
        List<String> keyColumns,
        List<Integer> keyPositions,
        long limit,
        Flux<QueryEvent> events) {
    /** What the events are. */
    public enum Kind {
        /** Rows, which end. */
        PULL,
        /** Rows, for ever. */
        STREAM,
        /** The changes of a table. */
        TABLE
    }

    /** Rows without keys. */
    static QueryAnswer of(Kind kind, StructType columns, @Nullable Long limit, Flux<QueryEvent> events) {
        return new QueryAnswer(
                "", kind, columns, List.of(), List.of(), requireNonNullElse(limit, Long.MAX_VALUE), events);
    }

    /** The changes of a table, whose keys have the values of some expressions or columns. */
    static QueryAnswer ofTable(
            Query query, StructType columns, List<String> key, boolean windowed, Flux<QueryEvent> events) {
        List<String> names = new ArrayList<>(key);
        if (windowed) {
            names.addAll(List.of("WINDOWSTART", "WINDOWEND"));
        }
        List<Integer> positions =
                names.stream().map(name -> position(query, columns, name)).toList();
        return new QueryAnswer(
                "", Kind.TABLE, columns, names, positions, requireNonNullElse(query.limit(), Long.MAX_VALUE), events);
    }

    QueryAnswer with(String id, Flux<QueryEvent> events) {
        return new QueryAnswer(id, kind, columns, keyColumns, keyPositions, limit, events);
    }

    /** A column's name, or the text of any other expression. */
    static String nameOf(Expression expression) {
        return expression instanceof Expression.Reference column
                ? column.name().text()
                : expression.at().text();
    }

    private static int position(Query query, StructType columns, String key) {
        int plain = columns.indexOf(key);
        for (Query.Item item : query.items()) {
            if (item instanceof Query.Selected selected && selected.alias() != null) {
                if (nameOf(selected.expression()).equals(key)) {
                    return columns.indexOf(selected.alias().text());
                } else if (selected.alias().text().equals(key)) {
                    plain = -1;
                }
            }
        }
        return plain;
    }
}
