package io.fluxstreams.sql.internal.serde;

import io.fluxstreams.sql.format.FormatSpec;
import io.fluxstreams.sql.internal.value.Coercions;
import io.fluxstreams.sql.internal.value.Temporals;
import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.DecimalType;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.MapType;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;
import java.time.temporal.Temporal;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;

/** What the registry formats share in matching names, types and single values with SQL's. */
final class SchemaValues {
    private static final int MAX_DEPTH = 32;

    /** No two decimals of this many digits give one double. */
    private static final int DOUBLE_DIGITS = 15;

    private SchemaValues() {}

    /** The item with a column's name, or else with that name in another case. */
    static <T> Optional<T> match(Collection<T> items, Function<T, String> names, String column) {
        return Stream.concat(
                        items.stream().filter(item -> names.apply(item).equals(column)),
                        items.stream().filter(item -> upper(names.apply(item)).equals(column)))
                .findFirst();
    }

    /** The items that no column reads. */
    static <T> List<T> unmatched(Collection<T> items, Function<T, String> names, StructType columns) {
        List<T> rest = new ArrayList<>(items);
        columns.fields().forEach(column -> match(items, names, column.name()).ifPresent(rest::remove));
        return rest;
    }

    static IllegalArgumentException missingKeyColumn(String field) {
        return new IllegalArgumentException(
                "the key has the field " + field + ", but no column for it, so different keys would share a row");
    }

    static IllegalArgumentException missingField(Field column) {
        return new IllegalArgumentException("the schema has no field for the column " + column);
    }

    static IllegalArgumentException mismatch(Object found, SqlType type) {
        return new IllegalArgumentException(found + " does not correspond to " + type);
    }

    static int deeper(int depth) {
        if (depth > MAX_DEPTH) {
            throw new IllegalArgumentException("The schema contains itself, which no SQL type can. List the columns.");
        }
        return depth + 1;
    }

    /** Avro and Protobuf allow only such names. */
    static String checkedName(String name, String pattern) {
        if (!name.matches(pattern)) {
            throw new IllegalArgumentException("The format does not allow the name `" + name
                    + "`. Use letters, digits and underscores, and no digit at the start.");
        }
        return name;
    }

    static String fieldName(Field column) {
        return checkedName(column.name(), "[A-Za-z_]\\w*");
    }

    /** The option SCHEMA_FULL_NAME. */
    static String fullName(FormatSpec spec, String otherwise) {
        return checkedName(
                spec.options().getOrDefault(SchemaFormat.FULL_NAME, otherwise), "[A-Za-z_]\\w*(\\.[A-Za-z_]\\w*)*");
    }

    static SqlType inUpperCase(SqlType type) {
        if (type instanceof StructType struct) {
            return new StructType(struct.fields().stream()
                    .map(field -> new Field(upper(field.name()), inUpperCase(field.type())))
                    .toList());
        } else if (type instanceof ArrayType array) {
            return new ArrayType(inUpperCase(array.element()));
        }
        return type instanceof MapType map ? new MapType(map.key(), inUpperCase(map.value())) : type;
    }

    /** Refuses a column that could never be read from a field of this type. */
    static void checkReadable(SqlType found, SqlType wanted, String name) {
        if (found instanceof StructType from && wanted instanceof StructType to) {
            for (Field column : to.fields()) {
                match(from.fields(), Field::name, column.name())
                        .ifPresent(field -> checkReadable(field.type(), column.type(), column.name()));
            }
        } else if (found instanceof ArrayType from && wanted instanceof ArrayType to) {
            checkReadable(from.element(), to.element(), name);
        } else if (found instanceof MapType from && wanted instanceof MapType to) {
            checkReadable(from.value(), to.value(), name);
        } else if (found.kind() != wanted.kind()
                && !(wanted.kind() == SqlType.Kind.STRING
                        && !found.kind().isNested()
                        && found.kind() != SqlType.Kind.BYTES)
                && !(found.kind().isNumber() && wanted.kind().isNumber())
                && !(isWhole(found) && wanted.kind().isTemporal())
                && !(found.kind().isTemporal() && isWhole(wanted))
                && !(found.kind() == SqlType.Kind.STRING && wanted.kind().isTemporal())) {
            throw new IllegalArgumentException(
                    "`" + name + "` is declared as " + wanted + ", but the registry's schema has " + found
                            + ". Change its type, or leave out the columns to have them found.");
        }
    }

    static boolean isWhole(SqlType type) {
        return type.kind() == SqlType.Kind.INTEGER || type.kind() == SqlType.Kind.BIGINT;
    }

    /** A single value as one of a column. A number that is too large for the column is refused, as is a key that it would round. */
    static Object toSql(SqlType type, Object value, boolean key) {
        Object converted = switch (type.kind()) {
            case STRING -> value instanceof byte[] ? null : value.toString();
            case BOOLEAN -> value instanceof Boolean ? value : null;
            case INTEGER, BIGINT, DECIMAL -> toExact(type, value);
            case DOUBLE -> value instanceof Number number ? (Object) number.doubleValue() : null;
            case BYTES -> value instanceof byte[] bytes ? Bytes.wrap(bytes) : null;
            case DATE, TIME, TIMESTAMP -> toTemporal(type, value);
            default -> null;
        };
        if (converted == null) {
            throw mismatch("a " + value.getClass().getSimpleName(), type);
        }
        if (key && isRounded(value, converted)) {
            throw roundedKey(value, type);
        }
        return converted;
    }

    static SerializationException roundedKey(Object value, SqlType type) {
        return new SerializationException("The key has " + value + ", which a " + type
                + " cannot hold exactly, so different keys would share a row. Declare its column as STRING.");
    }

    static boolean isRounded(Object value, Object converted) {
        if (value instanceof Number && converted instanceof Double number) {
            BigDecimal exact = value instanceof Double || value instanceof Float
                    ? BigDecimal.ZERO
                    : new BigDecimal(value.toString());
            return exact.stripTrailingZeros().precision() > DOUBLE_DIGITS
                    && (number.isInfinite() || exact.compareTo(new BigDecimal(number)) != 0);
        }
        if (value instanceof Number && converted instanceof Number && !value.equals(converted)) {
            return new BigDecimal(value.toString()).compareTo(new BigDecimal(converted.toString())) != 0;
        }
        return value instanceof Temporal time
                && !(converted instanceof String)
                && time.isSupported(ChronoField.NANO_OF_SECOND)
                && time.get(ChronoField.NANO_OF_SECOND) % 1_000_000 != 0;
    }

    private static @Nullable Object toExact(SqlType type, Object value) {
        if (type.kind() == SqlType.Kind.INTEGER
                ? value instanceof Integer
                : type.kind() == SqlType.Kind.BIGINT && value instanceof Long) {
            return value;
        }
        if (value instanceof BigDecimal number && type instanceof DecimalType decimal) {
            return decimal.round(number);
        }
        if (value instanceof Instant || value instanceof LocalDate || value instanceof LocalTime) {
            return Coercions.literal(Temporals.toNumber(value), type);
        }
        return value instanceof Number ? TextValues.parse(type, value.toString()) : null;
    }

    private static @Nullable Object toTemporal(SqlType type, Object value) {
        if (value instanceof Integer || value instanceof Long) {
            return Temporals.fromNumber(type, ((Number) value).longValue());
        }
        if (!(value instanceof Temporal)) {
            return value instanceof CharSequence ? Temporals.parse(type, value.toString()) : null;
        }
        return switch (type.kind()) {
            case DATE -> value instanceof LocalDate ? value : null;
            case TIME -> value instanceof LocalTime time ? time.truncatedTo(ChronoUnit.MILLIS) : null;
            default -> {
                Object instant = value instanceof LocalDateTime local ? local.toInstant(ZoneOffset.UTC) : value;
                yield instant instanceof Instant time ? time.truncatedTo(ChronoUnit.MILLIS) : null;
            }
        };
    }

    private static String upper(String name) {
        return name.toUpperCase(Locale.ROOT);
    }
}
