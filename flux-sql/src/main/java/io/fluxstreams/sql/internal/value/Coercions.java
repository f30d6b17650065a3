package io.fluxstreams.sql.internal.value;

import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.DecimalType;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.MapType;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;

/** The conversions that need no CAST. Numbers widen from INTEGER through BIGINT and DECIMAL to DOUBLE. */
public final class Coercions {
    private Coercions() {}

    /** A type with another in the place of one, at any depth. */
    public static SqlType replace(SqlType type, SqlType old, SqlType other) {
        if (type instanceof ArrayType array) {
            return new ArrayType(replace(array.element(), old, other));
        } else if (type instanceof MapType map) {
            return new MapType(replace(map.key(), old, other), replace(map.value(), old, other));
        } else if (type instanceof StructType struct) {
            return new StructType(struct.fields().stream()
                    .map(field -> new Field(field.name(), replace(field.type(), old, other)))
                    .toList());
        }
        return type.equals(old) ? other : type;
    }

    /**
     * The narrowest type to which both widen, if there is one. {@link Casts#cast} converts to it. That of two structs has
     * the fields of both.
     */
    public static Optional<SqlType> commonType(SqlType a, SqlType b) {
        if (a.equals(b) || b.equals(SqlType.NULL)) {
            return Optional.of(a);
        } else if (a.equals(SqlType.NULL)) {
            return Optional.of(b);
        } else if (a.kind().isNumber() && b.kind().isNumber()) {
            SqlType wider = a.kind().compareTo(b.kind()) > 0 ? a : b;
            return Optional.of(wider instanceof DecimalType ? commonDecimal(asDecimal(a), asDecimal(b)) : wider);
        } else if (a instanceof ArrayType x && b instanceof ArrayType y) {
            return commonType(x.element(), y.element()).map(ArrayType::new);
        } else if (a instanceof MapType x && b instanceof MapType y) {
            return commonType(x.key(), y.key())
                    .flatMap(key -> commonType(x.value(), y.value()).map(value -> new MapType(key, value)));
        } else if (a instanceof StructType x && b instanceof StructType y) {
            return commonStruct(x, y);
        }
        return Optional.empty();
    }

    /** Whether every value of one type is also, once widened, a value of the other. */
    public static boolean widens(SqlType from, SqlType to) {
        return commonType(to, from).filter(to::equals).isPresent();
    }

    /**
     * The common type of a type and a literal of a simple type, as in IN, ARRAY and MAP. Beyond widening, any number or
     * boolean can be a string, and a string can be the number, boolean, date or time that it spells.
     * {@link #literal} converts the literal to the result.
     */
    public static Optional<SqlType> commonTypeWithLiteral(SqlType type, SqlType literalType, @Nullable Object literal) {
        if (type.equals(SqlType.STRING) && (literal instanceof Number || literal instanceof Boolean)) {
            return Optional.of(type);
        }
        if (!(literal instanceof String text) || type.equals(SqlType.NULL)) {
            return commonType(type, literalType);
        }
        try {
            if (type.kind().isNumber()) {
                return commonType(type, narrowest(Casts.parseNumber(text)));
            }
            literal(text, type);
            return Optional.of(type);
        } catch (IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    /**
     * A constant as a value of the type, as for INSERT VALUES or a bound parameter. Unlike a cast, it refuses to change
     * an exact number's value. BYTES may be given as Base64.
     */
    public static @Nullable Object literal(@Nullable Object value, SqlType to) {
        if (value == null) {
            return null;
        }
        try {
            Object result = to.kind().isNested() ? nestedLiteral(value, to) : simpleLiteral(value, to);
            if (result != null) {
                return result;
            }
        } catch (ArithmeticException e) {
            throw new IllegalArgumentException(
                    Casts.quote(value.toString()) + " does not fit " + to + " without a change to its value.", e);
        }
        throw new IllegalArgumentException(
                Casts.quote(Casts.toText(value)) + " is not a value of the type " + to + ".");
    }

    private static @Nullable Object simpleLiteral(Object value, SqlType to) {
        if (to.kind().isNumber()) {
            if (value instanceof Number number) {
                return to.equals(SqlType.DOUBLE) ? (Object) number.doubleValue() : exactly(Casts.toDecimal(number), to);
            }
            return value instanceof String text ? exactly(Casts.parseNumber(text), to) : null;
        }
        if (value instanceof String text) {
            return switch (to.kind()) {
                case STRING -> text;
                case BOOLEAN ->
                    Casts.abbreviates(text, "true", "yes")
                            ? (Object) true
                            : Casts.abbreviates(text, "false", "no") ? (Object) false : null;
                case BYTES -> Bytes.wrap(Base64.getDecoder().decode(text));
                case DATE, TIME, TIMESTAMP -> Temporals.parse(to, text);
                default -> null;
            };
        }
        return switch (to.kind()) {
            case STRING -> value instanceof Number || value instanceof Boolean ? Casts.toText(value) : null;
            case BOOLEAN -> value instanceof Boolean ? value : null;
            case BYTES -> value instanceof Bytes ? value : null;
            case DATE -> value instanceof LocalDate ? value : null;
            case TIME -> value instanceof LocalTime time ? time.truncatedTo(ChronoUnit.MILLIS) : null;
            case TIMESTAMP -> value instanceof Instant instant ? instant.truncatedTo(ChronoUnit.MILLIS) : null;
            default -> null;
        };
    }

    private static @Nullable Object nestedLiteral(Object value, SqlType to) {
        if (to instanceof ArrayType array && value instanceof List<?> list) {
            return list.stream().map(item -> literal(item, array.element())).toList();
        }
        if (to instanceof MapType type && value instanceof Map<?, ?> map) {
            Map<@Nullable Object, @Nullable Object> result = new LinkedHashMap<>();
            map.forEach((k, v) -> result.put(literal(k, type.key()), literal(v, type.value())));
            return Collections.unmodifiableMap(result);
        }
        if (to instanceof StructType struct && value instanceof Row row) {
            @Nullable Object[] values = new Object[struct.size()];
            for (int i = 0; i < row.size(); i++) {
                int position = struct.indexOf(row.type().field(i).name());
                if (position < 0) {
                    throw new IllegalArgumentException(
                            to + " has no field `" + row.type().field(i).name() + "`.");
                }
                values[position] = literal(row.get(i), struct.field(position).type());
            }
            return Row.of(struct, values);
        }
        return null;
    }

    private static Object exactly(BigDecimal number, SqlType to) {
        if (to instanceof DecimalType decimal) {
            BigDecimal rounded = decimal.round(number);
            if (rounded.compareTo(number) != 0) {
                throw new ArithmeticException("It has more digits after the point.");
            }
            return rounded;
        }
        return switch (to.kind()) {
            case INTEGER -> (Object) number.intValueExact();
            case BIGINT -> (Object) number.longValueExact();
            default -> (Object) number.doubleValue();
        };
    }

    private static SqlType narrowest(BigDecimal number) {
        DecimalType decimal = DecimalType.of(number);
        int bits = number.scale() > 0 ? Long.SIZE : number.toBigInteger().bitLength();
        return bits < Integer.SIZE ? SqlType.INTEGER : bits < Long.SIZE ? SqlType.BIGINT : decimal;
    }

    /** The decimal type that holds every value of an exact number's type. */
    public static DecimalType asDecimal(SqlType type) {
        return type instanceof DecimalType decimal
                ? decimal
                : new DecimalType(type.equals(SqlType.BIGINT) ? 19 : 10, 0);
    }

    private static DecimalType commonDecimal(DecimalType a, DecimalType b) {
        int scale = Math.max(a.scale(), b.scale());
        return new DecimalType(Math.max(a.precision() - a.scale(), b.precision() - b.scale()) + scale, scale);
    }

    private static Optional<SqlType> commonStruct(StructType a, StructType b) {
        List<Field> fields = new ArrayList<>(a.fields());
        for (Field field : b.fields()) {
            int position = a.indexOf(field.name());
            if (position < 0) {
                fields.add(field);
                continue;
            }
            Optional<SqlType> common = commonType(a.field(position).type(), field.type());
            if (common.isEmpty()) {
                return common;
            }
            fields.set(position, new Field(field.name(), common.get()));
        }
        return Optional.of(new StructType(fields));
    }
}
