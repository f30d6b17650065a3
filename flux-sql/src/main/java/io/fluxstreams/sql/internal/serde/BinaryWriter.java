package io.fluxstreams.sql.internal.serde;

import io.fluxstreams.sql.internal.value.Comparisons;
import io.fluxstreams.sql.internal.value.Temporals;
import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.DecimalType;
import io.fluxstreams.sql.type.MapType;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;

/** Writes one row of {@link BinaryRows}. */
@SuppressWarnings("ReferenceEquality") // A type without parameters has one instance.
final class BinaryWriter {
    private static final int LONGEST_VARINT = 10;

    private final boolean canonical;
    private byte[] buffer;
    private int size;

    BinaryWriter(boolean canonical, int expectedBytes) {
        this.canonical = canonical;
        this.buffer = new byte[expectedBytes + LONGEST_VARINT];
    }

    byte[] toBytes() {
        return Arrays.copyOf(buffer, size);
    }

    private void write(SqlType type, Object value) {
        switch (type.kind()) {
            case NULL -> throw new IllegalArgumentException("The type NULL has no values.");
            case BOOLEAN -> writeByte((Boolean) value ? 1 : 0);
            case INTEGER -> writeSigned((Integer) value);
            case BIGINT -> writeSigned((Long) value);
            case DATE, TIME, TIMESTAMP -> writeSigned(Temporals.toNumber(value));
            case DOUBLE -> {
                long bits = Double.doubleToLongBits(canonical ? (Double) value + 0.0 : (Double) value);
                for (int shift = 56; shift >= 0; shift -= 8) {
                    writeByte((int) (bits >>> shift));
                }
            }
            case DECIMAL ->
                writeBytes(((BigDecimal) value)
                        .setScale(((DecimalType) type).scale(), RoundingMode.UNNECESSARY)
                        .unscaledValue()
                        .toByteArray());
            case STRING -> writeBytes(((String) value).getBytes(StandardCharsets.UTF_8));
            case BYTES -> writeBytes(((Bytes) value).get());
            case ARRAY -> writeAll(((ArrayType) type).element(), (List<?>) value);
            case MAP -> writeMap((MapType) type, (Map<?, ?>) value);
            case STRUCT -> writeRow((StructType) type, (Row) value);
        }
    }

    void writeRow(StructType type, Row row) {
        int nulls = writeCount(row.size());
        for (int i = 0; i < row.size(); i++) {
            writeItem(nulls, i, type.field(i).type(), row.get(i));
        }
    }

    private void writeMap(MapType type, Map<?, ?> map) {
        Map<?, ?> entries = canonical ? Comparisons.sortedByKey(map) : map;
        writeAll(type.key(), entries.keySet());
        writeAll(type.value(), entries.values());
    }

    private void writeAll(SqlType type, Collection<?> items) {
        int nulls = writeCount(items.size());
        int index = 0;
        for (Object item : items) {
            writeItem(nulls, index++, type, item);
        }
    }

    /** Returns the position of the bits for the nulls. */
    private int writeCount(int count) {
        writeUnsigned(count);
        int length = (count + 7) / 8;
        reserve(length);
        size += length;
        return size - length;
    }

    /** The commonest types are written here, since the compiler does not inline the large, recursive general case. */
    private void writeItem(int nulls, int index, SqlType type, @Nullable Object item) {
        if (item == null) {
            buffer[nulls + index / 8] |= (byte) (1 << (index % 8));
        } else if (type == SqlType.BIGINT) {
            writeSigned((Long) item);
        } else if (type == SqlType.STRING) {
            writeBytes(((String) item).getBytes(StandardCharsets.UTF_8));
        } else {
            write(type, item);
        }
    }

    private void writeBytes(byte[] bytes) {
        writeUnsigned(bytes.length);
        reserve(bytes.length);
        System.arraycopy(bytes, 0, buffer, size, bytes.length);
        size += bytes.length;
    }

    private void writeSigned(long number) {
        writeUnsigned((number << 1) ^ (number >> 63));
    }

    private void writeUnsigned(long number) {
        reserve(LONGEST_VARINT);
        byte[] bytes = buffer;
        int at = size;
        long rest = number;
        for (; (rest & ~0x7FL) != 0; rest >>>= 7) {
            bytes[at++] = (byte) (rest | 0x80);
        }
        bytes[at] = (byte) rest;
        size = at + 1;
    }

    void writeByte(int value) {
        reserve(1);
        buffer[size++] = (byte) value;
    }

    private void reserve(int length) {
        if (length > buffer.length - size) {
            buffer = Arrays.copyOf(buffer, Math.max(buffer.length * 2, size + length));
        }
    }
}
