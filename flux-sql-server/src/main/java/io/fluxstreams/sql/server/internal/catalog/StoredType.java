package io.fluxstreams.sql.server.internal.catalog;

import io.fluxstreams.sql.internal.catalog.Catalog;
import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.DecimalType;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.MapType;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A type as the catalog keeps it.
 *
 * @param names of a struct's fields
 * @param parts an array's element, a map's key and value, or a struct's fields
 */
public record StoredType(SqlType.Kind kind, int precision, int scale, List<String> names, List<StoredType> parts) {
    static StoredType of(SqlType type) {
        return new StoredType(
                type.kind(),
                type instanceof DecimalType decimal ? decimal.precision() : 0,
                type instanceof DecimalType decimal ? decimal.scale() : 0,
                type instanceof StructType struct
                        ? struct.fields().stream().map(Field::name).toList()
                        : List.of(),
                Catalog.parts(type).map(StoredType::of).toList());
    }

    SqlType toType() {
        return switch (kind) {
            case DECIMAL -> new DecimalType(precision, scale);
            case ARRAY -> new ArrayType(parts.get(0).toType());
            case MAP -> new MapType(parts.get(0).toType(), parts.get(1).toType());
            case STRUCT ->
                new StructType(IntStream.range(0, names.size())
                        .mapToObj(i -> new Field(names.get(i), parts.get(i).toType()))
                        .toList());
            case NULL -> SqlType.NULL;
            case BOOLEAN -> SqlType.BOOLEAN;
            case INTEGER -> SqlType.INTEGER;
            case BIGINT -> SqlType.BIGINT;
            case DOUBLE -> SqlType.DOUBLE;
            case STRING -> SqlType.STRING;
            case BYTES -> SqlType.BYTES;
            case DATE -> SqlType.DATE;
            case TIME -> SqlType.TIME;
            case TIMESTAMP -> SqlType.TIMESTAMP;
        };
    }
}
