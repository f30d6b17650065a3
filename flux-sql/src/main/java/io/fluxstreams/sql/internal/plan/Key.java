package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.catalog.Encoding;
import io.fluxstreams.sql.internal.catalog.KeyWindow;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Evaluator;
import io.fluxstreams.sql.internal.syntax.Span;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The key of a step's records.
 *
 * @param writtenAs the source whose format gives the key's bytes, and so its partition; null if SQL chooses the format
 * @param nullable whether a table's key can have a null column, and so needs a format that shows it
 */
public record Key(
        StructType type,
        @Nullable KeyWindow window,
        @Nullable Source writtenAs,
        boolean nullable) {
    /** The only column of a key that all rows share. */
    public static final String ALL = "all";

    private static final Set<SqlType> PLAIN = Set.of(SqlType.STRING, SqlType.INTEGER, SqlType.BIGINT);

    static Key of(Source source) {
        return new Key(
                source.keyType(), source.window(), source, source.keyEncoding().nullKeys());
    }

    static Key of(List<SqlType> types, boolean nullable) {
        return new Key(Step.rowOf(types), null, null, nullable);
    }

    static Key computed(List<Compiled> columns, @Nullable KeyWindow window) {
        return of(columns.stream().map(Compiled::type).toList(), false).in(window);
    }

    static Compiled constant(Span at) {
        return new Compiled(SqlType.STRING, new Evaluator.Constant(ALL), at);
    }

    /** This key in other windows, or in none. */
    public Key in(@Nullable KeyWindow other) {
        return new Key(type, other, writtenAs, nullable);
    }

    List<SqlType> types() {
        return type.fields().stream().map(Field::type).toList();
    }

    /** A topic's key of several columns can have nulls too. */
    boolean mayHoldNull() {
        return nullable || (writtenAs != null && type.size() > 1);
    }

    /**
     * Whether it is one STRING, INTEGER or BIGINT in the format KAFKA, whose bytes keep enough of its order for scans by
     * prefix and range. SQL chooses that format where it can.
     */
    public boolean isPlain() {
        return type.size() == 1
                && !nullable
                && PLAIN.contains(type.field(0).type())
                && (writtenAs == null || writtenAs.keyEncoding().format().equals("KAFKA"));
    }

    /** Whether equal keys, of the same types, have the same bytes in both. */
    boolean isWrittenLike(Key other) {
        return Objects.equals(encoding(), other.encoding())
                && nullable == other.nullable
                && (writtenAs == null || type.size() == 1 || type.equals(other.type));
    }

    @Nullable
    Encoding encoding() {
        return writtenAs == null ? null : writtenAs.keyEncoding();
    }
}
