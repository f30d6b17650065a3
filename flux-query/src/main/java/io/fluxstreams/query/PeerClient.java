package io.fluxstreams.query;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.view.LogThrottle;
import io.fluxstreams.internal.view.Page;
import io.fluxstreams.internal.view.PeerTransport;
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
import tools.jackson.core.JacksonException;

/** Reads other instances' replicas over HTTP. Any failure may pass with the next rebalance, so each is retried. */
final class PeerClient implements PeerTransport, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(PeerClient.class);
    private static final Duration TIMEOUT = Duration.ofSeconds(4);

    private final PeerKeys keys;
    private final String scheme;
    private final String basePath;
    private final ConnectionProvider connections;
    private final HttpClient http;
    private final LogThrottle warnings = new LogThrottle();

    PeerClient(PeerKeys keys, QueryOptions.Values options) {
        SslContext tls = options.peerTls ? tls(options.peerTrust) : null;
        this.keys = keys;
        this.scheme = options.peerTls ? "https://" : "http://";
        this.basePath = options.basePath;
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
            throw new Refusal(status != 503, "answered " + status + ": " + detail(answer));
        } else if (!key.signedAnswer(response.responseHeaders().get(PeerKeys.HEADER), signature, answer)) {
            throw new Refusal(true, "did not sign its answer. Check that application.server names that instance.");
        }
        return PeerWire.page(answer);
    }

    private TableUnavailableException failed(String where, Throwable error) {
        String message = error instanceof Refusal
                ? where + ", which " + error.getMessage()
                : where + ", which could not be asked (" + error + ").";
        boolean misconfigured = error instanceof Refusal refusal ? refusal.lasting : error instanceof SSLException;
        if (misconfigured && warnings.tryAcquire()) {
            LOG.warn("{}", message);
        }
        return new TableUnavailableException(Reason.NOT_READY, message, error);
    }

    private static String detail(byte[] problem) {
        String unknown = "check that it serves queries under the same base path, and lets " + PeerRoute.PATH + " pass.";
        try {
            return Json.PLAIN.readTree(problem).path("detail").stringValue(unknown);
        } catch (JacksonException e) {
            return unknown;
        }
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

    /** An answer that is not a page. It is lasting if only a change of configuration will mend it. */
    private static final class Refusal extends RuntimeException {
        private static final long serialVersionUID = 1L;
        final boolean lasting;

        Refusal(boolean lasting, String message) {
            super(message, null, false, false);
            this.lasting = lasting;
        }
    }
}
