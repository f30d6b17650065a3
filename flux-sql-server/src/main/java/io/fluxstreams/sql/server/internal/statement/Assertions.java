package io.fluxstreams.sql.server.internal.statement;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.fluxstreams.schemas.internal.registry.RefusedRequestException;
import io.fluxstreams.schemas.internal.registry.RegistryClient;
import io.fluxstreams.sql.internal.catalog.Options;
import io.fluxstreams.sql.internal.session.Session;
import io.fluxstreams.sql.internal.syntax.ServerCommand;
import io.fluxstreams.sql.internal.syntax.Statement;
import io.fluxstreams.sql.server.internal.config.Refusal;
import io.fluxstreams.sql.server.internal.config.ServerConfig;
import io.fluxstreams.sql.server.internal.kafka.Brokers;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** ASSERT TOPIC and ASSERT SCHEMA, which wait for something to exist or to be gone. */
final class Assertions {
    private static final Duration STANDARD = Duration.ofSeconds(1);
    private static final Duration LONGEST = Duration.ofMinutes(1);

    /** Each holds a thread that statements need. */
    private final Semaphore waiting = new Semaphore(4);

    private final Brokers brokers;
    private final Map<String, Object> registry = new HashMap<>();
    private @Nullable RegistryClient client;

    Assertions(ServerConfig config, Brokers brokers) {
        this.brokers = brokers;
        config.ambient().forEach((name, value) -> {
            registry.put(name.replaceFirst("^ksql\\.", ""), value);
            registry.put(name.replaceFirst("^(ksql\\.)?schema\\.registry\\.", ""), value);
        });
    }

    Entity topic(Statement statement, ServerCommand.AssertTopic wanted, Session session) {
        Options options = session.options(wanted.options(), statement.at());
        options.allowOnly(wanted.exists() ? Set.of("PARTITIONS", "REPLICAS") : Set.of());
        Long partitions = options.number("PARTITIONS", 1, Integer.MAX_VALUE);
        Long replicas = options.number("REPLICAS", 1, Short.MAX_VALUE);
        String subject = "The topic " + wanted.topic();
        require(statement, wanted.timeout(), () -> {
            Brokers.TopicFacts topic = brokers.describe(List.of(wanted.topic())).get(wanted.topic());
            if (topic == null || !wanted.exists()) {
                return existence(subject, topic != null, wanted.exists());
            }
            int copies = topic.replicas().get(0);
            return (partitions == null || partitions == topic.partitions()) && (replicas == null || replicas == copies)
                    ? null
                    : subject + " has " + topic.partitions() + " partitions and " + copies + " replicas.";
        });
        Entity entity = new Entity("assert_topic", statement, "TOPIC", "EXISTS").row(wanted.topic(), wanted.exists());
        entity.node.put("topicName", wanted.topic()).put("exists", wanted.exists());
        return entity;
    }

    Entity schema(Statement statement, ServerCommand.AssertSchema wanted) {
        String subject = wanted.subject();
        Long id = wanted.id();
        if (subject == null && id == null) {
            throw statement.at().error("Say which schema, with SUBJECT 'name' or ID number.");
        }
        RegistryClient asked = client(statement);
        String named =
                "The schema" + (subject == null ? "" : " of " + subject) + (id == null ? "" : " with the id " + id);
        require(statement, wanted.timeout(), () -> existence(named, exists(asked, subject, id), wanted.exists()));
        Entity entity =
                new Entity("assert_schema", statement, "SUBJECT", "ID", "EXISTS").row(subject, id, wanted.exists());
        entity.node.put("subject", subject).put("id", id).put("exists", wanted.exists());
        return entity;
    }

    private synchronized RegistryClient client(Statement statement) {
        if (!registry.containsKey("url")) {
            throw statement.at().error("The server has no schema registry. Give it ksql.schema.registry.url.");
        }
        if (client == null) {
            client = new RegistryClient(registry);
        }
        return client;
    }

    /** With both a subject and an id, the id must be that of the subject's latest version. */
    private static boolean exists(RegistryClient client, @Nullable String subject, @Nullable Long id) {
        if (subject != null) {
            return client.latest(subject)
                    .filter(schema -> id == null || id == schema.id())
                    .isPresent();
        }
        try {
            return requireNonNull(id) <= Integer.MAX_VALUE && client.byId(id.intValue()) != null;
        } catch (RefusedRequestException e) {
            if (e.isNotFound()) {
                return false;
            }
            throw e;
        }
    }

    private static @Nullable String existence(String what, boolean exists, boolean wanted) {
        return exists == wanted ? null : what + (exists ? " exists." : " does not exist.");
    }

    private void require(Statement statement, @Nullable Duration timeout, Supplier<@Nullable String> objection) {
        if (timeout != null && timeout.compareTo(LONGEST) > 0) {
            throw statement.at().error("An ASSERT can wait for " + LONGEST.toSeconds() + " seconds at most.");
        }
        if (!waiting.tryAcquire()) {
            throw new Refusal(Refusal.TOO_MANY, "Four ASSERTs are waiting already. Try again.");
        }
        try {
            if (!Brokers.waitUntil(() -> objection.get() == null, requireNonNullElse(timeout, STANDARD))) {
                String why = objection.get();
                if (why != null) {
                    throw new Refusal(Refusal.ASSERTION_FAILED, why);
                }
            }
        } finally {
            waiting.release();
        }
    }
}
