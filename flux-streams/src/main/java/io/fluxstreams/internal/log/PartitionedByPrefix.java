package io.fluxstreams.internal.log;

/** A key serializer whose last bytes play no part in choosing the partition. */
public interface PartitionedByPrefix {
    int suffixLength();
}
