package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.value.Casts;
import io.fluxstreams.sql.internal.value.Comparisons;
import io.fluxstreams.sql.internal.value.Conversion;
import io.fluxstreams.sql.type.SqlType;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Adapts the values by which rows are matched. Null matches nothing. */
final class JoinValues {
    private JoinValues() {}

    /** The value where a condition holds, and otherwise null. */
    static Compiled onlyIf(@Nullable Compiled condition, Compiled value) {
        return condition == null
                ? value
                : new Compiled(
                        value.type(), frame -> condition.holds(frame) ? value.evaluate(frame) : null, value.at());
    }

    /** Whether values of two types can be matched by their bytes, after a conversion. */
    static boolean canMatch(SqlType a, SqlType b) {
        return a.equals(b) || (a.kind().isNumber() && b.kind().isNumber());
    }

    /** The equal value of another type, or null if that type has none. */
    static Compiled as(SqlType type, Compiled value) {
        if (value.type().equals(type)) {
            return value;
        }
        if (!canMatch(value.type(), type)) {
            throw value.at().error("This is " + value.type() + ", but is matched with " + type + ". Use CAST.");
        }
        Conversion cast = Casts.cast(value.type(), type);
        BiPredicate<Object, Object> equal = Comparisons.equality(value.type(), type);
        return new Compiled(
                type,
                frame -> {
                    Object given = value.evaluate(frame);
                    try {
                        Object converted = cast.apply(given);
                        return (given != null && converted != null && equal.test(given, converted)) ? converted : null;
                    } catch (ArithmeticException | IllegalArgumentException tooLarge) {
                        return null;
                    }
                },
                value.at());
    }

    /** Each as the type at its position. */
    static List<Compiled> as(List<SqlType> types, List<Compiled> values) {
        return IntStream.range(0, types.size())
                .mapToObj(i -> as(types.get(i), values.get(i)))
                .toList();
    }
}
