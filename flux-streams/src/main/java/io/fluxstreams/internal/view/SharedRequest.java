package io.fluxstreams.internal.view;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/**
 * A request to the brokers that callers share. Each gets the answer to a request that began after it asked. Those that
 * arrive while one is in flight share the next, so any number of simultaneous callers costs two. Thread-safe.
 */
final class SharedRequest<T> {
    private final Supplier<Mono<T>> request;

    /** Completes when the request in flight ends. It has no value, or each request would retain all earlier results. */
    private Mono<Void> inFlight = Mono.empty();

    private @Nullable Mono<T> next;

    SharedRequest(Supplier<Mono<T>> request) {
        this.request = request;
    }

    Mono<T> fresh() {
        return Mono.defer(this::nextRequest);
    }

    private synchronized Mono<T> nextRequest() {
        if (next == null) {
            next = inFlight.then(Mono.defer(this::send)).cache();
        }
        return next;
    }

    private Mono<T> send() {
        Sinks.Empty<Void> ended = Sinks.empty();
        synchronized (this) {
            inFlight = ended.asMono();
            next = null;
        }
        return Mono.defer(request).doFinally(signal -> ended.tryEmitEmpty());
    }
}
