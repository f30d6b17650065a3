package io.fluxstreams.internal.view;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/** When a read starts, and how long it is retried. */
public final class Reads {
    /** For waiting on a commit, which is usually some milliseconds away. */
    static final Retry WHILE_IN_FLIGHT = Retry.backoff(Long.MAX_VALUE, Duration.ofMillis(2))
            .maxBackoff(Duration.ofMillis(40))
            .filter(QueryRouter::isNotReady);

    private Reads() {}

    /** Subscribes to {@code read} only once there is demand, so no work starts for a subscriber that is not reading. */
    static <T> Flux<T> onDemand(Flux<T> read) {
        return Flux.<T>create(sink -> sink.onRequest(requested -> {
                    if (requested > 0) {
                        sink.complete();
                    }
                }))
                .concatWith(read);
    }

    /** Retries until the deadline. {@code timedOut} is given the last failure, or null if no attempt has ended. */
    public static <T> Mono<T> retryUntil(
            Duration deadline, Mono<T> read, Retry retry, Function<@Nullable Throwable, Throwable> timedOut) {
        return Mono.defer(() -> {
            AtomicReference<@Nullable Throwable> last = new AtomicReference<>();
            return read.doOnError(last::set)
                    .retryWhen(retry)
                    .timeout(deadline, Mono.error(() -> timedOut.apply(last.get())));
        });
    }
}
