package io.fluxstreams.query;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.internal.view.QueryAccess;
import io.fluxstreams.internal.view.ResumeToken;
import io.fluxstreams.query.internal.http.Cors;
import io.fluxstreams.query.internal.http.Problem;
import io.fluxstreams.query.internal.http.RequestTarget;
import io.fluxstreams.query.internal.peer.PeerClient;
import io.fluxstreams.query.internal.peer.PeerKeys;
import io.fluxstreams.query.internal.peer.PeerRoute;
import io.fluxstreams.query.internal.table.ChangeRoutes;
import io.fluxstreams.query.internal.table.RowJson;
import io.fluxstreams.view.TableView;
import io.fluxstreams.view.Watch;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * The HTTP contract, for any web server to mount. While it is open, the application's table views answer for the whole
 * table, by asking the handlers of other instances at their {@code application.server} addresses. Those requests are
 * {@code POST <base path>/internal/pages/*}; they are signed, so let them past other authentication. Thread-safe.
 */
public final class QueryHandler implements AutoCloseable {

    private final RowJson json;
    private final Cors cors;
    private final ChangeRoutes changes;
    private final RequestRouter router;
    private final PeerClient peers;
    private final Disposable attachment;
    private final Runnable removeGauge;

    private QueryHandler(FluxStreams app, QueryOptions options) {
        QueryAccess access = QueryAccess.of(app);
        MeterRegistry meters = app.meterRegistry();
        QueryOptions.Values values = options.values;
        PeerKeys keys = new PeerKeys(access, values.peerSecret);
        json = new RowJson(values.mapper);
        cors = new Cors(values.origins);
        changes = new ChangeRoutes(values.maxSubscribers, values.deadline, values.subscriptionMemory);
        router = new RequestRouter(app, values, json, changes, new PeerRoute(access.views(), keys));
        peers = new PeerClient(keys, values.basePath, values.peerTls, values.peerTrust);
        access.views().limit(values.subscriptionMemory, values.catchUpReaders);
        attachment = access.views().attach(peers);
        Gauge gauge = Gauge.builder("flux.query.subscribers", changes, ChangeRoutes::subscribers)
                .tag("application", app.settings().applicationId())
                .description("Open event streams")
                .register(meters);
        removeGauge = () -> meters.remove(gauge);
    }

    /**
     * Creates the handler of an application, which need not have started. It reads files, so call it during start-up.
     *
     * @throws io.fluxstreams.error.FluxStreamsException if the options name a table that the topology does not have
     */
    public static QueryHandler create(FluxStreams app, QueryOptions options) {
        return new QueryHandler(app, options);
    }

    /** Answers a request without blocking. A failure is answered too, as {@code application/problem+json}. */
    public Mono<QueryResponse> handle(QueryRequest request) {
        return Mono.defer(() -> {
                    if (request.target().length() > RequestTarget.MAX_LENGTH) {
                        throw RequestTarget.tooLong();
                    }
                    return cors.isPreflight(request.method(), request::header)
                            ? Mono.just(cors.preflight(request::header))
                            : router.route(request);
                })
                .onErrorResume(error -> Mono.just(Problem.of(error).response()))
                .map(response -> request.method().equals("HEAD") ? response.withoutBody() : response)
                .map(response -> new QueryResponse(cors.apply(request::header, response)));
    }

    /**
     * A subscription as the events of the HTTP contract, for a route of your own, until {@link #endStreams}. The table
     * need not be exposed, and no {@link Authorizer} is asked.
     *
     * @param lastEventId the request's {@code Last-Event-ID} header, which overrides the watch's token
     */
    public <K, V> Flux<ServerEvent> events(TableView<K, V> table, Watch<K> watch, @Nullable String lastEventId) {
        Watch<K> resumed = watch.resumeFrom(lastEventId == null || lastEventId.isEmpty() ? watch.token() : lastEventId);
        // A client that is cut off during a snapshot must get a new one. An empty id does that only if the watch itself
        // starts with a snapshot.
        String resetEventId = watch.snapshot() && watch.token().isEmpty() ? "" : ResumeToken.SNAPSHOT_TOKEN;
        return changes.untilEnded(table.subscribe(resumed)
                .map(event -> ServerEvent.of(event, json, resetEventId))
                .onErrorResume(error -> Mono.just(ServerEvent.failure(error))));
    }

    /**
     * Ends every event stream, now and from now on; their clients resume elsewhere. Call it before a graceful shutdown,
     * which would otherwise wait for them. Queries are still answered.
     */
    public void endStreams() {
        changes.end();
    }

    /** Ends the event streams and stops asking other instances. It does not block. */
    @Override
    public void close() {
        endStreams();
        attachment.dispose();
        peers.close();
        removeGauge.run();
    }
}
