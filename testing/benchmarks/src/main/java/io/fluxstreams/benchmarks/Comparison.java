package io.fluxstreams.benchmarks;

import java.util.Optional;
import java.util.OptionalLong;
import org.apache.kafka.streams.StreamsBuilder;

/** A job that is also written for Kafka Streams and, where that makes sense, for the bare loop. */
interface Comparison extends Job {
    void peer(StreamsBuilder builder, Topics topics);

    default Optional<BareLoop.Logic> bare() {
        return Optional.empty();
    }

    /** The size of the first, short run that finds out how fast a side is. */
    default long probeRecords() {
        return 200_000;
    }

    /** The record cache of both engines, if the job is about a small one. */
    default OptionalLong cacheBytes() {
        return OptionalLong.empty();
    }

    default int peerThreads() {
        return 2;
    }
}
