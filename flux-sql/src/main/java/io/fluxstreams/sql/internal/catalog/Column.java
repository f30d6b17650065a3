package io.fluxstreams.sql.internal.catalog;

import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A column of a stream or a table.
 *
 * @param header the name of the header, for the role {@code HEADER}
 */
public record Column(
        String name, SqlType type, Role role, @Nullable String header) {
    /** The type of a HEADERS column. */
    public static final ArrayType HEADERS =
            new ArrayType(StructType.of(new Field("KEY", SqlType.STRING), new Field("VALUE", SqlType.BYTES)));

    /** The columns that every source has. */
    public static final List<Column> PSEUDO = List.of(
            of("ROWTIME", SqlType.BIGINT, Role.ROWTIME),
            of("ROWPARTITION", SqlType.INTEGER, Role.ROWPARTITION),
            of("ROWOFFSET", SqlType.BIGINT, Role.ROWOFFSET));

    /** The columns that windowed rows have. */
    public static final List<Column> WINDOW_BOUNDS = List.of(
            of("WINDOWSTART", SqlType.BIGINT, Role.WINDOWSTART), of("WINDOWEND", SqlType.BIGINT, Role.WINDOWEND));

    /** Where in a record the column is. */
    public enum Role {
        KEY,
        VALUE,
        HEADERS,
        HEADER,
        ROWTIME,
        ROWPARTITION,
        ROWOFFSET,
        WINDOWSTART,
        WINDOWEND
    }

    public static Column of(String name, SqlType type, Role role) {
        return new Column(name, type, role, null);
    }

    /** Whether the name is that of a pseudo column or a window bound. */
    public static boolean isReserved(String name) {
        return Stream.concat(PSEUDO.stream(), WINDOW_BOUNDS.stream()).anyMatch(column -> column.name.equals(name));
    }

    /** Whether it is neither in the key nor in the value. */
    public boolean isMetadata() {
        return isHeader() || PSEUDO.contains(this);
    }

    public boolean isHeader() {
        return role == Role.HEADER || role == Role.HEADERS;
    }

    public Field field() {
        return new Field(name, type);
    }
}
