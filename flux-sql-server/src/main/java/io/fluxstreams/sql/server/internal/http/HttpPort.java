package io.fluxstreams.sql.server.internal.http;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.query.internal.http.ChunkWriter;
import io.fluxstreams.query.internal.http.DecodeErrorHandler;
import io.fluxstreams.query.internal.http.RequestTarget;
import io.fluxstreams.sql.server.internal.config.Listener;
import io.fluxstreams.sql.server.internal.config.Refusal;
import io.fluxstreams.sql.server.internal.config.ServerConfig;
import io.fluxstreams.sql.server.internal.config.ServerLimit;
import io.fluxstreams.sql.server.internal.kafka.Brokers;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.handler.ssl.SslContext;
import io.netty.util.concurrent.ImmediateEventExecutor;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.KeyManagerFactory;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.netty.ChannelBindException;
import reactor.netty.DisposableServer;
import reactor.netty.http.Http2SslContextSpec;
import reactor.netty.http.HttpProtocol;
import reactor.netty.http.server.HttpServer;
import reactor.netty.http.server.HttpServerRequest;
import reactor.netty.http.server.HttpServerResponse;

/** The listening socket and its connections. Until it has a router, it answers that the server is starting. */
public final class HttpPort implements AutoCloseable {
    private static final int STREAMS_PER_CONNECTION = 1_000;
    private static final Duration GRACE = Duration.ofSeconds(2);

    private final ServerConfig config;
    private final ChannelGroup connections = new DefaultChannelGroup(ImmediateEventExecutor.INSTANCE, true);
    private final AtomicInteger inFlight = new AtomicInteger();
    private final ChunkWriter chunks = new ChunkWriter();
    private final DisposableServer server;
    private volatile @Nullable SqlRouter router;

    public HttpPort(ServerConfig config) {
        this.config = config;
        Listener listener = config.listener();
        InetSocketAddress address = new InetSocketAddress(listener.address(), listener.port());
        HttpServer http = HttpServer.create()
                .bindAddress(() -> address)
                .idleTimeout(config.duration(ServerLimit.STALL_MILLIS))
                .childOption(ChannelOption.SO_KEEPALIVE, true)
                .httpRequestDecoder(spec -> spec.maxInitialLineLength(RequestTarget.MAX_LENGTH)
                        .maxHeaderSize(DecodeErrorHandler.MAX_HEADER_BYTES)
                        .h2cMaxContentLength(config.limit(ServerLimit.REQUEST_BYTES)))
                .http2Settings(
                        spec -> spec.maxHeaderListSize(RequestTarget.MAX_LENGTH + DecodeErrorHandler.MAX_HEADER_BYTES)
                                .maxConcurrentStreams(STREAMS_PER_CONNECTION))
                .doOnChannelInit((observer, channel, remote) -> {
                    connections.add(channel);
                    probeWhenQuiet(channel);
                })
                .handle(this::handle);
        try {
            server = (listener.tls() ? secured(http) : http.protocol(HttpProtocol.HTTP11, HttpProtocol.H2C)).bindNow();
        } catch (ChannelBindException e) {
            throw new FluxStreamsException(
                    "The server cannot listen on " + listener.hostAndPort() + ": the port is in use, or"
                            + " the address is not this machine's. Stop what is using it, or choose another port.",
                    e);
        }
    }

    public int port() {
        return server.port();
    }

    public void serve(SqlRouter router) {
        this.router = router;
    }

    /** Gives the requests in progress a moment, and closes every connection. */
    @Override
    public void close() {
        router = null;
        server.dispose();
        Brokers.waitUntil(() -> inFlight.get() == 0, GRACE);
        connections.close().awaitUninterruptibly(GRACE.toMillis());
        server.onDispose().onErrorComplete().block(GRACE);
    }

    private Mono<Void> handle(HttpServerRequest request, HttpServerResponse response) {
        HttpExchange exchange = new HttpExchange(request, response, chunks, config);
        return Mono.using(
                inFlight::incrementAndGet,
                count -> Mono.defer(() -> {
                            SqlRouter ready = router;
                            return ready != null
                                    ? ready.route(exchange)
                                    : Mono.error(
                                            new Refusal(Refusal.UNAVAILABLE, "The server is starting or stopping."));
                        })
                        .onErrorResume(failure -> SqlRouter.refuse(exchange, failure)),
                count -> inFlight.decrementAndGet());
    }

    /** Finds a client that has vanished from a quiet query. Only Linux's transport has these options. */
    private static void probeWhenQuiet(Channel channel) {
        Map.of("TCP_KEEPIDLE", 60, "TCP_KEEPINTVL", 10, "TCP_KEEPCNT", 6)
                .forEach((name, value) -> channel.config()
                        .setOption(ChannelOption.valueOf("io.netty.channel.epoll.EpollChannelOption#" + name), value));
    }

    private HttpServer secured(HttpServer http) {
        String certificates = config.get(ServerConfig.CERTIFICATES);
        try {
            SslContext tls = (certificates != null
                            ? Http2SslContextSpec.forServer(
                                    Path.of(certificates).toFile(),
                                    Path.of(requireNonNull(config.get(ServerConfig.PRIVATE_KEY)))
                                            .toFile())
                            : Http2SslContextSpec.forServer(keyStore()))
                    .sslContext();
            return http.protocol(HttpProtocol.HTTP11, HttpProtocol.H2).secure(spec -> spec.sslContext(tls));
        } catch (IOException | GeneralSecurityException | IllegalArgumentException e) {
            throw new FluxStreamsException(
                    certificates != null
                            ? "The certificates in " + certificates
                                    + " or their key cannot be read. Give readable PEM files, with the key as unencrypted PKCS #8."
                            : "The key store " + config.get(ServerConfig.KEYSTORE)
                                    + " cannot be read. Check the path and ssl.keystore.password.",
                    e);
        }
    }

    private KeyManagerFactory keyStore() throws IOException, GeneralSecurityException {
        String password = requireNonNullElse(config.get("ssl.keystore.password"), "");
        KeyStore store = KeyStore.getInstance(
                Path.of(requireNonNull(config.get(ServerConfig.KEYSTORE))).toFile(), password.toCharArray());
        KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(
                store,
                requireNonNullElse(config.get("ssl.key.password"), password).toCharArray());
        return keys;
    }
}
