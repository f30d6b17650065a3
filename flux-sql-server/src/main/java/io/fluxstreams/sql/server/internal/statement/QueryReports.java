package io.fluxstreams.sql.server.internal.statement;

import static java.util.Objects.requireNonNull;

import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.session.Session;
import io.fluxstreams.sql.internal.syntax.Name;
import io.fluxstreams.sql.internal.syntax.Span;
import io.fluxstreams.sql.internal.syntax.Statement;
import io.fluxstreams.sql.server.internal.catalog.CatalogState;
import io.fluxstreams.sql.server.internal.catalog.Deployment;
import io.fluxstreams.sql.server.internal.kafka.Brokers;
import io.fluxstreams.sql.server.internal.run.QueryRunner;
import io.fluxstreams.sql.server.internal.run.Supervisor;
import io.fluxstreams.sql.type.Row;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The entities that tell of queries: their plans, and how they fare on this server. */
final class QueryReports {
    private final Brokers brokers;
    private final Supervisor supervisor;
    private final Supplier<Map<String, String>> pushQueries;

    QueryReports(Brokers brokers, Supervisor supervisor, Supplier<Map<String, String>> pushQueries) {
        this.brokers = brokers;
        this.supervisor = supervisor;
        this.pushQueries = pushQueries;
    }

    Entity list(Statement statement, CatalogState state, Session session, boolean extended) {
        Entity entity = new Entity(
                extended ? "query_descriptions" : "queries",
                statement,
                "ID",
                "TYPE",
                "STATE",
                "LAG",
                "ERROR",
                "STATEMENT");
        ArrayNode queries = entity.node.putArray(extended ? "queryDescriptions" : "queries");
        Map<String, Long> lags = lags(state.queries().values());
        for (Deployment query : state.queries().values()) {
            ObjectNode node = extended ? description(query, session, statement.at()) : summary(query);
            queries.add(node.put("lag", lags.get(query.id())));
            entity.row(
                    query.id(),
                    "PERSISTENT",
                    node.get("state").asString(),
                    lags.get(query.id()),
                    node.get("error").stringValue(null),
                    text(query));
        }
        pushQueries.get().forEach((id, text) -> {
            queries.add(head(id, text, "PUSH", "RUNNING").put("phase", "running"));
            entity.row(id, "PUSH", "RUNNING", null, null, text);
        });
        return entity;
    }

    /** EXPLAIN of a query that runs. */
    Entity explain(Statement statement, Deployment query, Session session, List<Row> plan) {
        ObjectNode description = description(query, session, statement.at());
        Long lag = lags(List.of(query)).get(query.id());
        Entity entity = Entity.of("queryDescription", statement, plan)
                .row("Application: " + query.application())
                .row("State: " + description.get("state").asString() + ", with a lag of " + lag);
        Optional.ofNullable(description.get("error").stringValue(null))
                .ifPresent(error -> entity.row("Error: " + error));
        entity.node.set("queryDescription", description.put("lag", lag));
        return entity;
    }

    /** EXPLAIN of a statement. */
    Entity explain(Statement.Explain statement, List<Row> plan) {
        Entity entity = Entity.of("queryDescription", statement, plan);
        ObjectNode description = head("", statement.statement().at().text(), "PERSISTENT", null);
        description.putArray("fields");
        description.putArray("queryErrors");
        entity.node.set("queryDescription", description.put("executionPlan", lines(plan)));
        return entity;
    }

    ObjectNode summary(Deployment query) {
        QueryRunner runner = supervisor.runner(query.application());
        String error = runner == null ? query.refusal() : runner.error();
        ObjectNode node = head(
                        query.id(),
                        text(query),
                        "PERSISTENT",
                        query.paused() ? "PAUSED" : error != null ? "ERROR" : "RUNNING")
                .put("phase", runner == null ? "starting" : runner.phase())
                .put("error", error)
                .put("restarts", runner == null ? 0 : runner.restarts())
                .put("application", query.application());
        Source sink = query.query().sink();
        node.set(
                "sources",
                Entity.texts(query.query().plan().sources().stream()
                        .map(Source::name)
                        .distinct()
                        .toList()));
        node.putArray("sinks").add(sink.name());
        node.putArray("sinkKafkaTopics").add(sink.topic());
        ArrayNode errors = node.putArray("queryErrors");
        for (QueryRunner.Failure failure : runner == null ? List.<QueryRunner.Failure>of() : runner.failures()) {
            errors.addObject()
                    .put("errorMessage", failure.message())
                    .put("timestamp", failure.time())
                    .put("type", "UNKNOWN");
        }
        return node;
    }

    private ObjectNode description(Deployment query, Session session, Span at) {
        List<Row> plan = requireNonNull(session.report(new Statement.ExplainQuery(new Name(query.id(), at), at)));
        return summary(query)
                .put("executionPlan", lines(plan))
                .put("topology", query.query().topology().describe().toString())
                .put("windowType", SourceReports.windowType(query.query().sink(), query))
                .set("fields", Entity.fields(query.query().sink().columns()));
    }

    /** The records of each query's sources that no server has committed yet. */
    private Map<String, Long> lags(Collection<Deployment> queries) {
        List<TopicPartition> partitions = brokers.partitionsOf(
                queries.stream().flatMap(query -> query.sourceTopics().stream()).toList());
        Map<TopicPartition, Long> starts = brokers.starts(partitions);
        Map<TopicPartition, Long> ends = brokers.ends(partitions);
        Map<String, Long> lags = new HashMap<>();
        for (Deployment query : queries) {
            Map<TopicPartition, Long> committed = brokers.committed(query.application());
            List<String> topics = query.sourceTopics();
            lags.put(
                    query.id(),
                    partitions.stream()
                            .filter(partition -> topics.contains(partition.topic()))
                            .mapToLong(partition -> Math.max(
                                    0,
                                    ends.getOrDefault(partition, 0L)
                                            - Math.max(
                                                    starts.getOrDefault(partition, 0L),
                                                    committed.getOrDefault(partition, 0L))))
                            .sum());
        }
        return lags;
    }

    private static ObjectNode head(String id, String text, String type, @Nullable String state) {
        ObjectNode node = Entity.JSON
                .createObjectNode()
                .put("id", id)
                .put("queryString", text)
                .put("statementText", text)
                .put("queryType", type)
                .put("state", state)
                .putNull("lag")
                .putNull("error");
        Stream.of("sources", "sinks", "sinkKafkaTopics").forEach(node::putArray);
        ObjectNode count = node.putObject("statusCount");
        if (state != null) {
            count.put(state, 1);
        }
        return node;
    }

    private static String text(Deployment query) {
        String text = query.query().text().text();
        return text.isEmpty() ? "-- Stores the " + query.query().sink() + ", because it has been queried." : text + ";";
    }

    private static String lines(List<Row> plan) {
        return plan.stream().map(row -> String.valueOf(row.get(0))).collect(Collectors.joining("\n"));
    }
}
