package io.fluxstreams.sql.server.internal.http;

import io.fluxstreams.query.internal.http.Problem;
import io.fluxstreams.query.internal.http.RequestTarget;
import io.fluxstreams.query.internal.peer.PeerRoute;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.server.internal.catalog.CatalogLog;
import io.fluxstreams.sql.server.internal.catalog.Deployment;
import io.fluxstreams.sql.server.internal.config.Refusal;
import io.fluxstreams.sql.server.internal.kafka.Brokers;
import io.fluxstreams.sql.server.internal.query.TableAccess;
import io.fluxstreams.sql.server.internal.run.Applications;
import io.fluxstreams.sql.server.internal.run.QueryRunner;
import io.fluxstreams.sql.server.internal.run.Supervisor;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import tools.jackson.databind.node.ArrayNode;

/** Serves every table under flux-query's contract, through the handler of the application that stores it. */
final class TableRoutes {
    private static final Pattern PEER = Pattern.compile("/queries/([\\w.-]+)" + PeerRoute.PATH + ".*");
    private static final Pattern TABLE = Pattern.compile("/tables/([^/]+)/.*");

    private final Brokers brokers;
    private final CatalogLog log;
    private final Supervisor supervisor;
    private final TableAccess access;

    TableRoutes(Brokers brokers, CatalogLog log, Supervisor supervisor, TableAccess access) {
        this.brokers = brokers;
        this.log = log;
        this.supervisor = supervisor;
        this.access = access;
    }

    /** The answer to another server, whose request its handler authenticates; or null if the request is not such a one. */
    @Nullable
    Mono<Void> peer(HttpExchange exchange, String path) {
        Matcher peer = PEER.matcher(path);
        if (!peer.matches() || !exchange.method().equals("POST")) {
            return null;
        }
        QueryRunner runner = supervisor.runner(peer.group(1));
        QueryRunner.Running running = runner == null ? null : runner.running();
        return running == null
                ? exchange.send(new Problem(503, "This server does not run that query now.").response())
                : exchange.forward(running.tables(), exchange.request().uri());
    }

    Mono<Void> table(HttpExchange exchange, String path) {
        Matcher table = TABLE.matcher(path);
        String name = table.matches() ? RequestTarget.decode(table.group(1)) : "";
        return access.of(name)
                .switchIfEmpty(Mono.error(
                        () -> new Problem(404, "There is no table " + Problem.quote(name) + ". /tables lists them.")))
                .map(running -> exchange.forward(
                        running.tables(),
                        Applications.basePath(running.app().settings().applicationId())
                                + exchange.request().uri()))
                .onErrorResume(error -> {
                    Refusal refusal = WireJson.refusal(error);
                    String detail = exchange.config().withoutSecrets(String.valueOf(refusal.getMessage()));
                    return Mono.just(exchange.send(new Problem(refusal.status(), detail).response()));
                })
                .flatMap(answer -> answer);
    }

    /** It can block. */
    Object list() {
        List<Source> tables = log.latest().session().catalog().sources().values().stream()
                .filter(Source::isTable)
                .toList();
        Map<String, Brokers.TopicFacts> topics = brokers.describe(Deployment.topicsOf(tables.stream()));
        ArrayNode list = WireJson.JSON.createArrayNode();
        for (Source table : tables) {
            Brokers.TopicFacts topic = topics.get(table.topic());
            list.addObject()
                    .put("name", table.name())
                    .put("kind", table.window() == null ? "plain" : "windowed")
                    .put("partitions", topic == null ? 0 : topic.partitions());
        }
        return list;
    }
}
