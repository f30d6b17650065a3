package io.fluxstreams.internal.format;

/** A key serializer whose last bytes play no part in choosing the partition. */
public interface PartitionedByPrefix {
    int suffixLength();
}
