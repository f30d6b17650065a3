package io.fluxstreams.record;

/**
 * How a topic's producers choose a partition from the bytes of a key. Kafka's clients disagree on this, and a join finds
 * only what is in the same partition. Declare it with {@link Topic#partitionedBy}.
 *
 * <p>The partition must depend on nothing but the arguments. Give topics that are partitioned alike the same instance.
 */
@FunctionalInterface
public interface KeyPartitioner {
    /** The murmur2 hash: the default of Kafka's Java producer and of Kafka Streams, and what is assumed otherwise. */
    KeyPartitioner KAFKA = KnownPartitioner.KAFKA;

    /** CRC32: the default of librdkafka, and so of Confluent's clients for Python, Go and .NET, and of kcat. */
    KeyPartitioner LIBRDKAFKA = KnownPartitioner.LIBRDKAFKA;

    /** FNV-1a: the default of Sarama, which is also librdkafka's {@code fnv1a}. */
    KeyPartitioner SARAMA = KnownPartitioner.SARAMA;

    /** Gives a partition from zero to {@code partitions - 1}. It must not change the key. */
    int partition(byte[] key, int partitions);
}
