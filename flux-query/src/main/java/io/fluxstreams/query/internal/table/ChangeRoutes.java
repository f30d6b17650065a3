package io.fluxstreams.query.internal.table;

import io.fluxstreams.internal.view.EventBatch;
import io.fluxstreams.internal.view.ResumeToken;
import io.fluxstreams.internal.view.RowFilter;
import io.fluxstreams.internal.view.SerializedTable;
import io.fluxstreams.query.internal.http.Problem;
import io.fluxstreams.query.internal.http.RequestTarget;
import io.fluxstreams.query.internal.http.Response;
import io.fluxstreams.view.TableUnavailableException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/** Serves a table's changes as server-sent events. */
public final class ChangeRoutes {

    private final int maxSubscribers;
    private final Duration deadline;
    private final AtomicInteger subscribers = new AtomicInteger();
    private final Sinks.Empty<Void> ended = Sinks.empty();

    public ChangeRoutes(int maxSubscribers, Duration deadline) {
        this.deadline = deadline;
        this.maxSubscribers = maxSubscribers;
    }

    /**
     * Where a client asks to start.
     *
     * @param urlToken the token in the URL, which an {@code EventSource} sends again on every reconnect
     * @param lastEventId the last token that the client received. It is newer, so it takes precedence
     */
    private record StartOptions(
            boolean snapshot,
            @Nullable String urlToken,
            @Nullable String lastEventId) {
        String token() {
            return lastEventId != null ? lastEventId : urlToken != null ? urlToken : "";
        }

        /**
         * The id of a reset event. A client that is cut off during the snapshot must get a new one when it reconnects.
         * An empty id does that if the URL alone starts a snapshot; otherwise the id must be the snapshot token.
         */
        String resetEventId(@Nullable String reason) {
            boolean urlTokenRefused = lastEventId == null && reason != null && reason.endsWith("-token");
            boolean urlStartsSnapshot = urlToken == null ? snapshot : urlTokenRefused;
            return urlStartsSnapshot ? "" : ResumeToken.SNAPSHOT_TOKEN;
        }
    }

    public Mono<Response> subscribe(
            ExposedTable exposed, @Nullable String lastEventId, RequestTarget target, KeyFilter keyFilter) {
        if (subscribers.get() >= maxSubscribers) {
            throw new Problem(
                    429,
                    "This instance has its limit of " + maxSubscribers + " subscribers. Try again, or try another.");
        }

        StartOptions start = new StartOptions(
                target.flag("snapshot", true),
                target.text("resume"),
                lastEventId == null || lastEventId.isEmpty() ? null : lastEventId);
        SerializedTable.ReadOptions options =
                new SerializedTable.ReadOptions(false, deadline, target.receipts("after"));
        return exposed.select(target.all("key"), target, keyFilter)
                .delayUntil(filter -> exposed.table.awaitChanges(filter, options))
                .map(filter ->
                        Response.events(withSubscriberLimit(untilEnded(chunks(exposed, filter, start, keyFilter)))));
    }

    public int subscribers() {
        return subscribers.get();
    }

    public <T> Flux<T> untilEnded(Flux<T> events) {
        return events.takeUntilOther(ended.asMono());
    }

    public void end() {
        ended.tryEmitEmpty();
    }

    /** Concurrent requests can all pass the first check of the limit. The extra ones end here, and get 429 on retry. */
    private Flux<byte[]> withSubscriberLimit(Flux<byte[]> chunks) {
        return Flux.using(
                subscribers::incrementAndGet,
                count -> count <= maxSubscribers ? chunks : Flux.empty(),
                count -> subscribers.decrementAndGet());
    }

    private static Flux<byte[]> chunks(
            ExposedTable exposed, RowFilter filter, StartOptions start, KeyFilter keyFilter) {
        Flux<EventBatch> batches =
                exposed.table.subscribe(filter, start.snapshot(), start.token(), !keyFilter.dependsOnKey());
        // One concatMap does both steps. With two, a failed key test would cancel the previous batch's unsent chunk.
        return Flux.defer(() -> {
                    Predicate<EventBatch> worthSending = throttleProgress();
                    return batches.concatMap(
                            batch -> keyFilter.dependsOnKey()
                                    ? visiblePart(exposed, batch, keyFilter)
                                            .filter(worthSending)
                                            .flatMap(visible -> chunk(exposed, visible, start))
                                    : chunk(exposed, batch, start),
                            0);
                })
                .onErrorComplete(error -> error instanceof TableUnavailableException gone
                        && gone.reason() == TableUnavailableException.Reason.STOPPED)
                .onErrorResume(error -> Mono.just(EventEncoder.failure(error)));
    }

    private static Mono<EventBatch> visiblePart(ExposedTable exposed, EventBatch batch, KeyFilter keyFilter) {
        return exposed.visibleChanges(Flux.fromIterable(batch.changes()), keyFilter)
                .collectList()
                .map(rows -> new EventBatch(batch.resetReason(), rows, batch.ready(), batch.resumeToken()));
    }

    private static Mono<byte[]> chunk(ExposedTable exposed, EventBatch batch, StartOptions start) {
        Mono<byte[]> chunk = Mono.fromSupplier(() -> batch.encodedAs(
                exposed.eventEncoder,
                () -> EventEncoder.chunk(batch, exposed.eventEncoder, start.resetEventId(batch.resetReason()))));
        // This runs for every chunk of every client, and offEventLoop would lose concatMap's fast path for a supplier.
        // supplier.
        return Schedulers.isInNonBlockingThread() ? chunk.subscribeOn(Schedulers.boundedElastic()) : chunk;
    }

    /**
     * Passes at most one empty batch every 4 seconds. Otherwise each change that the client may not see would reach it
     * as a progress event.
     */
    private static Predicate<EventBatch> throttleProgress() {
        long[] lastSent = {System.nanoTime()};
        return batch -> {
            boolean empty = batch.resetReason() == null
                    && !batch.ready()
                    && batch.changes().isEmpty();
            if (empty && System.nanoTime() - lastSent[0] <= 4_000_000_000L) {
                return false;
            }
            lastSent[0] = System.nanoTime();
            return true;
        };
    }
}
