package io.fluxstreams.query.client;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.view.Reads;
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
import tools.jackson.core.JacksonException;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.cfg.JsonNodeFeature;
import tools.jackson.databind.json.JsonMapper;

/** Requests about one table. They go to one address until it fails, and then to the next. Thread-safe. */
final class Calls {
    /** Keeps every digit of a number until the user's mapper has said what it is. */
    static final ObjectMapper JSON = JsonMapper.builder()
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
            .build();

    private static final long FIRST_PAUSE_MS = 50;
    private static final long LONGEST_PAUSE_MS = 3_000;
    private static final Duration QUERY_SILENCE = Duration.ofSeconds(8);

    /** Two missed heartbeats, and some. */
    private static final Duration STREAM_SILENCE = Duration.ofSeconds(40);

    private final List<String> addresses;
    private final HttpClient http;
    private final String table;
    private final AtomicInteger current;

    Calls(List<String> addresses, HttpClient http, String table) {
        this.addresses = addresses;
        this.http = http;
        this.table = table;
        this.current = new AtomicInteger(ThreadLocalRandom.current().nextInt(addresses.size()));
    }

    /**
     * Tries again after a pause that doubles with the count of failures, which the caller resets on real progress. A
     * refusal, or a row that does not fit its class, is final. Whatever the network does is not.
     */
    static Retry again(AtomicInteger failures) {
        return Retry.from(signals -> signals.concatMap(signal -> {
            if (signal.failure() instanceof FluxStreamsException refusal) {
                return Mono.error(refusal);
            }
            long pause = Math.min(LONGEST_PAUSE_MS, FIRST_PAUSE_MS << Math.min(failures.getAndIncrement(), 16));
            return Mono.delay(Duration.ofMillis(ThreadLocalRandom.current().nextLong(pause / 2, pause)));
        }));
    }

    Mono<JsonNode> get(String route, Duration deadline) {
        Mono<JsonNode> read = call(
                        http.responseTimeout(QUERY_SILENCE),
                        route,
                        "application/json",
                        body -> body.aggregate()
                                .asByteArray()
                                .map(JSON::readTree)
                                .flux())
                .single();
        return Mono.defer(() ->
                Reads.retryUntil(deadline, read, again(new AtomicInteger()), last -> unavailable(deadline, last)));
    }

    /** Opens an event stream once. It fails when it ends, since a subscription never should. */
    Flux<byte[]> stream(String route, String token) {
        HttpClient client = http.responseTimeout(STREAM_SILENCE).headers(headers -> {
            if (!token.isEmpty()) {
                // What a header cannot carry is no token, and the server answers a malformed one with a reset.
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
                                    .flatMapMany(text -> Flux.error(refusal(address, response, text))))
                    .doOnError(error -> current.compareAndSet(index, (index + 1) % addresses.size()));
        });
    }

    private static Exception refusal(String address, HttpClientResponse response, String body) {
        int status = response.status().code();
        String detail = "Check that this is the address of a query server.";
        try {
            detail = JSON.readTree(body).path("detail").stringValue(detail);
        } catch (JacksonException notAProblemDocument) {
            // Something else answered, such as a proxy.
        }
        return refusal(status, address + " answered " + status + ": " + detail);
    }

    /** Final, unless the status says that another attempt could succeed. */
    static Exception refusal(int status, String message) {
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
