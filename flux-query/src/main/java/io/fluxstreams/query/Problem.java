package io.fluxstreams.query;

import io.netty.handler.codec.http.HttpResponseStatus;
import java.util.LinkedHashMap;
import java.util.Map;

/** A request that is refused, and the RFC 9457 document that says why. */
final class Problem extends RuntimeException {
    private static final long serialVersionUID = 1L;
    private static final int MAX_QUOTED = 100;

    private final int status;
    private final transient Map<String, String> headers = new LinkedHashMap<>();
    private boolean stale;

    Problem(int status, String detail) {
        super(detail, null, false, false);
        this.status = status;
        if (status == 503 || status == 429) {
            headers.put("Retry-After", "1");
        }
    }

    static Problem badRequest(String detail) {
        return new Problem(400, detail);
    }

    /** A caller's text, cut to a length that suits a message. */
    static String quote(String text) {
        return text.codePointCount(0, text.length()) <= MAX_QUOTED
                ? "'" + text + "'"
                : "'" + text.substring(0, text.offsetByCodePoints(0, MAX_QUOTED)) + "...'";
    }

    Problem with(String header, String value) {
        headers.put(header, value);
        return this;
    }

    Problem stale(boolean fromStandby) {
        stale = fromStandby;
        return this;
    }

    QueryResponse response() {
        Map<String, Object> document = new LinkedHashMap<>();
        document.put("type", "about:blank");
        document.put("title", HttpResponseStatus.valueOf(status).reasonPhrase());
        document.put("status", status);
        document.put("detail", getMessage());
        if (stale) {
            document.put("stale", true);
        }
        QueryResponse response = QueryResponse.of(status, "application/problem+json", Json.own(document));
        for (Map.Entry<String, String> header : headers.entrySet()) {
            response = response.with(header.getKey(), header.getValue());
        }
        return response;
    }
}
