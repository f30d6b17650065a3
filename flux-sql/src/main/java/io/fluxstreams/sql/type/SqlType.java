package io.fluxstreams.sql.type;

/**
 * The type of a column or an expression. {@code toString} gives it as SQL. Any value may be null, and none ever changes.
 *
 * <table>
 * <caption>The Java class of each type's values</caption>
 * <tr><td>BOOLEAN, INTEGER, BIGINT, DOUBLE, STRING<td>{@code Boolean, Integer, Long, Double, String}
 * <tr><td>DECIMAL<td>{@code BigDecimal}, with exactly the type's scale
 * <tr><td>BYTES<td>Kafka's {@code Bytes}
 * <tr><td>DATE<td>{@code LocalDate}
 * <tr><td>TIME, TIMESTAMP<td>{@code LocalTime} and {@code Instant}, in whole milliseconds
 * <tr><td>ARRAY, MAP<td>An unmodifiable {@code List} or {@code Map}, which may hold nulls
 * <tr><td>STRUCT<td>{@link Row}
 * </table>
 */
public sealed interface SqlType permits SimpleType, DecimalType, ArrayType, MapType, StructType {
    /** The type of the literal NULL, which fits every other type. No column has it. */
    SqlType NULL = new SimpleType(Kind.NULL);
    /** True or false. */
    SqlType BOOLEAN = new SimpleType(Kind.BOOLEAN);
    /** A whole number of 32 bits. */
    SqlType INTEGER = new SimpleType(Kind.INTEGER);
    /** A whole number of 64 bits. */
    SqlType BIGINT = new SimpleType(Kind.BIGINT);
    /** A floating-point number of 64 bits. */
    SqlType DOUBLE = new SimpleType(Kind.DOUBLE);
    /** Text. */
    SqlType STRING = new SimpleType(Kind.STRING);
    /** A sequence of bytes. */
    SqlType BYTES = new SimpleType(Kind.BYTES);
    /** A day. */
    SqlType DATE = new SimpleType(Kind.DATE);
    /** A time of day. */
    SqlType TIME = new SimpleType(Kind.TIME);
    /** An instant. */
    SqlType TIMESTAMP = new SimpleType(Kind.TIMESTAMP);

    /** The type without its parameters. */
    Kind kind();

    /** The families of types. The numbers are in the order in which they widen. */
    enum Kind {
        NULL,
        BOOLEAN,
        INTEGER,
        BIGINT,
        DECIMAL,
        DOUBLE,
        STRING,
        BYTES,
        DATE,
        TIME,
        TIMESTAMP,
        ARRAY,
        MAP,
        STRUCT;

        /** Whether this is INTEGER, BIGINT, DECIMAL or DOUBLE. */
        public boolean isNumber() {
            return this == INTEGER || this == BIGINT || this == DECIMAL || this == DOUBLE;
        }

        /** Whether this is DATE, TIME or TIMESTAMP. */
        public boolean isTemporal() {
            return this == DATE || this == TIME || this == TIMESTAMP;
        }

        /** Whether this is ARRAY, MAP or STRUCT. */
        public boolean isNested() {
            return this == ARRAY || this == MAP || this == STRUCT;
        }
    }
}
