package io.fluxstreams.spring;

import io.fluxstreams.query.QueryHandler;
import io.fluxstreams.query.QueryResponse;
import java.nio.ByteBuffer;
import org.springframework.core.Ordered;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferFactory;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpMethod;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebHandler;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Maps requests under the base path to the query handler, unless a controller handles them. */
final class QueryHandlerMapping implements HandlerMapping, Ordered {
    /** After controllers and router functions, and before static resources. */
    private static final int ORDER = 100;

    /** Reactor Netty prefetches 128 buffers, so this limits a client that stops reading to 512 KiB. */
    private static final int SLICE_BYTES = 4096;

    private final QueryHandler handler;
    private final StreamShutdown shutdown;
    private final String contextPath;
    private final String basePath;
    private final boolean servesClients;

    QueryHandlerMapping(
            QueryHandler handler, StreamShutdown shutdown, String contextPath, String basePath, boolean servesClients) {
        this.handler = handler;
        this.shutdown = shutdown;
        this.contextPath = contextPath;
        this.basePath = basePath;
        this.servesClients = servesClients;
    }

    @Override
    public Mono<Object> getHandler(ServerWebExchange exchange) {
        boolean ours = servesClients ? (path(exchange) + "/").startsWith(basePath + "/") : isFromPeer(exchange);
        return ours ? Mono.just((WebHandler) this::answer) : Mono.empty();
    }

    @Override
    public int getOrder() {
        return ORDER;
    }

    /** Whether the request is for the route between instances. The handler checks its signature. */
    boolean isFromPeer(ServerWebExchange exchange) {
        return exchange.getRequest().getMethod().equals(HttpMethod.POST)
                && path(exchange).startsWith(basePath + "/internal/pages/");
    }

    Mono<Void> answer(ServerWebExchange exchange) {
        return handler.handle(new WebFluxQueryRequest(exchange, contextPath)).flatMap(answer -> {
            ServerHttpResponse response = exchange.getResponse();
            response.setRawStatusCode(answer.status());
            answer.headers().forEach((name, value) -> setHeader(response.getHeaders(), name, value));
            if (answer.isStream()) {
                shutdown.track(exchange);
                return response.writeAndFlushWith(chunks(answer, response.bufferFactory()));
            }
            return answer.body().length == 0
                    ? response.setComplete()
                    : response.writeWith(Mono.just(response.bufferFactory().wrap(answer.body())));
        });
    }

    /** Adds to {@code Vary} rather than replacing it, so that values set by the service's filters remain. */
    private static void setHeader(HttpHeaders headers, String name, String value) {
        if (name.equals(HttpHeaders.VARY)) {
            headers.add(name, value);
        } else {
            headers.set(name, value);
        }
    }

    /**
     * The empty first chunk flushes the headers. Each later chunk is built once the server has taken the previous one.
     */
    private static Flux<Flux<DataBuffer>> chunks(QueryResponse answer, DataBufferFactory buffers) {
        return Flux.create(chunks -> {
            chunks.next(Flux.empty());
            Mono<Void> sent = answer.stream(chunk ->
                    Mono.create(taken -> chunks.next(slices(chunk, buffers).doOnComplete(taken::success))));
            chunks.onDispose(sent.contextWrite(chunks.contextView()).subscribe(null, chunks::error, chunks::complete));
        });
    }

    private static Flux<DataBuffer> slices(byte[] chunk, DataBufferFactory buffers) {
        return Flux.range(0, (chunk.length + SLICE_BYTES - 1) / SLICE_BYTES).map(slice -> {
            int start = slice * SLICE_BYTES;
            int length = Math.min(SLICE_BYTES, chunk.length - start);
            return buffers.wrap(ByteBuffer.wrap(chunk, start, length).slice());
        });
    }

    private static String path(ServerWebExchange exchange) {
        return exchange.getRequest().getPath().pathWithinApplication().value();
    }
}
