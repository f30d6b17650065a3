package io.fluxstreams.query.client;

import static java.util.Objects.requireNonNull;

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
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.SynchronousSink;
import reactor.netty.ByteBufFlux;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.client.HttpClientResponse;
import reactor.util.retry.Retry;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.cfg.JsonNodeFeature;
import tools.jackson.databind.json.JsonMapper;

/** Requests about one table, or about several. They go to one address until it fails, and then to the next. Thread-safe. */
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
    private final String path;
    private final String subject;
    private final AtomicInteger current;

    /**
     * Creates a client of the routes under a path.
     *
     * @param subject what is read, for messages, such as {@code Table 'orders'}
     */
    FailoverClient(List<String> addresses, HttpClient http, String path, String subject) {
        this.addresses = addresses;
        this.http = http;
        this.path = path;
        this.subject = subject;
        this.current = new AtomicInteger(ThreadLocalRandom.current().nextInt(addresses.size()));
    }

    /**
     * Retries with a jittered backoff that doubles with {@code failures}, which the caller resets on progress. Network
     * failures are retried. A refusal, or a row that does not fit its class, is not.
     */
    private static Retry backOff(AtomicInteger failures) {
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

    /**
     * An event stream that reconnects and resumes without end.
     *
     * @param deadline how long the first event may take; null for no limit
     */
    Flux<EventParser.Event> follow(String route, String start, @Nullable Duration deadline) {
        Flux<EventParser.Event> events = Flux.defer(() -> {
            AtomicReference<String> token = new AtomicReference<>(start);
            AtomicInteger failures = new AtomicInteger();
            Flux<EventParser.Event> connection = Flux.defer(() -> {
                EventParser parser = new EventParser();
                return stream(route, requireNonNull(token.get()))
                        .concatMap(bytes -> Flux.fromIterable(parser.feed(bytes)), 0)
                        .handle(this::failOnErrorEvent);
            });
            // A token is saved only when its event is emitted, so an event lost in a failure is requested again.
            return connection
                    .doOnNext(event -> token.updateAndGet(kept -> event.id() != null ? event.id() : kept))
                    // Only "ready" resets the backoff, or a snapshot that always fails would be retried without a
                    // pause.
                    .doOnNext(event -> {
                        if (event.name().equals("ready")) {
                            failures.set(0);
                        }
                    })
                    .retryWhen(backOff(failures));
        });
        return deadline == null
                ? events
                : events.timeout(
                        Mono.delay(deadline), event -> Mono.never(), Mono.error(() -> unavailable(deadline, null)));
    }

    /** A row that cannot be read ends the subscription, as it does one in the application itself. */
    private void failOnErrorEvent(EventParser.Event event, SynchronousSink<EventParser.Event> sink) {
        switch (event.name()) {
            case "unreadable" ->
                sink.error(new QueryException(
                        500,
                        subject + " has a row that the server cannot read: " + event.data()
                                + ". See the server's log."));
            case "failure" -> {
                JsonNode problem = JSON.readTree(event.data());
                sink.error(toException(
                        problem.path("status").asInt(500),
                        subject + " could not be followed: "
                                + problem.path("detail").asString("")));
            }
            default -> sink.next(event);
        }
    }

    /** Opens an event stream once. It fails when it ends, since a subscription never should. */
    private Flux<byte[]> stream(String route, String token) {
        HttpClient client = http.responseTimeout(STREAM_READ_TIMEOUT).headers(headers -> {
            if (!token.isEmpty()) {
                // A token that is not valid in a header is malformed anyway. The server answers "-" with a reset.
                headers.set("Last-Event-ID", token.matches("[\\w.-]{1,8192}") ? token : "-");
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
                    .uri(URI.create(address + path + route))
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
    private static Exception toException(int status, String message) {
        return status == 429 || status == 408 || status > 501
                ? new IOException(message)
                : new QueryException(status, message);
    }

    private TableUnavailableException unavailable(Duration deadline, @Nullable Throwable last) {
        return new TableUnavailableException(
                Reason.NOT_READY,
                subject + " could not be read from " + addresses + " within " + deadline.toMillis() + " ms"
                        + (last == null ? "." : ". The last attempt gave: " + last.getMessage()),
                last);
    }
}
