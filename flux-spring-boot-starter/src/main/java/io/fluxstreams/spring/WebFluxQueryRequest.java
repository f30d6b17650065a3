package io.fluxstreams.spring;

import io.fluxstreams.query.QueryRequest;
import java.net.InetSocketAddress;
import java.security.Principal;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.core.io.buffer.DataBuffer;
import org.springframework.core.io.buffer.DataBufferUtils;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequestDecorator;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.http.server.HttpServerRequest;

/**
 * A WebFlux request as the query handler sees it.
 *
 * @param contextPath the configured context path. The request's own is not used, since a proxy's header can set it
 */
record WebFluxQueryRequest(ServerWebExchange exchange, String contextPath) implements QueryRequest {
    /** The request underneath, unless the server is not Reactor Netty or the request is a test's mock. */
    static Optional<HttpServerRequest> nativeRequest(ServerWebExchange exchange) {
        try {
            Object request = ServerHttpRequestDecorator.getNativeRequest(exchange.getRequest());
            return request instanceof HttpServerRequest netty ? Optional.of(netty) : Optional.empty();
        } catch (IllegalArgumentException | IllegalStateException none) {
            return Optional.empty();
        }
    }

    @Override
    public String method() {
        return exchange.getRequest().getMethod().name();
    }

    @Override
    public String target() {
        ServerHttpRequest request = exchange.getRequest();
        String query = request.getURI().getRawQuery();
        return contextPath + request.getPath().pathWithinApplication().value() + (query == null ? "" : "?" + query);
    }

    @Override
    public @Nullable String header(String name) {
        return exchange.getRequest().getHeaders().getFirst(name);
    }

    /** Asks the connection, because Spring's remote address can come from a {@code Forwarded} header. */
    @Override
    public @Nullable InetSocketAddress remoteAddress() {
        return nativeRequest(exchange)
                .map(request -> request.connectionRemoteAddress() instanceof InetSocketAddress peer ? peer : null)
                .orElse(null);
    }

    @Override
    public Flux<byte[]> body() {
        return exchange.getRequest().getBody().map(WebFluxQueryRequest::drain);
    }

    @Override
    public Mono<Principal> principal() {
        return exchange.getPrincipal();
    }

    private static byte[] drain(DataBuffer buffer) {
        byte[] bytes = new byte[buffer.readableByteCount()];
        buffer.read(bytes);
        DataBufferUtils.release(buffer);
        return bytes;
    }
}
