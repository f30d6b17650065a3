package io.fluxstreams.internal.plan;

import io.fluxstreams.record.StreamRecord;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Measures and traces the asynchronous calls of one operator in one task. */
public interface CallObserver {
    /** A traced record that waits for its call. Its span stays open until it is released. Used on the task's thread. */
    interface Trace {
        /** Runs what follows from the call, such as forwarding its results, as a part of this trace. */
        void resume(Runnable action);

        void release();
    }

    /** Holds the trace of a record that the operator has just been given; null if it is not traced. */
    @Nullable
    Trace hold(StreamRecord<?, ?> record);

    /** Makes each subscription to an attempt count as a call, and have a span if there is a trace. On any thread. */
    <T> Mono<T> observe(Mono<T> attempt, @Nullable Trace trace);
}
