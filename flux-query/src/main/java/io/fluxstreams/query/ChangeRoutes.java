package io.fluxstreams.query;

import io.fluxstreams.internal.view.EventBatch;
import io.fluxstreams.internal.view.RowFilter;
import io.fluxstreams.internal.view.ResumeToken;
import io.fluxstreams.view.TableUnavailableException;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/** Event streams. */
final class ChangeRoutes {

    private final int maxSubscribers;
    private final AtomicInteger subscribers = new AtomicInteger();
    private final Sinks.Empty<Void> ended = Sinks.empty();

    ChangeRoutes(int maxSubscribers) {
        this.maxSubscribers = maxSubscribers;
    }

    /**
     * How a client asks to begin.
     *
     * @param inUrl the token in the URL, which an {@code EventSource} sends again on every reconnect
     * @param lastEventId the token that it was sent last, which is therefore the newer
     */
    private record Start(
            boolean snapshot,
            @Nullable String inUrl,
            @Nullable String lastEventId) {
        String token() {
            return lastEventId != null ? lastEventId : inUrl != null ? inUrl : "";
        }

        /**
         * A reset clears the id, so that a snapshot cut short starts again. Where the bare URL would not start one, the
         * id has to say so instead.
         */
        String idOfReset(@Nullable String reason) {
            boolean urlTokenRefused = lastEventId == null && reason != null && reason.endsWith("-token");
            boolean urlStartsSnapshot = inUrl == null ? snapshot : urlTokenRefused;
            return urlStartsSnapshot ? "" : ResumeToken.SNAPSHOT_TOKEN;
        }
    }

    Mono<QueryResponse> changes(ExposedTable exposed, QueryRequest request, Target target, Grant grant) {
        if (subscribers.get() >= maxSubscribers) {
            throw new Problem(
                    429,
                    "This instance has its limit of " + maxSubscribers + " subscribers. Try again, or try another.");
        }
        String header = request.header("Last-Event-ID");
        Start start = new Start(
                target.flag("snapshot", true),
                target.text("resume"),
                header == null || header.isEmpty() ? null : header);
        return exposed.select(target.all("key"), target, grant)
                .map(filter -> QueryResponse.events(counted(untilEnded(chunks(exposed, filter, start, grant)))));
    }

    int subscribers() {
        return subscribers.get();
    }

    <T> Flux<T> untilEnded(Flux<T> events) {
        return events.takeUntilOther(ended.asMono());
    }

    void end() {
        ended.tryEmitEmpty();
    }

    /** Requests that pass the check of the limit together can be too many; those end at once, and get 429 next time. */
    private Flux<byte[]> counted(Flux<byte[]> chunks) {
        return Flux.using(
                subscribers::incrementAndGet,
                count -> count <= maxSubscribers ? chunks : Flux.empty(),
                count -> subscribers.decrementAndGet());
    }

    private static Flux<byte[]> chunks(ExposedTable exposed, RowFilter filter, Start start, Grant grant) {
        Flux<EventBatch> deliveries =
                exposed.table.subscribe(filter, start.snapshot(), start.token(), !grant.dependsOnKey());
        if (grant.dependsOnKey()) {
            deliveries = deliveries.concatMap(
                    delivery -> exposed.visibleChanges(Flux.fromIterable(delivery.changes()), grant)
                            .collectList()
                            .map(rows -> new EventBatch(delivery.reset(), rows, delivery.ready(), delivery.position())),
                    0);
            deliveries = withoutEchoes(deliveries);
        }
        return deliveries
                .concatMap(delivery -> chunk(exposed, delivery, start), 0)
                .onErrorComplete(error -> error instanceof TableUnavailableException gone
                        && gone.reason() == TableUnavailableException.Reason.STOPPED)
                .onErrorResume(error -> Mono.just(EventText.failure(error)));
    }

    private static Mono<byte[]> chunk(ExposedTable exposed, EventBatch delivery, Start start) {
        Mono<byte[]> chunk = Mono.fromSupplier(() -> delivery.encodedAs(
                exposed.eventEncoder,
                () -> EventText.chunk(delivery, exposed.eventEncoder, start.idOfReset(delivery.reset()))));
        // Not offLoop: this runs for every chunk of every client, and concatMap calls a bare supplier directly.
        return Schedulers.isInNonBlockingThread() ? chunk.subscribeOn(Schedulers.boundedElastic()) : chunk;
    }

    /** Keeps changes that a client may not see from each reaching it as a progress event. One in 4 seconds does. */
    private static Flux<EventBatch> withoutEchoes(Flux<EventBatch> deliveries) {
        return Flux.defer(() -> {
            long[] lastSent = {System.nanoTime()};
            return deliveries
                    .filter(delivery -> delivery.reset() != null
                            || delivery.ready()
                            || !delivery.changes().isEmpty()
                            || System.nanoTime() - lastSent[0] > 4_000_000_000L)
                    .doOnNext(delivery -> lastSent[0] = System.nanoTime());
        });
    }
}
