package io.fluxstreams.sql.internal.function.builtin;

import io.fluxstreams.sql.function.SqlFunction;
import io.fluxstreams.sql.internal.value.Casts;
import java.util.Locale;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

final class MathFunctions {
    private static final double EARTH_RADIUS_KM = 6371;
    private static final double EARTH_RADIUS_MILES = 3959;

    private MathFunctions() {}

    @SqlFunction(value = "The angle in radians that has this cosine.", examples = "ACOS(1) gives 0.0")
    static double acos(double number) {
        return Math.acos(number);
    }

    @SqlFunction(value = "The angle in radians that has this sine.", examples = "ASIN(2) gives NaN")
    static double asin(double number) {
        return Math.asin(number);
    }

    @SqlFunction(value = "The angle in radians that has this tangent.", examples = "ROUND(ATAN(1), 3) gives 0.785")
    static double atan(double number) {
        return Math.atan(number);
    }

    @SqlFunction(value = "The angle in radians of the point (x, y).", examples = "ROUND(ATAN2(1, 0), 3) gives 1.571")
    static double atan2(double y, double x) {
        return Math.atan2(y, x);
    }

    @SqlFunction(value = "The cosine.", examples = "COS(0) gives 1.0")
    static double cos(double radians) {
        return Math.cos(radians);
    }

    @SqlFunction(value = "The hyperbolic cosine.", examples = "ROUND(COSH(1), 3) gives 1.543")
    static double cosh(double number) {
        return Math.cosh(number);
    }

    @SqlFunction(value = "The cotangent.", examples = "ROUND(COT(1), 3) gives 0.642")
    static double cot(double radians) {
        return 1 / Math.tan(radians);
    }

    @SqlFunction(value = "The sine.", examples = "SIN(PI() / 2) gives 1.0")
    static double sin(double radians) {
        return Math.sin(radians);
    }

    @SqlFunction(value = "The hyperbolic sine.", examples = "ROUND(SINH(1), 3) gives 1.175")
    static double sinh(double number) {
        return Math.sinh(number);
    }

    @SqlFunction(value = "The tangent.", examples = "ROUND(TAN(1), 3) gives 1.557")
    static double tan(double radians) {
        return Math.tan(radians);
    }

    @SqlFunction(value = "The hyperbolic tangent.", examples = "ROUND(TANH(1), 3) gives 0.762")
    static double tanh(double number) {
        return Math.tanh(number);
    }

    @SqlFunction(value = "An angle in degrees.", examples = "DEGREES(PI()) gives 180.0")
    static double degrees(double radians) {
        return Math.toDegrees(radians);
    }

    @SqlFunction(value = "An angle in radians.", examples = "ROUND(RADIANS(90), 3) gives 1.571")
    static double radians(double degrees) {
        return Math.toRadians(degrees);
    }

    @SqlFunction(
            value = "The ratio of a circle's circumference to its diameter.",
            examples = "ROUND(PI(), 4) gives 3.1416")
    static double pi() {
        return Math.PI;
    }

    @SqlFunction(value = "The square root.", examples = "SQRT(81) gives 9.0")
    static double sqrt(double number) {
        return Math.sqrt(number);
    }

    @SqlFunction(value = "The cube root.", examples = "CBRT(-27) gives -3.0")
    static double cbrt(double number) {
        return Math.cbrt(number);
    }

    @SqlFunction(value = "Euler's number to a power.", examples = "EXP(0) gives 1.0")
    static double exp(double exponent) {
        return Math.exp(exponent);
    }

    @SqlFunction(value = "The base to a power.", examples = "POWER(2, 10) gives 1024.0")
    static double power(double base, double exponent) {
        return Math.pow(base, exponent);
    }

    @SqlFunction(value = "The natural logarithm.", examples = "LN(1) gives 0.0")
    static double ln(double number) {
        return Math.log(number);
    }

    @SqlFunction(
            value = "The logarithm to a base. Without one it is the natural logarithm.",
            examples = {"LOG(2, 8) gives 3.0", "ROUND(LOG(10), 3) gives 2.303"})
    static double log(double number) {
        return Math.log(number);
    }

    @SqlFunction
    static double log(double base, double number) {
        return base <= 0 || base == 1 ? Double.NaN : Math.log(number) / Math.log(base);
    }

    @SqlFunction(value = "A random number from 0 up to, but not including, 1.", examples = "RANDOM() < 1 gives true")
    static double random() {
        return ThreadLocalRandom.current().nextDouble();
    }

    @SqlFunction(
            value = "The distance over the earth between two places given in degrees. The unit is 'KM', which is"
                    + " the default, or 'MI'.",
            examples = {"ROUND(GEO_DISTANCE(0, 0, 0, 1)) gives 111", "ROUND(GEO_DISTANCE(0, 0, 0, 1, 'MI')) gives 69"})
    static double geoDistance(double lat1, double lon1, double lat2, double lon2) {
        return geoDistance(lat1, lon1, lat2, lon2, null);
    }

    @SqlFunction
    static double geoDistance(double lat1, double lon1, double lat2, double lon2, @Nullable String unit) {
        if (Math.max(Math.abs(lat1), Math.abs(lat2)) > 90 || Math.max(Math.abs(lon1), Math.abs(lon2)) > 180) {
            throw new IllegalArgumentException("A latitude is from -90 to 90, and a longitude from -180 to 180.");
        }
        String name = unit == null ? "KM" : unit;
        double radius = switch (name.toUpperCase(Locale.ROOT)) {
            case "KM", "KILOMETER", "KILOMETERS", "KILOMETRE", "KILOMETRES" -> EARTH_RADIUS_KM;
            case "MI", "MILE", "MILES" -> EARTH_RADIUS_MILES;
            default ->
                throw new IllegalArgumentException("The unit must be 'KM' or 'MI', not " + Casts.quote(name) + ".");
        };
        double angle = haversine(lat2 - lat1)
                + haversine(lon2 - lon1) * Math.cos(Math.toRadians(lat1)) * Math.cos(Math.toRadians(lat2));
        return 2 * Math.asin(Math.sqrt(Math.min(1, angle))) * radius;
    }

    private static double haversine(double degrees) {
        double sine = Math.sin(Math.toRadians(degrees) / 2);
        return sine * sine;
    }
}
