package io.fluxstreams.query;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.view.Page;
import io.fluxstreams.internal.view.TableViews;
import java.io.ByteArrayOutputStream;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Answers other instances from local replicas. It never asks a third, so requests cannot loop. */
final class PeerRoute {
    static final String PATH = "/internal/pages/";

    private static final int MAX_BODY_BYTES = 4 << 20;
    private static final Duration BODY_TIMEOUT = Duration.ofSeconds(10);

    private final TableViews views;
    private final PeerKeys keys;

    PeerRoute(TableViews views, PeerKeys keys) {
        this.views = views;
        this.keys = keys;
    }

    Mono<QueryResponse> answer(String table, QueryRequest request) {
        String signature = request.header(PeerKeys.HEADER);
        if (signature == null) {
            throw stranger();
        } else if (!keys.configured() && !isLoopback(request.remoteAddress())) {
            throw new Problem(
                    403,
                    "Instances that do not talk over loopback need a secret. Give each the same one with"
                            + " QueryOptions.withPeerSecret.");
        }
        return keys.of(table)
                .onErrorMap(error -> new Problem(503, "This instance cannot reach its brokers yet."))
                .filter(key -> key.sealed(signature))
                .flatMap(key -> body(request)
                        .filter(body -> key.signedRequest(signature, body))
                        .flatMap(body -> views.readLocal(decode(table, body)))
                        .map(PeerWire::encode)
                        .map(page -> QueryResponse.of(200, "application/octet-stream", page)
                                .with(PeerKeys.HEADER, key.signAnswer(signature, page))))
                .switchIfEmpty(Mono.error(PeerRoute::stranger));
    }

    private static Page.Request decode(String table, byte[] body) {
        try {
            return PeerWire.request(table, body);
        } catch (FluxStreamsException e) {
            throw Problem.badRequest(String.valueOf(e.getMessage()));
        }
    }

    private static Mono<byte[]> body(QueryRequest request) {
        return request.body()
                .collect(ByteArrayOutputStream::new, (all, part) -> {
                    if (all.size() + part.length > MAX_BODY_BYTES) {
                        throw new Problem(413, "A request between instances may have 4 MiB. Name fewer keys.");
                    }
                    all.writeBytes(part);
                })
                .map(ByteArrayOutputStream::toByteArray)
                .timeout(BODY_TIMEOUT, Mono.error(() -> new Problem(408, "The request's body did not arrive.")));
    }

    private static boolean isLoopback(@Nullable InetSocketAddress address) {
        return address != null
                && !address.isUnresolved()
                && address.getAddress().isLoopbackAddress();
    }

    private static Problem stranger() {
        return new Problem(
                403,
                "The request is not signed by an instance of this application. Instances need the same peer secret,"
                        + " the same tables, and clocks within 5 minutes of each other.");
    }
}
