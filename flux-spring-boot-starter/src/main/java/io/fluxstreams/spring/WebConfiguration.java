package io.fluxstreams.spring;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.query.Authorizer;
import io.fluxstreams.query.QueryHandler;
import io.fluxstreams.query.QueryOptions;
import io.fluxstreams.spring.FluxStreamsProperties.Http;
import io.netty.handler.codec.compression.Zstd;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBooleanProperty;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.web.server.Ssl;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import tools.jackson.databind.json.JsonMapper;

/** Everything that needs WebFlux: the HTTP contract, queries between instances, and event streams. */
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
final class WebConfiguration {
    static {
        // Load zstd now. Kafka's client brings it, so Netty would otherwise unpack it on a network thread in
        // WebClient's first call.
        Zstd.isAvailable();
    }

    @Bean
    QueryHandler fluxStreamsQueryHandler(
            FluxStreams app,
            FluxStreamsProperties properties,
            Environment environment,
            ObjectProvider<JsonMapper> mapper,
            ObjectProvider<Authorizer> authorizer,
            ObjectProvider<QueryOptionsCustomizer> customizers) {
        QueryOptions options = options(properties.http(), environment);
        options = with(options, mapper.getIfUnique(), QueryOptions::withMapper);
        // Two authorizers must fail the start. getIfUnique would return null, and leave the tables unprotected.
        options = with(options, authorizer.getIfAvailable(), QueryOptions::withAuthorizer);
        for (QueryOptionsCustomizer customizer : customizers.orderedStream().toList()) {
            options = customizer.customize(options);
        }
        return QueryHandler.create(app, options);
    }

    @Bean
    StreamShutdown fluxStreamsStreamShutdown(QueryHandler handler) {
        return new StreamShutdown(handler);
    }

    @Bean
    EventStreams fluxStreamsEventStreams(QueryHandler handler, StreamShutdown shutdown) {
        return new EventStreams(handler, shutdown);
    }

    @Bean
    QueryHandlerMapping fluxStreamsMount(
            QueryHandler handler, StreamShutdown shutdown, FluxStreamsProperties properties, Environment environment) {
        Http http = properties.http();
        return new QueryHandlerMapping(
                handler,
                shutdown,
                contextPath(environment),
                basePath(http),
                !http.expose().isEmpty());
    }

    @Bean
    @ConditionalOnBooleanProperty(name = "flux-streams.http.peers-skip-filters", matchIfMissing = true)
    PeerFilter fluxStreamsPeerFilter(QueryHandlerMapping mapping) {
        return new PeerFilter(mapping);
    }

    @Bean
    TableUnavailableHandler fluxStreamsUnavailableTables() {
        return new TableUnavailableHandler();
    }

    @Bean
    AddressAdvertiser fluxStreamsAdvertiser(FluxStreams app, ApplicationContext context) {
        return new AddressAdvertiser(app, context);
    }

    private static QueryOptions options(Http http, Environment environment) {
        QueryOptions options = QueryOptions.defaults()
                .withBasePath(contextPath(environment) + basePath(http))
                .withMultiTableStreams(http.multiTableStreams())
                .withCorsOrigins(http.corsOrigins().toArray(String[]::new));
        options = http.expose().contains("*")
                ? options.exposeAll()
                : options.expose(http.expose().toArray(String[]::new));
        InetAddress bound = AddressAdvertiser.serverAddress(environment);
        if (!http.allowedHosts().isEmpty() || (bound != null && bound.isLoopbackAddress())) {
            options = options.withAllowedHosts(http.allowedHosts().toArray(String[]::new));
        }
        options = with(options, http.scanMemory(), (next, size) -> next.withScanMemory(size.toBytes()));
        options = with(options, http.deadline(), QueryOptions::withDeadline);
        options = with(options, http.maxSubscribers(), QueryOptions::withMaxSubscribers);
        options = with(options, http.maxKeys(), QueryOptions::withMaxKeys);
        options = with(options, http.subscriptionMemory(), (next, size) -> next.withSubscriptionMemory(size.toBytes()));
        options = with(options, http.catchUpReaders(), QueryOptions::withCatchUpReaders);
        options = with(options, http.peerSecret(), QueryOptions::withPeerSecret);
        String trust = http.peerTrust();
        Ssl ssl = Binder.get(environment).bind("server.ssl", Ssl.class).orElse(null);
        return Ssl.isEnabled(ssl) || trust != null
                ? options.withPeerTls(trust == null ? null : Path.of(trust))
                : options;
    }

    private static <T> QueryOptions with(
            QueryOptions options, @Nullable T value, BiFunction<QueryOptions, T, QueryOptions> change) {
        return value == null ? options : change.apply(options, value);
    }

    private static String basePath(Http http) {
        String path = normalize(http.basePath());
        if (path.isEmpty()) {
            throw new FluxStreamsException("flux-streams.http.base-path is the root, where it would hide the service's"
                    + " own pages. Give a path such as /streams.");
        }
        return path;
    }

    private static String contextPath(Environment environment) {
        return normalize(Binder.get(environment)
                .bind("spring.webflux.base-path", String.class)
                .orElseGet(() -> ""));
    }

    /** With a slash at the start and none at the end, as Spring Boot takes its own base paths. */
    private static String normalize(String path) {
        String bare = path.strip().replaceAll("^/|/$", "");
        return bare.isEmpty() ? "" : "/" + bare;
    }
}
