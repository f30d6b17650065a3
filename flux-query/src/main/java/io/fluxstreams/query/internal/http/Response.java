package io.fluxstreams.query.internal.http;

import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

/** An HTTP response. If {@code chunks} is not null the body is streamed, and {@code body} is empty. */
public record Response(
        int status,
        Map<String, String> headers,
        byte[] body,
        @Nullable Flux<byte[]> chunks) {
    private static final byte[] EMPTY = {};

    public static Response of(int status, String contentType, byte[] body) {
        return new Response(status, headers(contentType), body, null);
    }

    public static Response empty(int status) {
        return new Response(status, Map.of(), EMPTY, null);
    }

    public static Response json(int status, byte[] body) {
        return of(status, "application/json", body);
    }

    /** A large document. Its parts fail if it cannot be completed. */
    public static Response json(Flux<byte[]> parts) {
        return new Response(200, headers("application/json"), EMPTY, parts);
    }

    public static Response events(Flux<byte[]> events) {
        return new Response(200, headers("text/event-stream"), EMPTY, events).with("X-Accel-Buffering", "no");
    }

    public Response with(String header, String value) {
        Map<String, String> more = new LinkedHashMap<>(headers);
        more.put(header, value);
        return new Response(status, Map.copyOf(more), body, chunks);
    }

    /** The answer to HEAD. */
    public Response withoutBody() {
        Response bare = new Response(status, headers, EMPTY, null);
        return chunks != null ? bare : bare.with("Content-Length", Integer.toString(body.length));
    }

    private static Map<String, String> headers(String contentType) {
        return Map.of("Content-Type", contentType, "Cache-Control", "no-cache", "X-Content-Type-Options", "nosniff");
    }
}
