package io.fluxstreams.sql.internal.session;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.record.Receipt;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.sql.internal.catalog.Codecs;
import io.fluxstreams.sql.internal.catalog.Column;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Context;
import io.fluxstreams.sql.internal.expression.ExpressionCompiler;
import io.fluxstreams.sql.internal.expression.Frame;
import io.fluxstreams.sql.internal.expression.Scope;
import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.internal.syntax.Name;
import io.fluxstreams.sql.internal.syntax.Span;
import io.fluxstreams.sql.internal.syntax.Statement;
import io.fluxstreams.sql.internal.value.Coercions;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.StructType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/**
 * A row of INSERT VALUES, or a key of DELETE.
 *
 * @param value null to delete the row
 * @param timestamp null for the time at which it is sent
 */
public record Insert(
        Source target,
        Topic<Object, Row> topic,
        @Nullable Row key,
        @Nullable Row value,
        @Nullable Long timestamp) {

    public Mono<Receipt> send(FluxStreams app) {
        return timestamp == null
                ? app.send(topic, key, value)
                : app.send(topic, Mono.just(StreamRecord.<Object, Row>of(key, value, timestamp)))
                        .single();
    }

    static List<Insert> of(Statement.InsertValues insert, Source target, Context context, Codecs codecs) {
        if (target.window() != null) {
            throw insert.target().at().error("The " + target + " is windowed, and VALUES cannot give a window.");
        }
        List<Column> columns = columns(insert, target);
        ExpressionCompiler compiler = new ExpressionCompiler(context, Scope.NO_COLUMNS);
        Topic<Object, Row> topic = codecs.topic(target);
        List<Insert> rows = new ArrayList<>();
        for (List<Expression> given : insert.rows()) {
            Span at = given.isEmpty() ? insert.at() : given.get(0).at();
            if (given.size() != columns.size()) {
                throw at.error("This needs " + columns.size() + " values, for "
                        + columns.stream()
                                .map(column -> Name.quoted(column.name()))
                                .collect(Collectors.joining(", "))
                        + ", but has " + given.size() + ".");
            }
            Map<String, @Nullable Object> values = new HashMap<>();
            for (int i = 0; i < given.size(); i++) {
                Column column = columns.get(i);
                Compiled value = compiler.compile(given.get(i));
                value.at().locating(() -> {
                    values.put(column.name(), Coercions.literal(value.evaluate(Frame.empty()), column.type()));
                    return column;
                });
            }
            rows.add(row(target, topic, values, at));
        }
        return rows;
    }

    private static Insert row(Source target, Topic<Object, Row> topic, Map<String, @Nullable Object> values, Span at) {
        Row key = pick(target.keyType(), values);
        if (target.isTable() && key.values().contains(null)) {
            throw at.error("A row of the " + target + " needs a value for its whole primary key.");
        }
        Long timestamp = (Long) values.get("ROWTIME");
        if (timestamp != null && timestamp < 0) {
            throw at.error("ROWTIME cannot be negative.");
        }
        boolean hasKey = key.values().stream().anyMatch(Objects::nonNull);
        return new Insert(target, topic, hasKey ? key : null, pick(target.valueType(), values), timestamp);
    }

    private static Row pick(StructType type, Map<String, @Nullable Object> values) {
        return Row.of(
                type,
                type.fields().stream().map(field -> values.get(field.name())).toArray());
    }

    private static List<Column> columns(Statement.InsertValues insert, Source target) {
        Map<String, Column> known = new LinkedHashMap<>();
        target.readable().forEach(column -> known.put(column.name(), column));
        List<Column> columns = new ArrayList<>();
        for (Name name : insert.columns()) {
            Column column = known.get(name.text());
            if (column == null) {
                throw name.unknown("There is no column " + name + " in the " + target + ".", known.keySet());
            }
            if (columns.contains(column)) {
                throw name.at().error("The column " + name + " is named twice.");
            }
            columns.add(column);
        }
        if (columns.isEmpty()) {
            columns.addAll(target.columns());
        }
        for (Column column : columns) {
            if (column.isMetadata() && column.role() != Column.Role.ROWTIME) {
                throw insert.target()
                        .at()
                        .error("INSERT cannot set " + Name.quoted(column.name())
                                + ". List the key and value columns after the name.");
            }
        }
        return columns;
    }
}
