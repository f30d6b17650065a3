package io.fluxstreams.sql.internal.topology;

import io.fluxstreams.KTable;
import io.fluxstreams.sql.internal.catalog.Codecs;
import io.fluxstreams.sql.internal.catalog.Column;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.plan.Index;
import io.fluxstreams.sql.internal.plan.IndexScan;
import io.fluxstreams.sql.internal.plan.StateNames;
import io.fluxstreams.sql.internal.plan.Step;
import io.fluxstreams.sql.internal.serde.BinaryRows;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.table.Indexed;
import io.fluxstreams.table.SortOrder;
import io.fluxstreams.view.Selection;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An index as the DSL keeps it. In its tuples each column's value is followed by an element that is always null. A bound
 * that has true there lies just after all the rows with that value, whatever its type and direction.
 */
public final class StoredIndex {
    private final Index index;
    private final Source table;
    private final StoredRows rows;
    private final String store;

    /**
     * An index of the table that a query keeps.
     *
     * @param definition all that decides the table's values. They can change while its store stays, and the index must
     *     then be made again
     */
    public StoredIndex(Index index, Source table, Step root, String definition) {
        this.index = index;
        this.table = table;
        this.rows = StoredRows.of(root);
        this.store = new StateNames(table.name()).of("index-" + index.name(), rows.store(), definition, index);
    }

    /** Adds it to the table, as that is stored. */
    public void addTo(KTable<Object, Row> stored) {
        List<Column> columns = index.parts().stream().map(Index.Part::column).toList();
        int[] positions = columns.stream()
                .mapToInt(column -> table.columns(column.role()).indexOf(column))
                .toArray();
        stored.withValueSerde(BinaryRows.serde(rows.type()))
                .index(
                        store,
                        (key, state) -> {
                            Row value = rows.finish().apply(key, state);
                            if (value == null) {
                                return null;
                            }
                            List<@Nullable Object> values = new ArrayList<>(positions.length);
                            for (int i = 0; i < positions.length; i++) {
                                Row from = columns.get(i).role() == Column.Role.KEY ? Codecs.keyRow(key) : value;
                                values.add(Objects.requireNonNull(from).get(positions[i]));
                            }
                            return tuple(values, false);
                        },
                        SortOrder.tuples(index.parts().stream()
                                .flatMap(part -> Stream.of(
                                        SortOrders.of(part.column().type(), part.descending(), part.nullsFirst()),
                                        SortOrder.booleans()))
                                .toArray(SortOrder<?>[]::new)));
    }

    String store() {
        return store;
    }

    Selection<Indexed<List<?>, Object>> selection(IndexScan scan) {
        if (!scan.narrows()) {
            return Selection.all();
        } else if (!scan.bounds().any()) {
            return Selection.<List<?>>keys(scan.prefixes().stream()
                            .map(prefix -> tuple(prefix, false))
                            .toList())
                    .inIndex();
        }
        boolean descending = index.parts().get(scan.fixed()).descending();
        List<Object> prefix = scan.prefixes().get(0);
        return Selection.<List<?>>range(
                        bound(
                                prefix,
                                descending
                                        ? scan.bounds().high()
                                        : scan.bounds().low(),
                                false),
                        bound(
                                prefix,
                                descending ? scan.bounds().low() : scan.bounds().high(),
                                true))
                .inIndex();
    }

    private static @Nullable List<?> bound(List<Object> prefix, @Nullable Object next, boolean after) {
        List<Object> values =
                Stream.concat(prefix.stream(), Stream.ofNullable(next)).toList();
        return values.isEmpty() ? null : tuple(values, after);
    }

    private static List<?> tuple(List<?> values, boolean after) {
        List<@Nullable Object> tuple = new ArrayList<>(2 * values.size());
        for (Object value : values) {
            tuple.add(SortOrders.sortable(value));
            tuple.add(null);
        }
        if (after) {
            tuple.set(tuple.size() - 1, true);
        }
        return tuple;
    }
}
