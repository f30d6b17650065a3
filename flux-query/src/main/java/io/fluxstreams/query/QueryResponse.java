package io.fluxstreams.query;

import io.fluxstreams.query.internal.http.Response;
import java.util.Map;
import java.util.function.Function;
import org.reactivestreams.Publisher;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** What a {@link QueryHandler} answers: a status, headers, and a body that is either whole or streamed. Immutable. */
public final class QueryResponse {
    private final Response response;

    QueryResponse(Response response) {
        this.response = response;
    }

    /** Returns the status code. */
    public int status() {
        return response.status();
    }

    /** Returns the headers. */
    public Map<String, String> headers() {
        return response.headers();
    }

    /** Returns whether to call {@link #stream} rather than to send {@link #body}. */
    public boolean isStream() {
        return response.chunks() != null;
    }

    /** Returns the body, which is empty if it is streamed, and must not be changed. */
    public byte[] body() {
        return response.body();
    }

    /**
     * Sends an event stream or a large page of rows, a chunk at a time, and completes at its end. Cancel it when the
     * client goes. If it fails, abort the response, so that the client does not take a part for the whole.
     *
     * @param write writes and flushes a chunk, and completes once the socket has taken it. The next chunk is not made
     *     before that, which is what bounds the memory of a client that stops reading.
     */
    public Mono<Void> stream(Function<byte[], ? extends Publisher<Void>> write) {
        Flux<byte[]> chunks = response.chunks();
        return chunks == null ? Mono.empty() : chunks.concatMap(write, 0).then();
    }
}
