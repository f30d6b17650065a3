package io.fluxstreams.sql.internal.serde;

import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.StructType;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.Serializer;
import org.jspecify.annotations.Nullable;

/**
 * The format of rows in stores and internal topics, where no other program reads them.
 *
 * <pre>
 * record   0xC5, the version (1), then a struct
 * struct   count of fields, a bit for each that is set if it is null, then the other fields' values
 * array    the same, for its elements
 * map      its keys as an array, then its values as an array
 * whole    zigzag varint: INTEGER, BIGINT, and dates and times as days or milliseconds. Counts are plain varints
 * BOOLEAN  one byte; DOUBLE has eight
 * bytes    their count, then BYTES, a STRING's UTF-8, or a DECIMAL's unscaled two's complement
 * </pre>
 *
 * Equal keys have equal bytes. A row that was written with fewer columns is read with nulls in the rest.
 */
public final class BinaryRows {
    private static final byte MARK = (byte) 0xC5;
    private static final byte VERSION = 1;

    private BinaryRows() {}

    /** A serde for values, which keeps the order of each map's entries. */
    public static Serde<Row> serde(StructType type) {
        return serde(type, false);
    }

    /** A serde for keys, which sorts each map's entries and writes -0.0 as 0.0. */
    public static Serde<Row> keySerde(StructType type) {
        return serde(type, true);
    }

    private static Serde<Row> serde(StructType type, boolean canonical) {
        return Serdes.serdeFrom(
                new RowSerializer(type, canonical), (topic, bytes) -> bytes == null ? null : read(type, bytes));
    }

    private static final class RowSerializer implements Serializer<Row> {
        private static final int MOST_EXPECTED = 512;

        private final StructType type;
        private final boolean canonical;

        /** Grows with the rows, so that a buffer seldom has to. Threads may lose each other's updates. */
        private int expectedBytes;

        RowSerializer(StructType type, boolean canonical) {
            this.type = type;
            this.canonical = canonical;
        }

        @Override
        public byte @Nullable [] serialize(String topic, @Nullable Row row) {
            if (row == null) {
                return null;
            }
            BinaryWriter writer = new BinaryWriter(canonical, expectedBytes);
            writer.writeByte(MARK);
            writer.writeByte(VERSION);
            writer.writeRow(type, row);
            byte[] bytes = writer.toBytes();
            if (bytes.length > expectedBytes && expectedBytes < MOST_EXPECTED) {
                expectedBytes = Math.min(bytes.length, MOST_EXPECTED);
            }
            return bytes;
        }
    }

    private static Row read(StructType type, byte[] bytes) {
        if (bytes.length < 2 || bytes[0] != MARK || bytes[1] != VERSION) {
            throw new SerializationException("The stored row is not in version " + VERSION
                    + " of SQL's row format. A later release or another program wrote it.");
        }
        BinaryReader input = new BinaryReader(bytes, 2);
        try {
            Row row = input.readRow(type);
            if (input.remaining() != 0) {
                throw new IllegalArgumentException(input.remaining() + " bytes are left over");
            }
            return row;
        } catch (RuntimeException e) {
            throw new SerializationException(
                    "The stored row is not a " + type
                            + ". It is damaged, or was written by a query with other columns.",
                    e);
        }
    }
}
