package io.fluxstreams.sql.internal.value;

import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.MapType;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Equality and order. The closures take operands unconverted, and neither may be null. Numbers of any types can be
 * compared, a date with a timestamp, and a date, time or timestamp with a string that spells one.
 */
public final class Comparisons {
    /** The order of any values of one type, nested ones too, with nulls first. */
    public static final Comparator<@Nullable Object> NATURAL = Comparisons::compare;

    private Comparisons() {}

    /** For =, IN and IS DISTINCT FROM. Nulls inside arrays, maps and structs equal each other. */
    public static BiPredicate<Object, Object> equality(SqlType left, SqlType right) {
        SqlType common = comparedAs(left, right);
        if (common.equals(SqlType.DOUBLE)) {
            return (a, b) -> ((Number) a).doubleValue() == ((Number) b).doubleValue();
        }
        if (left.equals(right)) {
            return Object::equals;
        }
        Comparator<Object> order = order(left, right, common);
        return (a, b) -> order.compare(a, b) == 0;
    }

    /** For &lt;, &gt; and BETWEEN. Arrays and structs go by their first difference, with nulls last. It refuses maps. */
    public static Comparator<Object> ordering(SqlType left, SqlType right) {
        SqlType common = comparedAs(left, right);
        if (hasMap(common)) {
            throw new IllegalArgumentException("Values of " + common + " have no order. Compare them with = or <>.");
        } else if (!common.kind().isNested()) {
            return order(left, right, common);
        }
        Conversion first = Casts.cast(left, common);
        Conversion second = Casts.cast(right, common);
        return (a, b) -> compareNullsLast(first.apply(a), second.apply(b));
    }

    private static boolean hasMap(SqlType type) {
        return type instanceof MapType
                || (type instanceof ArrayType array && hasMap(array.element()))
                || (type instanceof StructType struct
                        && struct.fields().stream().anyMatch(field -> hasMap(field.type())));
    }

    private static int compareNullsLast(@Nullable Object a, @Nullable Object b) {
        if (a == null || b == null) {
            return Boolean.compare(a == null, b == null);
        } else if (a instanceof Row row) {
            return compareNullsLast(row.values(), ((Row) b).values());
        } else if (a instanceof List<?> list) {
            return Arrays.compare(list.toArray(), ((List<?>) b).toArray(), Comparisons::compareNullsLast);
        }
        return compare(a, b);
    }

    private static Comparator<Object> order(SqlType left, SqlType right, SqlType common) {
        return switch (common.kind()) {
            case INTEGER, BIGINT -> (a, b) -> Long.compare(((Number) a).longValue(), ((Number) b).longValue());
            // Adding 0.0 turns -0.0 into 0.0.
            case DOUBLE -> (a, b) -> Double.compare(((Number) a).doubleValue() + 0.0, ((Number) b).doubleValue() + 0.0);
            case DECIMAL -> (a, b) -> Casts.toDecimal((Number) a).compareTo(Casts.toDecimal((Number) b));
            default -> {
                Conversion first = Casts.cast(left, common);
                Conversion second = Casts.cast(right, common);
                yield (a, b) -> compare(first.apply(a), second.apply(b));
            }
        };
    }

    /** The type as which two types are compared. A caller may cast a constant to it beforehand, if it is temporal. */
    public static SqlType comparedAs(SqlType left, SqlType right) {
        if (left.kind().isTemporal() && right.equals(SqlType.STRING)) {
            return left;
        } else if (right.kind().isTemporal() && left.equals(SqlType.STRING)) {
            return right;
        } else if (List.of(left, right).containsAll(List.of(SqlType.DATE, SqlType.TIMESTAMP))) {
            return SqlType.TIMESTAMP;
        }
        return Coercions.commonType(left, right)
                .orElseThrow(() -> new IllegalArgumentException(
                        left + " cannot be compared with " + right + ". Use CAST on one of them."));
    }

    /** A copy of the map, in the order of its keys. */
    public static Map<?, ?> sortedByKey(Map<?, ?> map) {
        Map<@Nullable Object, @Nullable Object> sorted = new TreeMap<>(NATURAL);
        sorted.putAll(map);
        return sorted;
    }

    @SuppressWarnings("unchecked")
    private static int compare(@Nullable Object a, @Nullable Object b) {
        if (a == null || b == null) {
            return Boolean.compare(a != null, b != null);
        } else if (a instanceof Comparable<?> comparable) {
            return ((Comparable<Object>) comparable).compareTo(b);
        } else if (a instanceof Row row) {
            return compareAll(row.values(), ((Row) b).values());
        } else if (a instanceof Map<?, ?> map) {
            Map<?, ?> first = sortedByKey(map);
            Map<?, ?> second = sortedByKey((Map<?, ?>) b);
            int byKeys = compareAll(first.keySet(), second.keySet());
            return byKeys != 0 ? byKeys : compareAll(first.values(), second.values());
        }
        return compareAll((List<?>) a, (List<?>) b);
    }

    private static int compareAll(Collection<?> a, Collection<?> b) {
        return Arrays.compare(a.toArray(), b.toArray(), NATURAL);
    }
}
