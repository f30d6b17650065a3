package io.fluxstreams.sql.internal.serde;

import io.fluxstreams.sql.internal.value.Temporals;
import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.DecimalType;
import io.fluxstreams.sql.type.MapType;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;

/** Reads one row of {@link BinaryRows}. It allocates no more than the input can fill. */
@SuppressWarnings("ReferenceEquality") // A type without parameters has one instance.
final class BinaryReader {
    private final byte[] input;
    private int position;

    BinaryReader(byte[] input, int position) {
        this.input = input;
        this.position = position;
    }

    int remaining() {
        return input.length - position;
    }

    Row readRow(StructType type) {
        @Nullable Object[] values = new Object[type.size()];
        int count = readLength(8);
        int nulls = skip((count + 7) / 8);
        for (int i = 0; i < count; i++) {
            values[i] = readItem(nulls, i, type.field(i).type());
        }
        return Row.of(type, values);
    }

    private Object read(SqlType type) {
        return switch (type.kind()) {
            case NULL -> throw new IllegalArgumentException("The type NULL has no values.");
            case BOOLEAN -> input[position++] != 0;
            case INTEGER -> Math.toIntExact(readSigned());
            case BIGINT -> readSigned();
            case DATE, TIME, TIMESTAMP -> Temporals.fromNumber(type, readSigned());
            case DOUBLE -> ByteBuffer.wrap(input).getDouble(skip(Double.BYTES));
            case DECIMAL -> new BigDecimal(new BigInteger(readBytes()), ((DecimalType) type).scale());
            case STRING -> readString();
            case BYTES -> Bytes.wrap(readBytes());
            case ARRAY -> readAll(((ArrayType) type).element());
            case MAP -> {
                List<?> keys = readAll(((MapType) type).key());
                List<?> values = readAll(((MapType) type).value());
                Map<Object, Object> map = new LinkedHashMap<>();
                for (int i = 0; i < keys.size(); i++) {
                    map.put(keys.get(i), values.get(i));
                }
                yield Collections.unmodifiableMap(map);
            }
            case STRUCT -> readRow((StructType) type);
        };
    }

    private List<?> readAll(SqlType type) {
        int count = readLength(8);
        int nulls = skip((count + 7) / 8);
        List<@Nullable Object> items = new ArrayList<>(count);
        for (int i = 0; i < count; i++) {
            items.add(readItem(nulls, i, type));
        }
        return Collections.unmodifiableList(items);
    }

    /** The commonest types are read here, since the compiler does not inline the large, recursive general case. */
    private @Nullable Object readItem(int nulls, int index, SqlType type) {
        if ((input[nulls + index / 8] & (1 << (index % 8))) != 0) {
            return null;
        }
        return type == SqlType.BIGINT ? (Object) readSigned() : type == SqlType.STRING ? readString() : read(type);
    }

    private String readString() {
        int length = readLength(1);
        return new String(input, skip(length), length, StandardCharsets.UTF_8);
    }

    private byte[] readBytes() {
        int length = readLength(1);
        return Arrays.copyOfRange(input, skip(length), position);
    }

    private int skip(int length) {
        position += length;
        return position - length;
    }

    private int readLength(int itemsPerByte) {
        long length = readUnsigned();
        if (length < 0 || length > (long) remaining() * itemsPerByte) {
            throw new IllegalArgumentException("A length of " + length + " runs past the end");
        }
        return Math.toIntExact(length);
    }

    private long readSigned() {
        long number = readUnsigned();
        return (number >>> 1) ^ -(number & 1);
    }

    private long readUnsigned() {
        long number = 0;
        for (int shift = 0; shift < 64; shift += 7) {
            byte next = input[position++];
            number |= (next & 0x7FL) << shift;
            if (next >= 0) {
                return number;
            }
        }
        throw new IllegalArgumentException("A number has more than 64 bits");
    }
}
