package io.fluxstreams.sql.server.internal.http;

import io.fluxstreams.query.internal.http.Problem;
import io.fluxstreams.query.internal.http.RequestTarget;
import io.fluxstreams.query.internal.http.Response;
import io.fluxstreams.query.internal.status.BrowserPage;
import io.fluxstreams.query.internal.status.ClientModule;
import io.fluxstreams.query.internal.status.MetricsRoute;
import io.fluxstreams.sql.server.internal.catalog.CatalogLog;
import io.fluxstreams.sql.server.internal.config.Listener;
import io.fluxstreams.sql.server.internal.config.Refusal;
import io.fluxstreams.sql.server.internal.config.RequestProperties;
import io.fluxstreams.sql.server.internal.config.ServerConfig;
import io.fluxstreams.sql.server.internal.config.Users;
import io.fluxstreams.sql.server.internal.kafka.Brokers;
import io.fluxstreams.sql.server.internal.query.QueryService;
import io.fluxstreams.sql.server.internal.query.TableAccess;
import io.fluxstreams.sql.server.internal.run.Supervisor;
import io.fluxstreams.sql.server.internal.statement.StatementService;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Set;
import java.util.concurrent.Callable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.netty.channel.AbortedException;
import tools.jackson.databind.node.ObjectNode;

/** Passes each request through the gate, and on to its route. */
public final class SqlRouter {
    /**
     * What the routes call.
     *
     * @param planning for short work that seldom blocks
     * @param blocking for work that waits for the brokers
     */
    public record Services(
            Brokers brokers,
            CatalogLog log,
            Supervisor supervisor,
            StatementService statements,
            QueryService queries,
            TableAccess tables,
            MeterRegistry meters,
            Scheduler planning,
            Scheduler blocking) {}

    private final ServerConfig config;
    private final Services services;
    private final Gate gate;
    private final InfoRoutes info;
    private final TableRoutes tables;
    private final InsertsRoute inserts;
    private final Response console = BrowserPage.load("/io/fluxstreams/sql/server/internal/console/console.html");
    private final Response module = ClientModule.load("client.js");

    public SqlRouter(ServerConfig config, Listener advertised, Services services) {
        this.config = config;
        this.services = services;
        this.gate = new Gate(config, advertised);
        this.info = new InfoRoutes(config, services.brokers, services.log);
        this.tables = new TableRoutes(services.brokers, services.log, services.supervisor, services.tables);
        this.inserts = new InsertsRoute(services.statements, services.blocking);
    }

    static Mono<Void> refuse(HttpExchange exchange, Throwable failure) {
        if (exchange.response().hasSentHeaders()
                || failure instanceof AbortedException
                || !exchange.channel().isActive()) {
            exchange.abort();
            return Mono.empty();
        }
        ObjectNode error = WireJson.error(failure, exchange.config());
        int status = error.get("error_code").asInt() / 100;
        if (status == 401) {
            exchange.response().header("WWW-Authenticate", "Basic realm=\"flux-sql\", charset=\"UTF-8\"");
        } else if (status == 429 || status == 503) {
            exchange.response().header("Retry-After", "1");
        }
        return exchange.send(status, error);
    }

    Mono<Void> route(HttpExchange exchange) {
        String path = RequestTarget.parse(exchange.request().uri()).path();
        Mono<Void> peer = tables.peer(exchange, path);
        if (peer != null) {
            return peer;
        } else if (path.equals("/healthcheck") && exchange.header("Origin") == null) {
            return info.health(exchange);
        }
        gate.checkSite(exchange);
        if (exchange.method().equals("OPTIONS")) {
            return exchange.send(Response.empty(204));
        } else if (path.equals("/healthcheck")) {
            return info.health(exchange);
        }
        Users.User user = gate.user(exchange);
        boolean posted = Set.of("/ksql", "/query", "/query-stream", "/inserts-stream", "/close-query")
                .contains(path);
        if (!exchange.method().matches(posted ? "POST" : "GET|HEAD")) {
            exchange.response().header("Allow", posted ? "POST" : "GET, HEAD");
            throw new Refusal(
                    Refusal.WRONG_METHOD, "Use " + (posted ? "POST" : "GET") + " for " + Problem.quote(path) + ".");
        }
        return switch (path) {
            case "/ksql" ->
                exchange.json()
                        .flatMap(request -> answer(
                                exchange,
                                () -> services.statements.execute(
                                        WireJson.required(request, "ksql"),
                                        WireJson.properties(request, config),
                                        user)));
            case "/query" -> query(exchange, user, "ksql", Framing.KSQL);
            case "/query-stream" -> query(exchange, user, "sql", Framing.accepted(exchange.header("Accept")));
            case "/inserts-stream" -> inserts.answer(exchange, user);
            case "/close-query" ->
                exchange.json().flatMap(request -> {
                    services.queries.close(WireJson.required(request, "queryId"), user);
                    return exchange.send(Response.empty(200));
                });
            case "/" -> exchange.send(console);
            case "/client.js" -> exchange.send(module);
            case "/info" -> exchange.send(200, info.info(user));
            case "/v1/metadata" -> exchange.send(200, info.metadata());
            case "/v1/metadata/id" -> exchange.send(200, info.clusterId());
            case "/status" -> answer(exchange, info::statuses);
            case "/tables" -> answer(exchange, tables::list);
            case "/metrics" ->
                Mono.fromCallable(() -> MetricsRoute.scrape(services.meters))
                        .subscribeOn(services.blocking)
                        .flatMap(exchange::send);
            default -> nested(exchange, path);
        };
    }

    private Mono<Void> nested(HttpExchange exchange, String path) {
        String rest = path.substring(path.indexOf('/', 1) + 1);
        if (path.startsWith("/tables/")) {
            return tables.table(exchange, path);
        } else if (path.startsWith("/status/")) {
            return answer(exchange, () -> info.status(RequestTarget.decode(rest)));
        } else if (path.startsWith("/is_valid_property/")) {
            RequestProperties.requireSettable(RequestTarget.decode(rest));
            return exchange.send(200, true);
        }
        throw new Refusal(Refusal.NOT_FOUND, "Nothing is at " + Problem.quote(path) + ".");
    }

    private Mono<Void> query(HttpExchange exchange, Users.User user, String field, Framing framing) {
        return exchange.json()
                .flatMap(request -> uninterrupted(
                        services.planning,
                        () -> services.queries.plan(
                                WireJson.required(request, field),
                                WireJson.properties(request, config),
                                user,
                                request.path("commandSequenceNumber").asLong(0))))
                .flatMap(answer -> {
                    RowEncoder encoder = new RowEncoder(answer, framing, config);
                    return exchange.stream(encoder.items(), framing, encoder);
                });
    }

    private Mono<Void> answer(HttpExchange exchange, Callable<Object> document) {
        return uninterrupted(services.blocking, document).flatMap(body -> exchange.send(200, body));
    }

    /** A statement is finished even if its client goes away. */
    private static <T> Mono<T> uninterrupted(Scheduler scheduler, Callable<T> work) {
        return Mono.fromFuture(
                () -> Mono.fromCallable(work).subscribeOn(scheduler).toFuture(), true);
    }
}
