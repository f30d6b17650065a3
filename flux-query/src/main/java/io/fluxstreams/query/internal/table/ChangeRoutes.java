package io.fluxstreams.query.internal.table;

import io.fluxstreams.internal.view.ResumeToken;
import io.fluxstreams.internal.view.SerializedTable;
import io.fluxstreams.query.internal.http.Problem;
import io.fluxstreams.query.internal.http.RequestTarget;
import io.fluxstreams.query.internal.http.Response;
import io.fluxstreams.view.TableUnavailableException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Schedulers;

/** Serves the changes of one table or several as server-sent events. */
public final class ChangeRoutes {
    private static final int MAX_TABLES = 32;

    /** A table that a request names, and what it may see of it. */
    public record Granted(ExposedTable table, Visibility visibility) {}

    private final int maxSubscribers;
    private final Duration deadline;
    private final MaskedChanges.Budget shownKeys;
    private final AtomicInteger subscribers = new AtomicInteger();
    private final Sinks.Empty<Void> ended = Sinks.empty();

    public ChangeRoutes(int maxSubscribers, Duration deadline, long keyMemory) {
        this.shownKeys = new MaskedChanges.Budget(keyMemory, new AtomicLong());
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
        static StartOptions of(RequestTarget target, @Nullable String lastEventId) {
            return new StartOptions(
                    target.flag("snapshot", true),
                    target.text("resume"),
                    lastEventId == null || lastEventId.isEmpty() ? null : lastEventId);
        }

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
            ExposedTable exposed, @Nullable String lastEventId, RequestTarget target, Visibility visibility) {
        requireRoomFor(1);
        StartOptions start = StartOptions.of(target, lastEventId);
        return select(exposed, target, visibility)
                .map(table -> respond(
                        1,
                        table.encoded(
                                start.token(),
                                true,
                                batch -> batch.encodedAs(
                                        table.encoder(),
                                        () -> EventEncoder.chunk(
                                                batch,
                                                table.encoder(),
                                                visibility.dependsOnValues()
                                                        ? ResumeToken.SNAPSHOT_TOKEN
                                                        : start.resetEventId(batch.resetReason()))))));
    }

    /** Follows every table that the request names, or refuses it as a whole. Each table counts as a subscriber. */
    public Mono<Response> subscribeToAll(
            Function<String, Mono<Granted>> authorize, @Nullable String lastEventId, RequestTarget target) {
        List<String> names = target.all("table");
        if (names.isEmpty() || names.size() > MAX_TABLES || Set.copyOf(names).size() < names.size()) {
            throw Problem.badRequest(
                    "Name from 1 to " + MAX_TABLES + " tables, each once, as in changes?table=orders&table=totals.");
        }
        String token = StartOptions.of(target, lastEventId).token();
        return Flux.fromIterable(names)
                .concatMap(authorize)
                .collectList()
                .doOnNext(granted -> requireRoomFor(granted.size()))
                .flatMapIterable(granted -> granted)
                .flatMapSequential(granted -> select(
                        granted.table(), target.scopedTo(granted.table().table.name()), granted.visibility()))
                .collectList()
                .map(tables -> respond(tables.size(), MergedChanges.chunks(tables, token)));
    }

    public int subscribers() {
        return subscribers.get();
    }

    /** Each stream ends in a task of its own, since ending one whose connection is just closing can throw. */
    public <T> Flux<T> untilEnded(Flux<T> events) {
        return events.takeUntilOther(ended.asMono().publishOn(Schedulers.parallel()));
    }

    public void end() {
        ended.tryEmitEmpty();
    }

    private void requireRoomFor(int tables) {
        if (subscribers.get() > maxSubscribers - tables) {
            throw new Problem(
                    429,
                    "This instance has its limit of " + maxSubscribers + " subscribers. Try again, or try another.");
        }
    }

    /** Emits what a request follows of a table, once its receipts have taken effect there. */
    private Mono<TableChanges> select(ExposedTable exposed, RequestTarget target, Visibility visibility) {
        boolean snapshot = target.flag("snapshot", true);
        SerializedTable.ReadOptions options =
                new SerializedTable.ReadOptions(false, deadline, target.receipts("after"));
        return exposed.select(target.all("key"), target, visibility)
                .delayUntil(filter -> exposed.table.awaitChanges(filter, options))
                .map(filter -> new TableChanges(exposed, filter, snapshot, visibility, shownKeys));
    }

    /** Concurrent requests can all pass the first check of the limit. The extra ones end here, and get 429 on retry. */
    private Response respond(int tables, Flux<byte[]> chunks) {
        Flux<byte[]> events = untilEnded(chunks.onErrorComplete(error -> error instanceof TableUnavailableException gone
                        && gone.reason() == TableUnavailableException.Reason.STOPPED)
                .onErrorResume(error -> Mono.just(EventEncoder.failure(error))));
        return Response.events(Flux.using(
                () -> subscribers.addAndGet(tables),
                count -> count <= maxSubscribers ? events : Flux.empty(),
                count -> subscribers.addAndGet(-tables)));
    }
}
