package io.fluxstreams.sql.internal.function.builtin;

import io.fluxstreams.sql.function.Aggregate;
import io.fluxstreams.sql.internal.serde.BinaryRows;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.nio.ByteBuffer;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.common.utils.Bytes;

/**
 * Counts different values by their hashes of 64 bits. While they are few, the state is the sorted hashes. Then it
 * becomes a HyperLogLog of one byte for each register, which is longer than any list of hashes. The hash is part of the
 * stored format.
 */
final class DistinctCounter implements Aggregate<Object, Bytes, Long> {
    private static final int MOST_HASHES = 1000;
    private static final int INDEX_BITS = 14;
    private static final int REGISTERS = 1 << INDEX_BITS;

    private final StructType type;
    private final Serializer<Row> serializer;

    DistinctCounter(SqlType valueType) {
        type = StructType.of(new Field("VALUE", valueType));
        serializer = BinaryRows.keySerde(type).serializer();
    }

    @Override
    public Bytes initial() {
        return Bytes.wrap(Bytes.EMPTY);
    }

    @Override
    public Bytes add(Bytes state, Object value) {
        return withHash(state, hash(serializer.serialize("", Row.of(type, value))));
    }

    @Override
    public Bytes merge(Bytes first, Bytes second) {
        if (isSketch(first) || isSketch(second)) {
            byte[] registers = registers(first);
            byte[] other = registers(second);
            for (int i = 0; i < REGISTERS; i++) {
                registers[i] = (byte) Math.max(registers[i], other[i]);
            }
            return Bytes.wrap(registers);
        }
        Bytes merged = first;
        for (ByteBuffer hashes = ByteBuffer.wrap(second.get()); hashes.hasRemaining(); ) {
            merged = withHash(merged, hashes.getLong());
        }
        return merged;
    }

    @Override
    public Long result(Bytes state) {
        if (!isSketch(state)) {
            return (long) (state.get().length / Long.BYTES);
        }
        int[] counts = new int[Long.SIZE];
        for (byte rank : state.get()) {
            counts[rank]++;
        }
        // Ertl's improved estimator, which has no bias where linear counting would give way to the harmonic mean.
        double sum = 0;
        for (int rank = Long.SIZE - INDEX_BITS + 1; rank >= 1; rank--) {
            sum = (sum + counts[rank]) / 2;
        }
        double empty = (double) counts[0] / REGISTERS;
        double correction = empty;
        for (double weight = 1; empty > 0 && weight < 0x1p40; weight *= 2) {
            empty *= empty;
            correction += empty * weight;
        }
        return Math.round((double) REGISTERS * REGISTERS / (2 * Math.log(2)) / (sum + REGISTERS * correction));
    }

    @Override
    public boolean dependsOnOrder() {
        return false;
    }

    private static Bytes withHash(Bytes state, long hash) {
        byte[] bytes = state.get();
        if (!isSketch(state)) {
            ByteBuffer hashes = ByteBuffer.wrap(bytes);
            int at = 0;
            while (at < bytes.length && hashes.getLong(at) < hash) {
                at += Long.BYTES;
            }
            if (at < bytes.length && hashes.getLong(at) == hash) {
                return state;
            } else if (bytes.length < MOST_HASHES * Long.BYTES) {
                return Bytes.wrap(ByteBuffer.allocate(bytes.length + Long.BYTES)
                        .put(bytes, 0, at)
                        .putLong(hash)
                        .put(bytes, at, bytes.length - at)
                        .array());
            }
        } else if (bytes[index(hash)] >= rank(hash)) {
            return state;
        }
        byte[] registers = registers(state);
        note(registers, hash);
        return Bytes.wrap(registers);
    }

    /** A new array, which the caller may change. */
    private static byte[] registers(Bytes state) {
        if (isSketch(state)) {
            return state.get().clone();
        }
        byte[] registers = new byte[REGISTERS];
        for (ByteBuffer hashes = ByteBuffer.wrap(state.get()); hashes.hasRemaining(); ) {
            note(registers, hashes.getLong());
        }
        return registers;
    }

    private static void note(byte[] registers, long hash) {
        registers[index(hash)] = (byte) Math.max(registers[index(hash)], rank(hash));
    }

    private static boolean isSketch(Bytes state) {
        return state.get().length == REGISTERS;
    }

    private static int index(long hash) {
        return (int) (hash >>> (Long.SIZE - INDEX_BITS));
    }

    private static int rank(long hash) {
        return Math.min(Long.numberOfLeadingZeros(hash << INDEX_BITS), Long.SIZE - INDEX_BITS) + 1;
    }

    /** FNV-1a, and then MurmurHash3's finalizer to spread it. */
    private static long hash(byte[] bytes) {
        long hash = 0xCBF29CE484222325L;
        for (byte next : bytes) {
            hash = (hash ^ (next & 0xFF)) * 0x100000001B3L;
        }
        hash = (hash ^ (hash >>> 33)) * 0xFF51AFD7ED558CCDL;
        hash = (hash ^ (hash >>> 33)) * 0xC4CEB9FE1A85EC53L;
        return hash ^ (hash >>> 33);
    }
}
