package io.fluxstreams.query;

import io.fluxstreams.query.internal.http.ChunkWriter;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.handler.codec.http.HttpVersion;
import java.net.InetSocketAddress;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.http.server.HttpServerResponse;

/** One request and its response on reactor-netty. */
record NettyExchange(HttpServerRequest request, HttpServerResponse response) implements QueryRequest {
    Mono<Void> answerWith(QueryHandler handler, ChunkWriter chunks) {
        return handler.handle(this).flatMap(answer -> {
            response.status(answer.status());
            answer.headers().forEach(response::header);
            if (answer.isStream()) {
                // HTTP/1.0, which proxies still speak to their back ends, has no chunks.
                response.chunkedTransfer(!request.version().equals(HttpVersion.HTTP_1_0));
                return response.sendHeaders().then().then(Mono.defer(() -> answer.stream(chunks.writingTo(channel()))));
            }
            return answer.body().length == 0
                    ? response.send()
                    : response.sendObject(Unpooled.wrappedBuffer(answer.body())).then();
        });
    }

    private Channel channel() {
        Channel[] channel = new Channel[1];
        response.withConnection(connection -> channel[0] = connection.channel());
        return channel[0];
    }

    @Override
    public String method() {
        return request.method().name();
    }

    @Override
    public String target() {
        return request.uri();
    }

    @Override
    public @Nullable String header(String name) {
        return request.requestHeaders().get(name);
    }

    @Override
    public @Nullable InetSocketAddress remoteAddress() {
        return request.connectionRemoteAddress() instanceof InetSocketAddress address ? address : null;
    }

    @Override
    public Flux<byte[]> body() {
        return request.receive().asByteArray();
    }
}
