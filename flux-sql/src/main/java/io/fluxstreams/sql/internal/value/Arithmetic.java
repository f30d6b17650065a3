package io.fluxstreams.sql.internal.value;

import io.fluxstreams.sql.type.DecimalType;
import io.fluxstreams.sql.type.SqlType;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.function.BinaryOperator;

/** The binary operators on numbers, and + on strings. A whole number that does not fit its type is a failure. */
public enum Arithmetic {
    ADD("+"),
    SUBTRACT("-"),
    MULTIPLY("*"),
    DIVIDE("/"),
    MODULUS("%");

    private static final int LEAST_QUOTIENT_SCALE = 6;

    private final String symbol;

    Arithmetic(String symbol) {
        this.symbol = symbol;
    }

    public String symbol() {
        return symbol;
    }

    /** An operator for two types. Its function takes the operands unconverted, and neither may be null. */
    public record Operation(SqlType type, BinaryOperator<Object> function) {}

    /** This operator for operands of the given types. */
    public Operation of(SqlType left, SqlType right) {
        SqlType common = Coercions.commonType(left, right).orElse(SqlType.NULL);
        if (this == ADD && common.equals(SqlType.STRING)) {
            return new Operation(common, (a, b) -> {
                SizeLimits.checkLength((long) ((String) a).length() + ((String) b).length());
                return (String) a + b;
            });
        }
        return switch (common.kind()) {
            case INTEGER -> new Operation(common, (a, b) -> toInteger(apply((long) (Integer) a, (long) (Integer) b)));
            case BIGINT -> new Operation(common, (a, b) -> apply(((Number) a).longValue(), ((Number) b).longValue()));
            case DOUBLE ->
                new Operation(common, (a, b) -> apply(((Number) a).doubleValue(), ((Number) b).doubleValue()));
            case DECIMAL -> {
                DecimalType type = resultType(Coercions.asDecimal(left), Coercions.asDecimal(right));
                yield new Operation(
                        type, (a, b) -> apply(Casts.toDecimal((Number) a), Casts.toDecimal((Number) b), type.scale()));
            }
            default ->
                throw new IllegalArgumentException("The operator " + symbol + " does not apply to " + left + " and "
                        + right + ". It takes two numbers" + (this == ADD ? " or two strings." : "."));
        };
    }

    /** The unary minus, whose result has the type of its operand. */
    public static Conversion negation(SqlType type) {
        return switch (type.kind()) {
            case NULL -> Conversion.IDENTITY;
            case INTEGER -> value -> value == null ? null : (Object) toInteger(-(long) (Integer) value);
            case BIGINT -> value -> value == null ? null : (Object) SUBTRACT.apply(0L, (long) (Long) value);
            case DOUBLE -> value -> value == null ? null : (Object) (-(Double) value);
            case DECIMAL -> value -> value == null ? null : ((BigDecimal) value).negate();
            default -> throw new IllegalArgumentException("A sign applies to a number, not to " + type + ".");
        };
    }

    private DecimalType resultType(DecimalType a, DecimalType b) {
        int wholeA = a.precision() - a.scale();
        int wholeB = b.precision() - b.scale();
        int scale = Math.max(a.scale(), b.scale());
        return switch (this) {
            case ADD, SUBTRACT -> new DecimalType(scale + Math.max(wholeA, wholeB) + 1, scale);
            case MULTIPLY -> new DecimalType(a.precision() + b.precision() + 1, a.scale() + b.scale());
            case DIVIDE -> {
                int digits = Math.max(LEAST_QUOTIENT_SCALE, a.scale() + b.precision() + 1);
                yield new DecimalType(wholeA + b.scale() + digits, digits);
            }
            case MODULUS -> new DecimalType(Math.min(wholeA, wholeB) + scale, scale);
        };
    }

    private static int toInteger(long result) {
        if (result != (int) result) {
            throw new ArithmeticException(result + " does not fit INTEGER. Cast an operand to BIGINT.");
        }
        return (int) result;
    }

    private long apply(long a, long b) {
        try {
            return switch (this) {
                case ADD -> Math.addExact(a, b);
                case SUBTRACT -> Math.subtractExact(a, b);
                case MULTIPLY -> Math.multiplyExact(a, b);
                case DIVIDE -> b == -1 ? Math.negateExact(a) : a / b;
                case MODULUS -> a % b;
            };
        } catch (ArithmeticException e) {
            throw new IllegalArgumentException(
                    a + " " + symbol + " " + b
                            + (b == 0 ? " divides by zero." : " does not fit BIGINT. Cast an operand to DECIMAL."),
                    e);
        }
    }

    private double apply(double a, double b) {
        return switch (this) {
            case ADD -> a + b;
            case SUBTRACT -> a - b;
            case MULTIPLY -> a * b;
            case DIVIDE -> a / b;
            case MODULUS -> a % b;
        };
    }

    private BigDecimal apply(BigDecimal a, BigDecimal b, int scale) {
        BigDecimal result = switch (this) {
            case ADD -> a.add(b);
            case SUBTRACT -> a.subtract(b);
            case MULTIPLY -> a.multiply(b);
            case DIVIDE -> a.divide(b, scale, RoundingMode.HALF_UP);
            case MODULUS -> a.remainder(b);
        };
        return result.setScale(scale, RoundingMode.HALF_UP);
    }
}
