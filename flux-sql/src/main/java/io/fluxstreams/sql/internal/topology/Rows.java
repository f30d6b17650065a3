package io.fluxstreams.sql.internal.topology;

import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.sql.internal.catalog.Codecs;
import io.fluxstreams.sql.internal.expression.Frame;
import io.fluxstreams.sql.internal.plan.Step;
import io.fluxstreams.sql.internal.serde.BinaryRows;
import io.fluxstreams.sql.internal.value.Comparisons;
import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes the rows and keys that steps pass on. */
final class Rows {
    private Rows() {}

    static Frame frame(StreamRecord<Object, Row> record) {
        return Frame.ofRecord(Objects.requireNonNull(record.value()), record.origin());
    }

    /** A row with more values after its own. */
    static Row extended(StructType type, Row row, @Nullable Object... more) {
        @Nullable Object[] values = new Object[type.size()];
        copy(row, values, 0);
        System.arraycopy(more, 0, values, row.size(), more.length);
        return Row.of(type, values);
    }

    /** A row with the columns of a key after its own. */
    static Row withKey(StructType type, Row row, @Nullable Object key) {
        return joined(type, row, row.size(), Codecs.keyRow(key));
    }

    /** One row at the start and another from a position on. Null stands for a row of nulls. */
    static Row joined(StructType type, @Nullable Row first, int position, @Nullable Row second) {
        @Nullable Object[] values = new Object[type.size()];
        copy(first, values, 0);
        copy(second, values, position);
        return Row.of(type, values);
    }

    static @Nullable Object[] slice(Row row, int from, int to) {
        @Nullable Object[] values = new Object[to - from];
        for (int i = from; i < to; i++) {
            values[i - from] = row.get(i);
        }
        return values;
    }

    /** The key of some values, in which -0.0 is 0.0 as it is for =. */
    static Row key(StructType type, @Nullable Object[] values) {
        for (int i = 0; i < values.length; i++) {
            if (values[i] instanceof Double number) {
                values[i] = number + 0.0;
            }
        }
        return Row.of(type, values);
    }

    /** The row of some values, or null if any of them is. */
    static @Nullable Row whole(StructType type, @Nullable Object[] values) {
        for (Object value : values) {
            if (value == null) {
                return null;
            }
        }
        return Row.of(type, values);
    }

    /** The type of a row whose only column is a list of rows. */
    static StructType listType(StructType element) {
        return Step.rowOf(List.of(new ArrayType(element)));
    }

    /** The elements of a row of a {@link #listType}, or none for null. */
    @SuppressWarnings("unchecked")
    static List<Row> elements(@Nullable Row list) {
        return list == null ? List.of() : (List<Row>) Objects.requireNonNull(list.get(0));
    }

    /** Keeps the rows of a table's group in a list, in an order. An emptied group is deleted. */
    static Aggregation<Row, Row, Row> listing(StructType element, Comparator<? super Row> order) {
        StructType type = listType(element);
        return Aggregation.<Row, Row>of(
                        () -> Row.of(type, List.of()),
                        (list, row) -> {
                            List<Row> rows = new ArrayList<>(elements(list));
                            int at = Collections.binarySearch(rows, row, order);
                            if (at >= 0) {
                                rows.set(at, row);
                            } else {
                                rows.add(-at - 1, row);
                            }
                            return Row.of(type, rows);
                        },
                        BinaryRows.serde(type))
                .withSubtract((list, row) -> {
                    List<Row> rows = new ArrayList<>(elements(list));
                    int at = Collections.binarySearch(rows, row, order);
                    if (at >= 0) {
                        rows.remove(at);
                    }
                    return rows.isEmpty() ? null : Row.of(type, rows);
                });
    }

    /** The order of rows by their columns from a position on. */
    static Comparator<Row> byColumnsFrom(int position) {
        return (a, b) -> {
            int order = 0;
            for (int i = position; order == 0 && i < a.size(); i++) {
                order = Comparisons.NATURAL.compare(a.get(i), b.get(i));
            }
            return order;
        };
    }

    static Stream<SqlType> types(StructType row) {
        return row.fields().stream().map(Field::type);
    }

    private static void copy(@Nullable Row row, @Nullable Object[] into, int position) {
        for (int i = 0; row != null && i < row.size(); i++) {
            into[position + i] = row.get(i);
        }
    }
}
