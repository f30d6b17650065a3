package io.fluxstreams.record;

import java.util.zip.CRC32;
import org.apache.kafka.common.utils.Utils;

/** The default partitioners of the common Kafka clients. */
enum KnownPartitioner implements KeyPartitioner {
    KAFKA,
    LIBRDKAFKA,
    SARAMA;

    private static final int FNV_OFFSET_BASIS = 0x811C9DC5;
    private static final int FNV_PRIME = 0x01000193;

    @Override
    public int partition(byte[] key, int partitions) {
        return switch (this) {
            case KAFKA -> (Utils.murmur2(key) & Integer.MAX_VALUE) % partitions;
            case LIBRDKAFKA -> (int) (crc32(key) % partitions);
            case SARAMA -> Math.abs(fnv1a(key) % partitions);
        };
    }

    private static long crc32(byte[] key) {
        CRC32 crc = new CRC32();
        crc.update(key);
        return crc.getValue();
    }

    private static int fnv1a(byte[] key) {
        int hash = FNV_OFFSET_BASIS;
        for (byte next : key) {
            hash = (hash ^ (next & 0xFF)) * FNV_PRIME;
        }
        return hash;
    }
}
