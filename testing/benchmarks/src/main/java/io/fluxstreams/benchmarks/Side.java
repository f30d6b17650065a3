package io.fluxstreams.benchmarks;

import java.util.Locale;

/** Who does the work: Flux Streams, Kafka Streams, or a loop over plain clients. */
enum Side {
    FLUX,
    PEER,
    BARE;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
