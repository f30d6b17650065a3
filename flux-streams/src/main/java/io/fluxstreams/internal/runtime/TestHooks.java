package io.fluxstreams.internal.runtime;

import io.fluxstreams.internal.kafka.TransactionWriter;
import io.fluxstreams.state.ByteStore;
import java.util.function.UnaryOperator;

/** Wraps each producer and each store on disk as it is opened, so that a test can make any step of a commit fail. */
record TestHooks(UnaryOperator<TransactionWriter> writer, UnaryOperator<ByteStore> store) {
    static final TestHooks NONE = new TestHooks(UnaryOperator.identity(), UnaryOperator.identity());
}
