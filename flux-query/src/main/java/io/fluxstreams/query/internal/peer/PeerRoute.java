package io.fluxstreams.query.internal.peer;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.view.Page;
import io.fluxstreams.internal.view.TableViews;
import io.fluxstreams.query.internal.http.Problem;
import io.fluxstreams.query.internal.http.Response;
import java.io.ByteArrayOutputStream;
import java.net.InetSocketAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** Answers other instances from local replicas. It never forwards a request, so requests cannot loop. */
public final class PeerRoute {
    public static final String PATH = "/internal/pages/";

    private static final int MAX_BODY_BYTES = 4 << 20;
    private static final Duration BODY_TIMEOUT = Duration.ofSeconds(10);

    private final TableViews views;
    private final PeerKeys keys;

    public PeerRoute(TableViews views, PeerKeys keys) {
        this.views = views;
        this.keys = keys;
    }

    public Mono<Response> answer(
            String table, @Nullable String signature, @Nullable InetSocketAddress remoteAddress, Flux<byte[]> content) {
        if (signature == null) {
            throw notSigned();
        } else if (!keys.configured() && !isLoopback(remoteAddress)) {
            throw new Problem(
                    403,
                    "Instances that do not talk over loopback need a secret. Give each the same one with"
                            + " QueryOptions.withPeerSecret.");
        }
        return keys.of(table)
                .onErrorMap(error -> new Problem(503, "This instance cannot reach its brokers yet."))
                .filter(key -> key.verifySeal(signature))
                .flatMap(key -> readBody(content)
                        .filter(body -> key.verifyRequest(signature, body))
                        .flatMap(body -> views.readLocal(decode(table, body)))
                        .map(PeerWire::encode)
                        .map(page -> Response.of(200, "application/octet-stream", page)
                                .with(PeerKeys.HEADER, key.signResponse(signature, page))))
                .switchIfEmpty(Mono.error(PeerRoute::notSigned));
    }

    private static Page.Request decode(String table, byte[] body) {
        try {
            return PeerWire.decodeRequest(table, body);
        } catch (FluxStreamsException e) {
            throw Problem.badRequest(String.valueOf(e.getMessage()));
        }
    }

    private static Mono<byte[]> readBody(Flux<byte[]> content) {
        return content.collect(ByteArrayOutputStream::new, (all, part) -> {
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

    private static Problem notSigned() {
        return new Problem(
                403,
                "The request is not signed by an instance of this application. Instances need the same peer secret,"
                        + " the same tables, and clocks within 5 minutes of each other.");
    }
}
