package io.fluxstreams.sql.server.internal.http;

import static java.util.Objects.requireNonNullElse;

import io.fluxstreams.query.internal.http.Problem;
import io.fluxstreams.sql.server.internal.catalog.CatalogEntry;
import io.fluxstreams.sql.server.internal.catalog.CatalogLog;
import io.fluxstreams.sql.server.internal.config.Refusal;
import io.fluxstreams.sql.server.internal.config.ServerConfig;
import io.fluxstreams.sql.server.internal.config.Users;
import io.fluxstreams.sql.server.internal.kafka.Brokers;
import io.fluxstreams.sql.server.internal.statement.StatementService;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import reactor.core.publisher.Mono;
import tools.jackson.databind.node.ObjectNode;

/** The routes that tell of the server and of its statements. */
final class InfoRoutes {
    private final ServerConfig config;
    private final Brokers brokers;
    private final CatalogLog log;
    private final String version =
            requireNonNullElse(InfoRoutes.class.getPackage().getImplementationVersion(), "development");
    private final Mono<Boolean> brokersAnswer;

    InfoRoutes(ServerConfig config, Brokers brokers, CatalogLog log) {
        this.config = config;
        this.brokers = brokers;
        this.log = log;
        // Anyone may ask, so the brokers are asked at most once a second.
        this.brokersAnswer = brokers.answer().cache(Duration.ofSeconds(1));
    }

    Object info(Users.User user) {
        return Map.of(
                "KsqlServerInfo",
                WireJson.JSON
                        .createObjectNode()
                        .put("version", version)
                        .put("kafkaClusterId", brokers.clusterId())
                        .put("ksqlServiceId", config.serviceId())
                        .put("serverStatus", log.problem() == null ? "RUNNING" : "DEGRADED")
                        .put("user", user.name())
                        .put("canWrite", user.canWrite()));
    }

    Object metadata() {
        ObjectNode metadata = WireJson.JSON.createObjectNode().put("version", version);
        return metadata.set("clusterId", clusterId());
    }

    ObjectNode clusterId() {
        ObjectNode id = WireJson.JSON.createObjectNode().put("id", "");
        ObjectNode scope = id.putObject("scope");
        scope.putArray("path");
        scope.putObject("clusters").put("kafka-cluster", brokers.clusterId()).put("ksql-cluster", config.serviceId());
        return id;
    }

    Mono<Void> health(HttpExchange exchange) {
        return brokersAnswer.flatMap(kafka -> {
            boolean catalog = log.problem() == null;
            ObjectNode health = WireJson.JSON
                    .createObjectNode()
                    .put("isHealthy", kafka && catalog)
                    .put("serverState", "READY");
            ObjectNode details = health.putObject("details");
            details.putObject("kafka").put("isHealthy", kafka);
            details.putObject("metastore").put("isHealthy", catalog);
            details.putObject("commandRunner").put("isHealthy", catalog);
            return exchange.send(kafka && catalog ? 200 : 503, health);
        });
    }

    /** Only statements that have taken effect are in the catalog, so each has succeeded. It can block. */
    Object statuses() {
        Map<String, String> statuses = new LinkedHashMap<>();
        commands().keySet().forEach(id -> statuses.put(id, "SUCCESS"));
        return Map.of("commandStatuses", statuses);
    }

    /** The entity of an id may have its backticks or not. It can block. */
    Object status(String id) {
        Map<String, CatalogEntry> commands = commands();
        CatalogEntry entry = commands.getOrDefault(id, commands.get(id.replaceFirst("(?s)/(.*)/", "/`$1`/")));
        if (entry == null) {
            throw new Refusal(Refusal.NOT_FOUND, "There is no command " + Problem.quote(id) + ". /status lists them.");
        }
        return WireJson.JSON
                .createObjectNode()
                .put("status", "SUCCESS")
                .put("message", "The statement has taken effect, as number " + entry.sequence() + ".")
                .put(
                        "queryId",
                        entry.queries().isEmpty()
                                ? null
                                : entry.queries().get(0).id());
    }

    private Map<String, CatalogEntry> commands() {
        log.latest();
        Map<String, CatalogEntry> commands = new LinkedHashMap<>();
        log.entries().forEach(entry -> commands.put(StatementService.commandId(entry), entry));
        return commands;
    }
}
