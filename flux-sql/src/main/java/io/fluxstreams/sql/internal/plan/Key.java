package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.catalog.Encoding;
import io.fluxstreams.sql.internal.catalog.KeyWindow;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.expression.Compiled;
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
 */
public record Key(
        StructType type,
        @Nullable KeyWindow window,
        @Nullable Source writtenAs) {
    private static final Set<SqlType> PLAIN = Set.of(SqlType.STRING, SqlType.INTEGER, SqlType.BIGINT);

    static Key of(Source source) {
        return new Key(source.keyType(), source.window(), source);
    }

    static Key computed(List<Compiled> columns, @Nullable KeyWindow window) {
        return new Key(Step.rowOf(columns.stream().map(Compiled::type).toList()), window, null);
    }

    /**
     * Whether it is one STRING, INTEGER or BIGINT in the format KAFKA, whose bytes keep enough of its order for scans by
     * prefix and range. SQL chooses that format where it can.
     */
    public boolean isPlain() {
        return type.size() == 1
                && PLAIN.contains(type.field(0).type())
                && (writtenAs == null || writtenAs.keyEncoding().format().equals("KAFKA"));
    }

    /** Whether equal keys, of the same types, have the same bytes in both. */
    boolean isWrittenLike(Key other) {
        return Objects.equals(encoding(), other.encoding());
    }

    @Nullable
    Encoding encoding() {
        return writtenAs == null ? null : writtenAs.keyEncoding();
    }
}
