package io.fluxstreams.sql.server.internal.http;

import static java.util.Objects.requireNonNull;

import io.fluxstreams.query.QueryHandler;
import io.fluxstreams.query.QueryRequest;
import io.fluxstreams.query.internal.http.ChunkWriter;
import io.fluxstreams.query.internal.http.Response;
import io.fluxstreams.sql.server.internal.config.Refusal;
import io.fluxstreams.sql.server.internal.config.ServerConfig;
import io.fluxstreams.sql.server.internal.config.ServerLimit;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.handler.codec.http.HttpVersion;
import java.io.ByteArrayOutputStream;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.channel.AbortedException;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.http.server.HttpServerResponse;
import tools.jackson.databind.JsonNode;

/** One request and its response. */
record HttpExchange(HttpServerRequest request, HttpServerResponse response, ChunkWriter chunks, ServerConfig config) {
    String method() {
        return request.method().name();
    }

    @Nullable
    String header(String name) {
        return request.requestHeaders().get(name);
    }

    /** The whole body, as a JSON object. */
    Mono<JsonNode> json() {
        int most = config.limit(ServerLimit.REQUEST_BYTES);
        return request.receive()
                .asByteArray()
                .collect(ByteArrayOutputStream::new, (all, part) -> {
                    if (all.size() + part.length > most) {
                        throw new Refusal(
                                Refusal.TOO_LARGE,
                                "The request is larger than the " + most + " bytes that "
                                        + ServerLimit.REQUEST_BYTES.property() + " allows. Split it up.");
                    }
                    all.writeBytes(part);
                })
                .timeout(
                        patience(),
                        Mono.error(() -> new Refusal(Refusal.TOO_SLOW, "The request's body did not arrive.")))
                .map(body -> WireJson.object(body.toByteArray()));
    }

    Mono<Void> send(int status, Object document) {
        return send(Response.json(status, WireJson.JSON.writeValueAsBytes(document)));
    }

    Mono<Void> send(Response answer) {
        return send(answer.status(), answer.headers(), answer.body());
    }

    Mono<Void> send(int status, Map<String, String> headers, byte[] body) {
        response.status(status);
        headers.forEach(response::header);
        return inTime(
                body.length == 0
                        ? response.send()
                        : response.sendObject(Unpooled.wrappedBuffer(body)).then());
    }

    <T> Mono<Void> stream(Flux<T> items, Framing framing, StreamedAnswer.Encoder<T> encoder) {
        return StreamedAnswer.write(this, items, framing, encoder, patience());
    }

    /** Has a table's handler answer, as if the request had another target. */
    Mono<Void> forward(QueryHandler handler, String target) {
        return handler.handle(as(target)).flatMap(answer -> {
            if (!answer.isStream()) {
                return send(answer.status(), answer.headers(), answer.body());
            }
            response.status(answer.status());
            answer.headers().forEach(response::header);
            Function<byte[], Mono<Void>> writer = writer();
            return sendHeaders().then(answer.stream(chunk -> inTime(writer.apply(chunk))));
        });
    }

    QueryRequest as(String target) {
        return new QueryRequest() {
            @Override
            public String method() {
                return HttpExchange.this.method();
            }

            @Override
            public String target() {
                return target;
            }

            @Override
            public @Nullable String header(String name) {
                return HttpExchange.this.header(name);
            }

            @Override
            public @Nullable InetSocketAddress remoteAddress() {
                return request.connectionRemoteAddress() instanceof InetSocketAddress address ? address : null;
            }

            @Override
            public Flux<byte[]> body() {
                return request.receive().asByteArray();
            }
        };
    }

    Mono<Void> beginStream(String contentType) {
        response.header("Content-Type", contentType)
                .header("Cache-Control", "no-cache")
                .header("X-Content-Type-Options", "nosniff")
                .header("X-Accel-Buffering", "no");
        return sendHeaders();
    }

    Function<byte[], Mono<Void>> writer() {
        return chunks.writingTo(channel());
    }

    /** Ends the response so that the client cannot take it for complete. */
    @SuppressWarnings("FutureReturnValueIgnored")
    void abort() {
        channel().close();
    }

    Channel channel() {
        Channel[] channel = new Channel[1];
        request.withConnection(connection -> channel[0] = connection.channel());
        return requireNonNull(channel[0]);
    }

    private Mono<Void> sendHeaders() {
        // HTTP/1.0, which proxies still speak to their back ends, has no chunks.
        return response.chunkedTransfer(!request.version().equals(HttpVersion.HTTP_1_0))
                .sendHeaders()
                .then();
    }

    private Mono<Void> inTime(Mono<Void> write) {
        return write.timeout(patience(), Mono.fromRunnable(this::abort).then(Mono.error(AbortedException::beforeSend)));
    }

    private Duration patience() {
        return config.duration(ServerLimit.STALL_MILLIS);
    }
}
