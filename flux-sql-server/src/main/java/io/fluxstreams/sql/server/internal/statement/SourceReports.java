package io.fluxstreams.sql.server.internal.statement;

import io.fluxstreams.sql.internal.catalog.KeyWindow;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.catalog.TimestampColumn;
import io.fluxstreams.sql.internal.plan.Step;
import io.fluxstreams.sql.internal.syntax.Statement;
import io.fluxstreams.sql.server.internal.catalog.CatalogState;
import io.fluxstreams.sql.server.internal.catalog.Deployment;
import io.fluxstreams.sql.server.internal.config.ServerConfig;
import io.fluxstreams.sql.server.internal.kafka.Brokers;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.window.Windows;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The entities that tell of streams, tables and topics. */
final class SourceReports {
    private final Brokers brokers;
    private final QueryReports queries;

    SourceReports(Brokers brokers, QueryReports queries) {
        this.brokers = brokers;
        this.queries = queries;
    }

    Entity list(Statement statement, CatalogState state, boolean tables, boolean extended) {
        List<Source> sources = state.session().catalog().sources().values().stream()
                .filter(source -> source.isTable() == tables)
                .toList();
        String plural = tables ? "tables" : "streams";
        Entity entity = new Entity(
                extended ? "source_descriptions" : plural,
                statement,
                "NAME",
                "TOPIC",
                "KEY_FORMAT",
                "VALUE_FORMAT",
                "WINDOW");
        ArrayNode list = entity.node.putArray(extended ? "sourceDescriptions" : plural);
        Map<String, Brokers.TopicFacts> topics =
                extended ? brokers.describe(Deployment.topicsOf(sources.stream())) : Map.of();
        for (Source source : sources) {
            list.add(extended ? description(source, state, topics) : summary(source));
            entity.row(
                    source.name(),
                    source.topic(),
                    source.keyEncoding().format(),
                    source.valueEncoding().format(),
                    source.window());
        }
        return entity;
    }

    Entity describe(Statement statement, CatalogState state, Source source, List<Row> columns) {
        Entity entity = Entity.of("sourceDescription", statement, columns);
        entity.node.set(
                "sourceDescription",
                description(source, state, brokers.describe(Deployment.topicsOf(Stream.of(source)))));
        return entity;
    }

    /** Without ALL, the topics of Kafka, of a registry and of SQL servers are left out. */
    Entity topics(Statement statement, boolean all) {
        Entity entity = new Entity("kafka_topics", statement, "NAME", "PARTITIONS", "REPLICAS");
        ArrayNode list = entity.node.putArray("topics");
        Pattern hidden = Pattern.compile("(" + ServerConfig.RESERVED_PREFIX + "|__|_confluent).*|_schemas");
        List<String> names = brokers.topicIds().keySet().stream()
                .filter(name -> all || !hidden.matcher(name).matches())
                .toList();
        for (Brokers.TopicFacts topic : brokers.describe(names).values()) {
            ArrayNode replicas = list.addObject().put("name", topic.name()).putArray("replicaInfo");
            topic.replicas().forEach(replicas::add);
            entity.row(topic.name(), topic.partitions(), topic.replicas().get(0));
        }
        return entity;
    }

    /** A topic's keys do not show whether their windows hop, so only the query that writes them can tell. */
    static @Nullable String windowType(Source source, @Nullable Deployment writer) {
        KeyWindow window = source.window();
        if (window == null) {
            return null;
        }
        Windows windows =
                writer != null && writer.query().plan().root() instanceof Step.Aggregate step ? step.windows() : null;
        return windows != null ? windows.kind().name() : window.size() == null ? "SESSION" : "TUMBLING";
    }

    private static ObjectNode summary(Source source) {
        return Entity.JSON
                .createObjectNode()
                .put("type", source.kind().name())
                .put("name", source.name())
                .put("topic", source.topic())
                .put("keyFormat", source.keyEncoding().format())
                .put("valueFormat", source.valueEncoding().format())
                .put("isWindowed", source.window() != null);
    }

    private ObjectNode description(Source source, CatalogState state, Map<String, Brokers.TopicFacts> topics) {
        Brokers.TopicFacts topic = topics.get(source.topic());
        TimestampColumn timestamp = source.timestamp();
        ObjectNode node = summary(source)
                .put("windowType", windowType(source, state.keeperOf(source.name())))
                .put("timestamp", timestamp == null ? "" : timestamp.name())
                .put("partitions", topic == null ? 0 : topic.partitions())
                .put("replication", topic == null ? 0 : topic.replicas().get(0))
                .put("statement", state.statements().getOrDefault(source.name(), "") + ";")
                .put("statistics", "")
                .put("errorStats", "")
                .put("extended", true)
                .set("fields", Entity.fields(source.columns()));
        ArrayNode readers = node.putArray("readQueries");
        ArrayNode writers = node.putArray("writeQueries");
        for (Deployment query : state.queries().values()) {
            if (query.query().plan().sources().stream()
                    .anyMatch(read -> read.name().equals(source.name()))) {
                readers.add(queries.summary(query));
            } else if (query.query().sink().name().equals(source.name())) {
                writers.add(queries.summary(query));
            }
        }
        return node;
    }
}
