package io.fluxstreams.internal.format;

/** A key serializer whose last bytes, such as those of a window, are ignored in choosing the partition. */
public interface PartitionedByPrefix {
    int suffixLength();
}
