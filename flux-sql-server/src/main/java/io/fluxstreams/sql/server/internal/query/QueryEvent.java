package io.fluxstreams.sql.server.internal.query;

import io.fluxstreams.internal.view.DecodedBatch;
import io.fluxstreams.sql.internal.catalog.Codecs;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.window.Windowed;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One step of a query's answer. A key is the values of a table's key columns, and then the bounds of any window. */
public sealed interface QueryEvent {
    /** The query sees every record that is written from now on. */
    record Started() implements QueryEvent {}

    /** A row. It has a key if it is a table's. */
    record Put(@Nullable List<@Nullable Object> key, Row row) implements QueryEvent {}

    record Remove(List<@Nullable Object> key) implements QueryEvent {}

    /** The rows so far are void, and a snapshot follows. */
    record Reset() implements QueryEvent {}

    record Ready() implements QueryEvent {}

    /** Where the query can be resumed. */
    record Token(String text) implements QueryEvent {}

    /**
     * Consecutive events of a table. An answer has only these, or none.
     *
     * @param query equal for queries that make the same events of the same changes, and so can share their encoding
     */
    record Batch(Object query, DecodedBatch<QueryEvent> content) implements QueryEvent {}

    /** A batch, or a part of one, as it is sent. Other answers may share the bytes. */
    record Encoded(byte[] bytes) implements QueryEvent {}

    /** The values of a key of the engine. */
    static List<@Nullable Object> keyOf(@Nullable Object key) {
        Row columns = Codecs.keyRow(key);
        List<@Nullable Object> values = new ArrayList<>(columns == null ? List.of() : columns.values());
        if (key instanceof Windowed<?> windowed) {
            values.add(windowed.window().start());
            values.add(windowed.window().end());
        }
        return values;
    }
}
