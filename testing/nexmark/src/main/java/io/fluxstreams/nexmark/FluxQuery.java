package io.fluxstreams.nexmark;

import io.fluxstreams.record.Topic;
import io.fluxstreams.sql.Sql;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.window.Windowed;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A query as Flux Streams runs it, and the reading of what it writes. */
final class FluxQuery {
    private final Sql sql;
    private final Topic<?, Row> output;
    private final boolean table;
    private final Map<String, String> lowerCase = new HashMap<>();

    /** The names of the topics that it writes begin with the prefix. */
    FluxQuery(Query query, String prefix) {
        sql = Sql.create()
                .execute("SET 'ksql.output.topic.name.prefix' = '" + prefix + "'")
                .execute(Query.sources("flux"))
                .execute(query.text("flux"));
        String name = query.name().toUpperCase(Locale.ROOT);
        Optional<Row> stream = find("SHOW STREAMS", name);
        table = stream.isEmpty();
        boolean windowed =
                stream.or(() -> find("SHOW TABLES", name)).orElseThrow().get("WINDOW") != null;
        output = windowed ? sql.windowedTopic(name, Row.class, Row.class) : sql.topic(name, Row.class, Row.class);
    }

    Sql sql() {
        return sql;
    }

    String output() {
        return output.name();
    }

    /** Applies a record of the output to a result. */
    void read(byte @Nullable [] key, byte @Nullable [] value, Result result) {
        Map<String, @Nullable Object> row = null;
        if (value != null) {
            row = new HashMap<>();
            Object columns =
                    key == null ? null : output.keySerde().deserializer().deserialize(output(), key);
            add(columns instanceof Windowed<?> windowed ? windowed.key() : columns, row);
            add(output.valueSerde().deserializer().deserialize(output(), value), row);
        }
        if (table) {
            result.set(Objects.requireNonNull(key), row);
        } else if (row != null) {
            result.append(row);
        }
    }

    private Optional<Row> find(String show, String name) {
        return sql.describe(show).stream()
                .filter(source -> name.equals(source.get("NAME")))
                .findFirst();
    }

    private void add(@Nullable Object columns, Map<String, @Nullable Object> row) {
        if (columns instanceof Row given) {
            for (int i = 0; i < given.size(); i++) {
                row.put(
                        lowerCase.computeIfAbsent(given.type().field(i).name(), name -> name.toLowerCase(Locale.ROOT)),
                        given.get(i));
            }
        }
    }
}
