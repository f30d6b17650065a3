package io.fluxstreams.sql.internal.function.builtin;

import io.fluxstreams.sql.function.Call;
import io.fluxstreams.sql.function.SqlFunction;
import io.fluxstreams.sql.type.DecimalType;
import io.fluxstreams.sql.type.SqlType;
import java.math.BigDecimal;
import java.math.RoundingMode;

final class RoundingFunctions {
    /** Beyond so many places either way, no number of any type has a digit. */
    private static final int MOST_PLACES = DecimalType.MAX_PRECISION + 1;

    private RoundingFunctions() {}

    @SqlFunction(
            value = "The number without its sign.",
            examples = {"ABS(-4) gives 4", "ABS(-1.50) gives 1.50"})
    static int abs(int number) {
        return Math.absExact(number);
    }

    @SqlFunction
    static long abs(long number) {
        return Math.absExact(number);
    }

    @SqlFunction
    static double abs(double number) {
        return Math.abs(number);
    }

    @SqlFunction
    static BigDecimal abs(BigDecimal number) {
        return number.abs();
    }

    @SqlFunction(value = "-1, 0 or 1, for a number below, at or above zero.", examples = "SIGN(-0.2) gives -1")
    static int sign(double number) {
        return (int) Math.signum(number);
    }

    @SqlFunction(
            value = "The least whole number that is not below the number, in the number's type.",
            examples = "CEIL(9.25) gives 10.00")
    static int ceil(int number) {
        return number;
    }

    @SqlFunction
    static long ceil(long number) {
        return number;
    }

    @SqlFunction
    static double ceil(double number) {
        return Math.ceil(number);
    }

    @SqlFunction(returns = "oneMoreDigit")
    static BigDecimal ceil(BigDecimal number) {
        return number.setScale(0, RoundingMode.CEILING);
    }

    @SqlFunction(
            value = "The greatest whole number that is not above the number, in the number's type.",
            examples = "FLOOR(-2.5E0) gives -3.0")
    static int floor(int number) {
        return number;
    }

    @SqlFunction
    static long floor(long number) {
        return number;
    }

    @SqlFunction
    static double floor(double number) {
        return Math.floor(number);
    }

    @SqlFunction(returns = "oneMoreDigit")
    static BigDecimal floor(BigDecimal number) {
        return number.setScale(0, RoundingMode.FLOOR);
    }

    @SqlFunction(
            value = "Rounds to a whole number, or to so many places after the point. A half goes up, also below"
                    + " zero. Negative places round to tens, hundreds and so on.",
            examples = {
                "ROUND(9.5) gives 10",
                "ROUND(-2.5) gives -2",
                "ROUND(3.14159, 2) gives 3.14000",
                "ROUND(1250E0, -2) gives 1300.0"
            })
    static long round(long number) {
        return number;
    }

    @SqlFunction
    static long round(double number) {
        return Math.round(fitting(number));
    }

    @SqlFunction(returns = "whole")
    static BigDecimal round(BigDecimal number) {
        return round(number, 0);
    }

    @SqlFunction
    static double round(double number, int places) {
        return Double.isFinite(number)
                ? round(BigDecimal.valueOf(number), places).doubleValue()
                : number;
    }

    @SqlFunction(returns = "oneMoreDigit")
    static BigDecimal round(BigDecimal number, int places) {
        return toPlaces(number, places, number.signum() > 0 ? RoundingMode.HALF_UP : RoundingMode.HALF_DOWN);
    }

    @SqlFunction(
            value = "Cuts off the fraction, or what follows so many places after the point.",
            examples = {"TRUNC(-2.9) gives -2", "TRUNC(2.789E0, 1) gives 2.7"})
    static int trunc(int number) {
        return number;
    }

    @SqlFunction
    static long trunc(long number) {
        return number;
    }

    @SqlFunction
    static long trunc(double number) {
        return (long) fitting(number);
    }

    @SqlFunction(returns = "whole")
    static BigDecimal trunc(BigDecimal number) {
        return trunc(number, 0);
    }

    @SqlFunction
    static double trunc(double number, int places) {
        return Double.isFinite(number)
                ? trunc(BigDecimal.valueOf(number), places).doubleValue()
                : number;
    }

    @SqlFunction
    static BigDecimal trunc(BigDecimal number, int places) {
        return toPlaces(number, places, RoundingMode.DOWN);
    }

    private static BigDecimal toPlaces(BigDecimal number, int places, RoundingMode mode) {
        return places >= number.scale() ? number : number.setScale(Math.max(places, -MOST_PLACES), mode);
    }

    private static double fitting(double number) {
        if (Double.isNaN(number) || number >= 0x1p63 || number < -0x1p63) {
            throw new ArithmeticException(number + " does not fit BIGINT. Give a number of places, to get a DOUBLE.");
        }
        return number;
    }

    static SqlType oneMoreDigit(Call call) {
        DecimalType type = (DecimalType) call.types().get(0);
        return new DecimalType(Math.min(DecimalType.MAX_PRECISION, type.precision() + 1), type.scale());
    }

    static SqlType whole(Call call) {
        DecimalType type = (DecimalType) call.types().get(0);
        return new DecimalType(type.precision() - type.scale() + Math.min(1, type.scale()), 0);
    }
}
