package io.fluxstreams.query.internal.peer;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.view.LogThrottle;
import io.fluxstreams.internal.view.Page;
import io.fluxstreams.internal.view.PeerTransport;
import io.fluxstreams.query.internal.http.Problem;
import io.fluxstreams.status.Instance;
import io.fluxstreams.view.TableUnavailableException;
import io.fluxstreams.view.TableUnavailableException.Reason;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelOption;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.nio.file.Path;
import java.time.Duration;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Mono;
import reactor.netty.http.client.HttpClient;
import reactor.netty.http.client.HttpClientResponse;
import reactor.netty.resources.ConnectionProvider;

/** Reads other instances' replicas over HTTP. A rebalance can cure any failure, so all are reported as retriable. */
public final class PeerClient implements PeerTransport, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PeerClient.class);
    private static final Duration TIMEOUT = Duration.ofSeconds(4);

    private final PeerKeys keys;
    private final String scheme;
    private final String basePath;
    private final ConnectionProvider connections;
    private final HttpClient http;
    private final LogThrottle warnings = new LogThrottle();

    public PeerClient(PeerKeys keys, String basePath, boolean useTls, @Nullable Path trusted) {
        SslContext tls = useTls ? tls(trusted) : null;
        this.keys = keys;
        this.scheme = useTls ? "https://" : "http://";
        this.basePath = basePath;
        // Waiting requests need no bound here: each belongs to a query with a deadline.
        this.connections = ConnectionProvider.builder("flux-query-peers")
                .maxConnections(64)
                .pendingAcquireMaxCount(-1)
                .maxIdleTime(Duration.ofSeconds(30))
                .build();
        HttpClient plain = HttpClient.create(connections)
                .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, (int) TIMEOUT.toMillis() / 2)
                .responseTimeout(TIMEOUT);
        this.http = tls == null ? plain : plain.secure(spec -> spec.sslContext(tls));
    }

    @Override
    public Mono<Page> read(Instance instance, Page.Request request) {
        String what = "Partition " + request.partition() + " of table '" + request.table() + "' is on instance ";
        String address = instance.address();
        if (address == null) {
            return Mono.error(new TableUnavailableException(
                    Reason.ELSEWHERE,
                    what + instance.id() + ", which has no address. Set application.server on every instance.",
                    null));
        }
        String url = scheme + address + basePath + PeerRoute.PATH;
        return keys.of(request.table())
                .flatMap(key -> post(url + request.table(), key, PeerWire.encode(request)))
                .onErrorMap(error -> failed(what + address, error));
    }

    @Override
    public void close() {
        connections.disposeLater().subscribe();
    }

    private Mono<Page> post(String url, PeerKeys.Key key, byte[] body) {
        String signature = key.signRequest(System.currentTimeMillis(), body);
        return http.headers(headers ->
                        headers.set(PeerKeys.HEADER, signature).set("Content-Type", "application/octet-stream"))
                .post()
                .uri(url)
                .send((request, out) -> out.send(Mono.just(Unpooled.wrappedBuffer(body))))
                .responseSingle((response, content) -> content.asByteArray()
                        .defaultIfEmpty(new byte[0])
                        .map(answer -> page(response, answer, key, signature)));
    }

    private static Page page(HttpClientResponse response, byte[] answer, PeerKeys.Key key, String signature) {
        int status = response.status().code();
        if (status != 200) {
            String hint =
                    "check that it serves queries under the same base path, and lets " + PeerRoute.PATH + " pass.";
            throw new BadResponseException(
                    status != 503, "answered " + status + ": " + Problem.detailOf(new String(answer, UTF_8), hint));
        } else if (!key.verifyResponse(response.responseHeaders().get(PeerKeys.HEADER), signature, answer)) {
            throw new BadResponseException(
                    true, "did not sign its answer. Check that application.server names that instance.");
        }
        return PeerWire.decodePage(answer);
    }

    private TableUnavailableException failed(String where, Throwable error) {
        String message = error instanceof BadResponseException
                ? where + ", which " + error.getMessage()
                : where + ", which could not be asked (" + error + ").";
        boolean misconfigured =
                error instanceof BadResponseException bad ? bad.permanent : error instanceof SSLException;
        if (misconfigured && warnings.tryAcquire()) {
            LOG.warn("{}", message);
        }
        return new TableUnavailableException(Reason.NOT_READY, message, error);
    }

    private static SslContext tls(@Nullable Path trusted) {
        try {
            SslContextBuilder builder = SslContextBuilder.forClient().endpointIdentificationAlgorithm("HTTPS");
            return (trusted == null ? builder : builder.trustManager(trusted.toFile())).build();
        } catch (SSLException | IllegalArgumentException e) {
            throw new FluxStreamsException(
                    "The trusted certificates in " + trusted + " cannot be read. Give a readable PEM file.", e);
        }
    }

    /** A response that is not a page. It is permanent if only a change of configuration will fix it. */
    private static final class BadResponseException extends RuntimeException {
        private static final long serialVersionUID = 1L;
        final boolean permanent;

        BadResponseException(boolean permanent, String message) {
            super(message, null, false, false);
            this.permanent = permanent;
        }
    }
}
