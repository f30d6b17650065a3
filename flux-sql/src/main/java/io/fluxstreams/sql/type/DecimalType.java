package io.fluxstreams.sql.type;

import java.math.BigDecimal;
import java.math.RoundingMode;

/**
 * An exact number.
 *
 * @param precision how many digits it has in all, from 1 to {@link #MAX_PRECISION}
 * @param scale how many of them follow the point
 */
public record DecimalType(int precision, int scale) implements SqlType {
    /** The most digits that a decimal may have. */
    public static final int MAX_PRECISION = 1000;

    /** Refuses a precision or a scale that is out of range. */
    public DecimalType {
        if (precision < 1 || precision > MAX_PRECISION) {
            throw new IllegalArgumentException(
                    "A DECIMAL's precision must be from 1 to " + MAX_PRECISION + ", not " + precision + ".");
        }
        if (scale < 0 || scale > precision) {
            throw new IllegalArgumentException(
                    "A DECIMAL's scale must be from 0 to its precision, " + precision + ", not " + scale + ".");
        }
    }

    /** The smallest type that holds the number with all its digits. */
    public static DecimalType of(BigDecimal number) {
        int scale = Math.max(0, number.scale());
        long whole = Math.max(1, (long) number.precision() - number.scale());
        return new DecimalType((int) Math.min(Integer.MAX_VALUE, whole + scale), scale);
    }

    /**
     * The number with this type's scale, rounded half up.
     *
     * @throws ArithmeticException if it has too many digits before the point
     */
    public BigDecimal round(BigDecimal number) {
        // An exponent such as that of 1e-999999999 must be dealt with before anything is multiplied out.
        long whole = (long) number.precision() - number.scale();
        if (number.signum() == 0 || whole < -scale) {
            return BigDecimal.valueOf(0, scale);
        }
        if (whole <= precision - scale) {
            BigDecimal rounded = number.setScale(scale, RoundingMode.HALF_UP);
            if (rounded.precision() <= precision) {
                return rounded;
            }
        }
        throw new ArithmeticException(number + " is too large for " + this + ", which has " + (precision - scale)
                + " digits before the point.");
    }

    @Override
    public Kind kind() {
        return Kind.DECIMAL;
    }

    @Override
    public String toString() {
        return "DECIMAL(" + precision + ", " + scale + ")";
    }
}
