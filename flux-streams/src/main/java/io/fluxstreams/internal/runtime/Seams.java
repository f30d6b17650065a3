package io.fluxstreams.internal.runtime;

import io.fluxstreams.internal.kafka.Writer;
import io.fluxstreams.state.ByteStore;
import java.util.function.UnaryOperator;

/** Wraps each producer and each store on disk as it is opened, so that a test can make any step of a commit fail. */
record Seams(UnaryOperator<Writer> writer, UnaryOperator<ByteStore> store) {
    static final Seams NONE = new Seams(UnaryOperator.identity(), UnaryOperator.identity());
}
