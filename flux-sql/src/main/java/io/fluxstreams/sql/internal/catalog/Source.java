package io.fluxstreams.sql.internal.catalog;

import io.fluxstreams.sql.internal.syntax.Name;
import io.fluxstreams.sql.internal.syntax.Statement.Kind;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A stream or a table.
 *
 * @param columns as declared, without pseudo columns and window bounds
 * @param topic null if the DSL supplies the records
 * @param readOnly whether statements may not change it or write to it
 */
public record Source(
        String name,
        Kind kind,
        List<Column> columns,
        @Nullable String topic,
        Encoding keyEncoding,
        Encoding valueEncoding,
        @Nullable KeyWindow window,
        @Nullable TimestampColumn timestamp,
        boolean readOnly,
        @Nullable RowExpiry expiry) {

    public Source(
            String name,
            Kind kind,
            List<Column> columns,
            @Nullable String topic,
            Encoding keyEncoding,
            Encoding valueEncoding,
            @Nullable KeyWindow window,
            @Nullable TimestampColumn timestamp,
            boolean readOnly) {
        this(name, kind, columns, topic, keyEncoding, valueEncoding, window, timestamp, readOnly, null);
    }

    /** A source whose records the DSL supplies. Its formats are those that its queries' results have by default. */
    public static Source supplied(String name, Kind kind, Field key, StructType values) {
        if (values.indexOf(key.name()) >= 0) {
            throw new IllegalArgumentException(
                    "The values of " + name + " have a column " + key.name() + ". Give the key another name.");
        }
        List<Column> columns = new ArrayList<>(List.of(Column.of(key.name(), key.type(), Column.Role.KEY)));
        values.fields().forEach(field -> columns.add(Column.of(field.name(), field.type(), Column.Role.VALUE)));
        boolean kafkaKey = Set.of(SqlType.STRING, SqlType.INTEGER, SqlType.BIGINT, SqlType.DOUBLE, SqlType.BYTES)
                .contains(key.type());
        return new Source(
                name,
                kind,
                columns,
                null,
                Encoding.of(kafkaKey ? "KAFKA" : "JSON"),
                Encoding.of("JSON"),
                null,
                null,
                true);
    }

    public boolean isTable() {
        return kind == Kind.TABLE;
    }

    public List<Column> columns(Column.Role role) {
        return columns.stream().filter(column -> column.role() == role).toList();
    }

    public StructType keyType() {
        return typeOf(Column.Role.KEY);
    }

    public StructType valueType() {
        return typeOf(Column.Role.VALUE);
    }

    /** Every column that a query can name. */
    public List<Column> readable() {
        List<Column> all = new ArrayList<>(columns);
        Stream.concat(Column.PSEUDO.stream(), window == null ? Stream.empty() : Column.WINDOW_BOUNDS.stream())
                .filter(added ->
                        columns.stream().noneMatch(column -> column.name().equals(added.name())))
                .forEach(all::add);
        return all;
    }

    public Source withColumns(List<Column> others) {
        return new Source(name, kind, others, topic, keyEncoding, valueEncoding, window, timestamp, readOnly, expiry);
    }

    public Source withReadOnly(boolean now) {
        return new Source(name, kind, columns, topic, keyEncoding, valueEncoding, window, timestamp, now, expiry);
    }

    @Override
    public String toString() {
        return kind.name().toLowerCase(Locale.ROOT) + " " + Name.quoted(name);
    }

    private StructType typeOf(Column.Role role) {
        return new StructType(columns(role).stream().map(Column::field).toList());
    }
}
