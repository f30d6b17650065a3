package io.fluxstreams.query;

import io.fluxstreams.internal.view.EventBatch;
import io.fluxstreams.internal.view.ResumeToken;
import io.fluxstreams.internal.view.RowFilter;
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
        Flux<EventBatch> batches =
                exposed.table.subscribe(filter, start.snapshot(), start.token(), !grant.dependsOnKey());
        if (grant.dependsOnKey()) {
            batches = batches.concatMap(
                    batch -> exposed.visibleChanges(Flux.fromIterable(batch.changes()), grant)
                            .collectList()
                            .map(rows -> new EventBatch(batch.resetReason(), rows, batch.ready(), batch.resumeToken())),
                    0);
            batches = withoutEchoes(batches);
        }
        return batches.concatMap(batch -> chunk(exposed, batch, start), 0)
                .onErrorComplete(error -> error instanceof TableUnavailableException gone
                        && gone.reason() == TableUnavailableException.Reason.STOPPED)
                .onErrorResume(error -> Mono.just(EventText.failure(error)));
    }

    private static Mono<byte[]> chunk(ExposedTable exposed, EventBatch batch, Start start) {
        Mono<byte[]> chunk = Mono.fromSupplier(() -> batch.encodedAs(
                exposed.eventEncoder,
                () -> EventText.chunk(batch, exposed.eventEncoder, start.idOfReset(batch.resetReason()))));
        // Not offLoop: this runs for every chunk of every client, and concatMap calls a bare supplier directly.
        return Schedulers.isInNonBlockingThread() ? chunk.subscribeOn(Schedulers.boundedElastic()) : chunk;
    }

    /** Keeps changes that a client may not see from each reaching it as a progress event. One in 4 seconds does. */
    private static Flux<EventBatch> withoutEchoes(Flux<EventBatch> batches) {
        return Flux.defer(() -> {
            long[] lastSent = {System.nanoTime()};
            return batches.filter(batch -> batch.resetReason() != null
                            || batch.ready()
                            || !batch.changes().isEmpty()
                            || System.nanoTime() - lastSent[0] > 4_000_000_000L)
                    .doOnNext(batch -> lastSent[0] = System.nanoTime());
        });
    }
}
