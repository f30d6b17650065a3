package io.fluxstreams.spring;

import io.fluxstreams.query.QueryHandler;
import io.fluxstreams.query.ServerEvent;
import io.fluxstreams.view.Selection;
import io.fluxstreams.view.TableView;
import io.fluxstreams.view.Watch;
import org.springframework.http.HttpHeaders;
import org.springframework.http.codec.ServerSentEvent;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;

/**
 * The bean with which a controller streams a table, in the events of the HTTP contract.
 *
 * <pre>{@code
 * Flux<ServerSentEvent<String>> live(ServerWebExchange exchange) {
 *     return events.of(counts, exchange);
 * }
 * }</pre>
 *
 * <p>The table need not be exposed, and no {@link io.fluxstreams.query.Authorizer} is asked: the controller decides who
 * sees what. Streams end when the service begins to stop, and their clients resume on any instance.
 */
public final class EventStreams {
    private final QueryHandler handler;
    private final StreamShutdown shutdown;

    EventStreams(QueryHandler handler, StreamShutdown shutdown) {
        this.handler = handler;
        this.shutdown = shutdown;
    }

    /** The whole table and then its changes; or, for a request with a {@code Last-Event-ID}, the changes since. */
    public <K, V> Flux<ServerSentEvent<String>> of(TableView<K, V> table, ServerWebExchange exchange) {
        return of(table, Watch.of(Selection.all()), exchange);
    }

    /** As {@link #of(TableView, ServerWebExchange)}, for some rows. {@code Last-Event-ID} overrides the watch's token. */
    public <K, V> Flux<ServerSentEvent<String>> of(TableView<K, V> table, Watch<K> watch, ServerWebExchange exchange) {
        String last = exchange.getRequest().getHeaders().getFirst("Last-Event-ID");
        return untilShutdown(handler.events(table, watch, last).map(EventStreams::sse), exchange);
    }

    /** Makes any other response stream end when the service begins to stop, and tells proxies not to hold it back. */
    public <T> Flux<T> untilShutdown(Flux<T> stream, ServerWebExchange exchange) {
        HttpHeaders headers = exchange.getResponse().getHeaders();
        headers.setCacheControl("no-cache");
        headers.set("X-Accel-Buffering", "no");
        shutdown.track(exchange);
        return stream.takeUntilOther(shutdown.onShutdown());
    }

    private static ServerSentEvent<String> sse(ServerEvent event) {
        ServerSentEvent.Builder<String> sse =
                ServerSentEvent.builder(event.data()).event(event.name());
        String id = event.id();
        return (id == null ? sse : sse.id(id)).build();
    }
}
