package io.fluxstreams.query.internal.http;

import io.fluxstreams.internal.view.ReceiptException;
import io.fluxstreams.view.TableUnavailableException;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.io.InterruptedIOException;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.RetriableException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.JacksonException;

/** A refused request, which is answered with an RFC 9457 problem document. */
public final class Problem extends RuntimeException {
    private static final Logger LOG = LoggerFactory.getLogger(Problem.class);
    private static final long serialVersionUID = 1L;
    private static final int MAX_QUOTED = 100;
    private static final int MAX_CAUSES = 32;

    /** Transient failures that are not caused by the request or the row, such as an unreachable schema registry. */
    private static final List<Class<? extends Exception>> RETRIABLE = List.of(
            RetriableException.class,
            SocketException.class,
            UnknownHostException.class,
            InterruptedIOException.class,
            TimeoutException.class,
            InterruptedException.class);

    private final int status;
    private final transient Map<String, String> headers = new LinkedHashMap<>();
    private boolean stale;

    public Problem(int status, String detail) {
        super(detail, null, false, false);
        this.status = status;
        if (status == 503 || status == 429) {
            headers.put("Retry-After", "1");
        }
    }

    /** Converts any failure to the problem that the client is shown. */
    public static Problem of(Throwable error) {
        if (error instanceof Problem problem) {
            return problem;
        } else if (error instanceof ReceiptException) {
            return badRequest(String.valueOf(error.getMessage()));
        } else if (error instanceof TableUnavailableException) {
            return new Problem(503, String.valueOf(error.getMessage()));
        }
        // The message can hold a row's data or the authorizer's, so it goes to the log alone.
        LOG.error("A query failed", error);
        return new Problem(
                isRetriable(error) ? 503 : 500,
                "The query failed with " + error.getClass().getSimpleName() + ". See the server's log.");
    }

    /** Whether the same request could succeed a little later. */
    public static boolean isRetriable(Throwable failure) {
        return Stream.<Throwable>iterate(failure, Objects::nonNull, Throwable::getCause)
                .limit(MAX_CAUSES)
                .anyMatch(cause -> RETRIABLE.stream().anyMatch(kind -> kind.isInstance(cause)));
    }

    /** The detail of a problem document, or {@code otherwise} if something else answered, such as a proxy. */
    public static String detailOf(String document, String otherwise) {
        try {
            return Json.PLAIN.readTree(document).path("detail").stringValue(otherwise);
        } catch (JacksonException notJson) {
            return otherwise;
        }
    }

    public static Problem badRequest(String detail) {
        return new Problem(400, detail);
    }

    /** A caller's text, cut to a length that suits a message. */
    public static String quote(String text) {
        return text.codePointCount(0, text.length()) <= MAX_QUOTED
                ? "'" + text + "'"
                : "'" + text.substring(0, text.offsetByCodePoints(0, MAX_QUOTED)) + "...'";
    }

    public Problem with(String header, String value) {
        headers.put(header, value);
        return this;
    }

    public Problem stale(boolean fromStandby) {
        stale = fromStandby;
        return this;
    }

    public Response response() {
        Map<String, Object> document = new LinkedHashMap<>();
        document.put("type", "about:blank");
        document.put("title", HttpResponseStatus.valueOf(status).reasonPhrase());
        document.put("status", status);
        document.put("detail", getMessage());
        if (stale) {
            document.put("stale", true);
        }
        Response response = Response.of(status, "application/problem+json", Json.write(document));
        for (Map.Entry<String, String> header : headers.entrySet()) {
            response = response.with(header.getKey(), header.getValue());
        }
        return response;
    }
}
