package io.fluxstreams.sql.internal.topology;

import io.fluxstreams.sql.internal.plan.Step;
import io.fluxstreams.sql.internal.serde.BinaryRows;
import io.fluxstreams.sql.internal.value.Temporals;
import io.fluxstreams.sql.type.DecimalType;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import io.fluxstreams.table.SortOrder;
import java.math.BigDecimal;
import java.time.temporal.Temporal;
import java.util.List;
import java.util.Objects;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;

/** SQL's order of values, as the DSL's stores can keep it. */
final class SortOrders {
    private static final int SUPPLEMENTARY = Character.MIN_SUPPLEMENTARY_CODE_POINT;

    private SortOrders() {}

    /** The order of an element of a tuple, for what {@link #sortable} gives. */
    static SortOrder<?> of(SqlType type, boolean descending, boolean nullsFirst) {
        SortOrder<?> order = descending ? ascending(type).reversed() : ascending(type);
        return nullsFirst ? order : order.nullsLast();
    }

    /** The order of the values themselves. Arrays, maps and structs have one that serves only to tell them apart. */
    @SuppressWarnings("unchecked")
    static SortOrder<Object> ofValues(SqlType type) {
        if (!type.kind().isNested()) {
            return ((SortOrder<Object>) ascending(type))
                    .as(Object.class, value -> Objects.requireNonNull(sortable(value)), value -> restored(type, value));
        }
        StructType boxed = Step.rowOf(List.of(type));
        Serde<Row> serde = BinaryRows.keySerde(boxed);
        return SortOrder.bytes()
                .as(
                        Object.class,
                        value -> serde.serializer().serialize("", Row.of(boxed, value)),
                        bytes -> Objects.requireNonNull(
                                serde.deserializer().deserialize("", bytes).get(0)));
    }

    static @Nullable Object sortable(@Nullable Object value) {
        if (value instanceof String text) {
            // SQL compares text by its UTF-16 units, and a store by code points. So each unit becomes one.
            StringBuilder points = new StringBuilder(text.length());
            text.chars().forEach(c -> points.appendCodePoint(c < Character.MIN_SURROGATE ? c : c + SUPPLEMENTARY));
            return points.toString();
        } else if (value instanceof Double number) {
            return number + 0.0;
        } else if (value instanceof Bytes bytes) {
            return bytes.get();
        }
        return value instanceof Temporal ? (Object) Temporals.toNumber(value) : value;
    }

    private static Object restored(SqlType type, Object sortable) {
        if (sortable instanceof String points) {
            StringBuilder text = new StringBuilder(points.length());
            points.codePoints().forEach(c -> text.append((char) (c % SUPPLEMENTARY)));
            return text.toString();
        } else if (sortable instanceof byte[] bytes) {
            return Bytes.wrap(bytes);
        } else if (type instanceof DecimalType decimal) {
            return ((BigDecimal) sortable).setScale(decimal.scale());
        }
        return type.kind().isTemporal() ? Temporals.fromNumber(type, (Long) sortable) : sortable;
    }

    private static SortOrder<?> ascending(SqlType type) {
        return switch (type.kind()) {
            case BOOLEAN -> SortOrder.booleans();
            case INTEGER -> SortOrder.integers();
            case DOUBLE -> SortOrder.doubles();
            case DECIMAL -> SortOrder.decimals();
            case STRING -> SortOrder.strings();
            case BYTES -> SortOrder.bytes();
            default -> SortOrder.longs();
        };
    }
}
