package io.fluxstreams.internal.format;

import io.fluxstreams.record.KeyPartitioner;
import io.fluxstreams.record.Topic;
import java.util.Arrays;
import java.util.List;

/**
 * Which partition a serialized key belongs in.
 *
 * @param suffixLength how many bytes at the end of a key are ignored; see {@link PartitionedByPrefix}
 */
public record KeyPlacement(KeyPartitioner partitioner, int suffixLength) {
    /** Where Kafka's producer puts a key. */
    public static final KeyPlacement DEFAULT = new KeyPlacement(KeyPartitioner.KAFKA, 0);

    /** The partitioners that have names. */
    public static final List<KeyPartitioner> KNOWN =
            List.of(KeyPartitioner.KAFKA, KeyPartitioner.LIBRDKAFKA, KeyPartitioner.SARAMA);

    /** What the topic declares, or else the default. */
    public static KeyPlacement of(Topic<?, ?> topic) {
        KeyPartitioner declared = topic.keyPartitioner();
        return declared == null ? DEFAULT : of(topic, declared);
    }

    /** Where a partitioner puts the keys of this topic. */
    public static KeyPlacement of(Topic<?, ?> topic, KeyPartitioner partitioner) {
        return new KeyPlacement(
                partitioner,
                topic.keySerde().serializer() instanceof PartitionedByPrefix windowed ? windowed.suffixLength() : 0);
    }

    public int partitionOf(byte[] key, int partitions) {
        byte[] hashed = suffixLength == 0 ? key : Arrays.copyOf(key, Math.max(0, key.length - suffixLength));
        int partition = partitioner.partition(hashed, partitions);
        if (partition < 0 || partition >= partitions) {
            throw new IllegalStateException("The KeyPartitioner chose partition " + partition + " of " + partitions
                    + ". It must give 0 to " + (partitions - 1) + ".");
        }
        return partition;
    }

    /** Names it in a message. */
    @Override
    public String toString() {
        String name = partitioner.equals(KeyPartitioner.KAFKA)
                ? "Kafka's default partitioner (murmur2)"
                : partitioner.equals(KeyPartitioner.LIBRDKAFKA)
                        ? "librdkafka's default partitioner (CRC32)"
                        : partitioner.equals(KeyPartitioner.SARAMA)
                                ? "Sarama's default partitioner (FNV-1a)"
                                : "the declared KeyPartitioner";
        return suffixLength == 0 ? name : name + " without the window";
    }
}
