package io.fluxstreams.spring;

import io.fluxstreams.query.QueryHandler;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.context.SmartLifecycle;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.netty.Connection;

/**
 * Ends the event streams before the graceful shutdown, which would otherwise wait for them until its timeout. A client
 * that has stopped reading never sees its stream end, so its connection is closed a second later.
 */
final class StreamShutdown implements SmartLifecycle {
    private static final Duration GRACE = Duration.ofSeconds(1);

    private final QueryHandler handler;
    private final Set<Connection> streaming = ConcurrentHashMap.newKeySet();
    private final Sinks.Empty<Void> onShutdown = Sinks.empty();
    private volatile boolean running;

    StreamShutdown(QueryHandler handler) {
        this.handler = handler;
    }

    /** Tracks an event stream's connection until its response has been sent. */
    void track(ServerWebExchange exchange) {
        WebFluxQueryRequest.nativeRequest(exchange)
                .ifPresent(request -> request.withConnection(connection -> {
                    streaming.add(connection);
                    connection
                            .onTerminate()
                            .onErrorComplete()
                            .subscribe(null, null, () -> streaming.remove(connection));
                }));
    }

    /** Completes when the shutdown begins. */
    Mono<Void> onShutdown() {
        return onShutdown.asMono();
    }

    @Override
    public void start() {
        running = true;
    }

    @Override
    public void stop() {
        running = false;
        handler.endStreams();
        onShutdown.tryEmitEmpty();
        Mono.delay(GRACE).subscribe(tick -> streaming.forEach(StreamShutdown::forceClose));
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    @Override
    public boolean isPauseable() {
        return false;
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private static void forceClose(Connection connection) {
        connection.channel().close();
    }
}
