package io.fluxstreams.internal.view;

import reactor.core.publisher.Flux;

/** Keeps work from starting for a subscriber that is not reading. */
final class Backpressure {
    private Backpressure() {}

    /** Emits nothing, and completes once something is requested. */
    static <T> Flux<T> awaited() {
        return Flux.create(sink -> sink.onRequest(requested -> {
            if (requested > 0) {
                sink.complete();
            }
        }));
    }
}
