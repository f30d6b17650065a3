package io.fluxstreams.query.client;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.view.Reads;
import io.fluxstreams.query.internal.http.Problem;
import io.fluxstreams.view.TableUnavailableException;
import io.fluxstreams.view.TableUnavailableException.Reason;
import java.io.IOException;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.netty.ByteBufFlux;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.client.HttpClientResponse;
import reactor.util.retry.Retry;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.cfg.JsonNodeFeature;
import tools.jackson.databind.json.JsonMapper;

/** Requests about one table. They go to one address until it fails, and then to the next. Thread-safe. */
final class FailoverClient {
    /** Keeps every digit of a number until the user's mapper converts it. */
    static final ObjectMapper JSON = JsonMapper.builder()
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
            .build();

    private static final long MIN_BACKOFF_MS = 50;
    private static final long MAX_BACKOFF_MS = 3_000;
    private static final Duration QUERY_READ_TIMEOUT = Duration.ofSeconds(8);

    /** A little over two missed heartbeats. */
    private static final Duration STREAM_READ_TIMEOUT = Duration.ofSeconds(40);

    private final List<String> addresses;
    private final HttpClient http;
    private final String table;
    private final AtomicInteger current;

    FailoverClient(List<String> addresses, HttpClient http, String table) {
        this.addresses = addresses;
        this.http = http;
        this.table = table;
        this.current = new AtomicInteger(ThreadLocalRandom.current().nextInt(addresses.size()));
    }

    /**
     * Retries with a jittered backoff that doubles with {@code failures}, which the caller resets on progress. Network
     * failures are retried. A refusal, or a row that does not fit its class, is not.
     */
    static Retry backOff(AtomicInteger failures) {
        return Retry.from(signals -> signals.concatMap(signal -> {
            if (signal.failure() instanceof FluxStreamsException refusal) {
                return Mono.error(refusal);
            }
            long pause = Math.min(MAX_BACKOFF_MS, MIN_BACKOFF_MS << Math.min(failures.getAndIncrement(), 16));
            return Mono.delay(Duration.ofMillis(ThreadLocalRandom.current().nextLong(pause / 2, pause)));
        }));
    }

    Mono<JsonNode> get(String route, Duration deadline) {
        Mono<JsonNode> read = call(
                        http.responseTimeout(QUERY_READ_TIMEOUT),
                        route,
                        "application/json",
                        body -> body.aggregate()
                                .asByteArray()
                                .map(JSON::readTree)
                                .flux())
                .single();
        return Mono.defer(() ->
                Reads.retryUntil(deadline, read, backOff(new AtomicInteger()), last -> unavailable(deadline, last)));
    }

    /** Fails unless the first event comes within the deadline. */
    <T> Flux<T> firstWithin(Duration deadline, Flux<T> events) {
        return events.timeout(
                Mono.delay(deadline), event -> Mono.never(), Mono.error(() -> unavailable(deadline, null)));
    }

    /** Opens an event stream once. It fails when it ends, since a subscription never should. */
    Flux<byte[]> stream(String route, String token) {
        HttpClient client = http.responseTimeout(STREAM_READ_TIMEOUT).headers(headers -> {
            if (!token.isEmpty()) {
                // A token that is not valid in a header is malformed anyway. The server answers "-" with a reset.
                headers.set("Last-Event-ID", token.matches("[\\w-]{1,8192}") ? token : "-");
            }
        });
        return call(
                client,
                route,
                "text/event-stream",
                body -> body.asByteArray()
                        .concatWith(Mono.error(() -> new IOException("The server ended the stream"))));
    }

    private <T> Flux<T> call(HttpClient client, String route, String type, Function<ByteBufFlux, Flux<T>> read) {
        return Flux.defer(() -> {
            int index = current.get();
            String address = addresses.get(index);
            return client.get()
                    .uri(URI.create(address + "/tables/" + RowFormat.escape(table) + "/" + route))
                    .response((response, body) -> response.status().code() == 200
                                    && response.responseHeaders()
                                            .get("Content-Type", "")
                                            .startsWith(type)
                            ? read.apply(body)
                            : body.aggregate()
                                    .asString()
                                    .defaultIfEmpty("")
                                    .flatMapMany(text -> Flux.error(toException(address, response, text))))
                    .doOnError(error -> current.compareAndSet(index, (index + 1) % addresses.size()));
        });
    }

    private static Exception toException(String address, HttpClientResponse response, String body) {
        int status = response.status().code();
        String detail = Problem.detailOf(body, "Check that this is the address of a query server.");
        return toException(status, address + " answered " + status + ": " + detail);
    }

    /** A retriable {@link IOException} if another attempt could succeed, and otherwise a {@link QueryException}. */
    static Exception toException(int status, String message) {
        return status == 429 || status == 408 || status > 501
                ? new IOException(message)
                : new QueryException(status, message);
    }

    private TableUnavailableException unavailable(Duration deadline, @Nullable Throwable last) {
        return new TableUnavailableException(
                Reason.NOT_READY,
                "Table '" + table + "' could not be read from " + addresses + " within " + deadline.toMillis() + " ms"
                        + (last == null ? "." : ". The last attempt gave: " + last.getMessage()),
                last);
    }
}
