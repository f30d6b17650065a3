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
 * Ends the event streams before the graceful shutdown begins, which would wait for them until its timeout. A client that
 * has stopped reading never takes the end of its stream, so a second later its connection is closed.
 */
final class StreamShutdown implements SmartLifecycle {
    private static final Duration GRACE = Duration.ofSeconds(1);

    private final QueryHandler handler;
    private final Set<Connection> streaming = ConcurrentHashMap.newKeySet();
    private final Sinks.Empty<Void> begun = Sinks.empty();
    private volatile boolean running;

    StreamShutdown(QueryHandler handler) {
        this.handler = handler;
    }

    /** Keeps an event stream's connection in mind until its response has been sent. */
    void watch(ServerWebExchange exchange) {
        WebRequest.onNetty(exchange)
                .ifPresent(request -> request.withConnection(connection -> {
                    streaming.add(connection);
                    connection
                            .onTerminate()
                            .onErrorComplete()
                            .subscribe(null, null, () -> streaming.remove(connection));
                }));
    }

    /** Completes when the shutdown begins. */
    Mono<Void> begun() {
        return begun.asMono();
    }

    @Override
    public void start() {
        running = true;
    }

    @Override
    public void stop() {
        running = false;
        handler.endStreams();
        begun.tryEmitEmpty();
        Mono.delay(GRACE).subscribe(tick -> streaming.forEach(StreamShutdown::cut));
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
    private static void cut(Connection connection) {
        connection.channel().close();
    }
}
