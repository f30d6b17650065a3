package io.fluxstreams.query;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.query.internal.http.ChunkWriter;
import io.fluxstreams.query.internal.http.DecodeErrorHandler;
import io.fluxstreams.query.internal.http.RequestTarget;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.ImmediateEventExecutor;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.netty.ChannelBindException;
import reactor.netty.ConnectionObserver;
import reactor.netty.DisposableServer;
import reactor.netty.FutureMono;
import reactor.netty.http.Http2SslContextSpec;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.server.HttpServer;

/**
 * A {@link QueryHandler} on a port of its own, speaking HTTP/1.1 and HTTP/2. It can start before the application does,
 * and so report its restore.
 *
 * <pre>{@code
 * QueryServer server = QueryServer.start(app, QueryOptions.defaults().expose("word-counts")).block();
 * }</pre>
 */
public final class QueryServer {

    private static final Logger LOG = LoggerFactory.getLogger(QueryServer.class);
    private static final Duration IDLE_TIMEOUT = Duration.ofSeconds(60);
    private static final Duration GRACE = Duration.ofSeconds(1);
    private static final int MAX_STREAMS_PER_CONNECTION = 1_000;

    private final QueryHandler handler;
    private final QueryOptions.Values options;
    private final ChannelGroup connections = new DefaultChannelGroup(ImmediateEventExecutor.INSTANCE, true);
    private final AtomicInteger requestsInFlight = new AtomicInteger();
    private final ChunkWriter chunks = new ChunkWriter();
    private final DisposableServer server;
    private final Mono<Void> stop;

    /** Blocks until the port is bound. */
    private QueryServer(QueryHandler handler, QueryOptions.Values options) {
        this.handler = handler;
        this.options = options;
        this.server = bind();
        this.stop = Mono.defer(this::drainAndClose).cache();
    }

    /**
     * Starts a server on subscription, and emits it once it listens. Fails with a {@link FluxStreamsException} if the
     * port is busy, a certificate cannot be read, or the options name a table that the topology does not have.
     */
    public static Mono<QueryServer> start(FluxStreams app, QueryOptions options) {
        return Mono.fromCallable(() -> {
                    QueryHandler handler = QueryHandler.create(app, withHostCheckOnLoopback(options));
                    try {
                        return new QueryServer(handler, options.values);
                    } catch (RuntimeException e) {
                        handler.close();
                        throw e;
                    }
                })
                .subscribeOn(Schedulers.boundedElastic())
                .doOnDiscard(QueryServer.class, unwanted -> unwanted.stop().subscribe());
    }

    /** Returns the port that it listens on. */
    public int port() {
        return server.port();
    }

    /** Returns its address, with the base path and without a final slash, such as {@code http://127.0.0.1:8080}. */
    public URI uri() {
        return URI.create((options.identity == null ? "http://" : "https://")
                + NetUtil.toSocketAddressString(options.host, port())
                + options.basePath);
    }

    /** Ends the event streams, gives queries in progress a second, and closes every connection and the port. */
    public Mono<Void> stop() {
        return stop;
    }

    /** A server on loopback is assumed to be private, so there the Host header is checked by default. */
    private static QueryOptions withHostCheckOnLoopback(QueryOptions options) {
        InetAddress address = new InetSocketAddress(options.values.host, 0).getAddress();
        boolean loopback = address != null && address.isLoopbackAddress();
        return loopback && options.values.hosts == null ? options.withAllowedHosts() : options;
    }

    private DisposableServer bind() {
        InetSocketAddress address = new InetSocketAddress(options.host, options.port);
        if (address.isUnresolved()) {
            throw cannotListen("that host name is unknown. Give an address of this machine.", null);
        }
        HttpServer http = HttpServer.create()
                .bindAddress(() -> address)
                .idleTimeout(IDLE_TIMEOUT)
                .httpRequestDecoder(spec -> spec.maxInitialLineLength(RequestTarget.MAX_LENGTH + 32)
                        .maxHeaderSize(DecodeErrorHandler.MAX_HEADER_BYTES))
                .http2Settings(
                        spec -> spec.maxHeaderListSize(RequestTarget.MAX_LENGTH + DecodeErrorHandler.MAX_HEADER_BYTES)
                                .maxConcurrentStreams(MAX_STREAMS_PER_CONNECTION))
                .doOnChannelInit((observer, channel, remote) -> connections.add(channel))
                .childObserve((connection, state) -> {
                    if (state == ConnectionObserver.State.CONNECTED) {
                        DecodeErrorHandler.addTo(connection.channel().pipeline());
                    }
                })
                .handle((request, response) -> Mono.using(
                        requestsInFlight::incrementAndGet,
                        count -> new NettyExchange(request, response).answerWith(handler, chunks),
                        count -> requestsInFlight.decrementAndGet()));
        try {
            DisposableServer bound = withProtocols(http).bindNow();
            if (!address.getAddress().isLoopbackAddress() && options.identity == null) {
                LOG.warn("Tables are served on {} without TLS.", bound.address());
            }
            return bound;
        } catch (ChannelBindException e) {
            throw cannotListen(
                    "the port is in use, or the address is not this machine's or not permitted. Stop what is using"
                            + " it, or choose another port.",
                    e);
        }
    }

    private HttpServer withProtocols(HttpServer http) {
        QueryOptions.TlsIdentity identity = options.identity;
        if (identity == null) {
            return http.protocol(HttpProtocol.HTTP11, HttpProtocol.H2C);
        }
        try {
            var tls = Http2SslContextSpec.forServer(
                            identity.certificates().toFile(),
                            identity.privateKey().toFile())
                    .sslContext();
            return http.protocol(HttpProtocol.HTTP11, HttpProtocol.H2).secure(spec -> spec.sslContext(tls));
        } catch (SSLException | IllegalArgumentException e) {
            throw new FluxStreamsException(
                    "The certificates in " + identity.certificates() + " or the key in " + identity.privateKey()
                            + " cannot be read. Give readable PEM files, with the key as unencrypted PKCS #8.",
                    e);
        }
    }

    private Mono<Void> drainAndClose() {
        handler.endStreams();
        server.dispose();
        return server.onDispose()
                .thenMany(Flux.interval(Duration.ZERO, Duration.ofMillis(10)))
                .takeUntil(tick -> requestsInFlight.get() == 0)
                .take(GRACE)
                .then(Mono.defer(() -> FutureMono.from(connections.close())))
                .onErrorComplete()
                .then(Mono.fromRunnable(handler::close));
    }

    private FluxStreamsException cannotListen(String why, @Nullable Throwable cause) {
        return new FluxStreamsException(
                "The query server cannot listen on " + options.host + ":" + options.port + ": " + why, cause);
    }
}
