package io.fluxstreams.sql.server.internal.statement;

import static java.util.Objects.requireNonNull;

import io.fluxstreams.DeploymentCheck;
import io.fluxstreams.config.Settings;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.record.TopicDefinition;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.session.PersistentQuery;
import io.fluxstreams.sql.internal.session.Session;
import io.fluxstreams.sql.internal.syntax.Statement;
import io.fluxstreams.sql.server.internal.catalog.CatalogEntry;
import io.fluxstreams.sql.server.internal.catalog.CatalogState;
import io.fluxstreams.sql.server.internal.catalog.Deployment;
import io.fluxstreams.sql.server.internal.catalog.StoredPlan;
import io.fluxstreams.sql.server.internal.catalog.StoredType;
import io.fluxstreams.sql.server.internal.config.Refusal;
import io.fluxstreams.sql.server.internal.config.RequestProperties;
import io.fluxstreams.sql.server.internal.config.ServerConfig;
import io.fluxstreams.sql.server.internal.config.ServerLimit;
import io.fluxstreams.sql.server.internal.kafka.Brokers;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Checks one change against one state of the catalog, prepares the brokers for it, and gives its entry. */
final class ChangeDraft {
    private final CatalogChanges changes;
    private final Brokers brokers;
    private final CatalogState state;
    private final CatalogEntry bare;
    private final @Nullable Statement statement;
    private final RequestProperties request;
    private final List<String> warnings = new ArrayList<>();
    private final List<Source> results = new ArrayList<>();

    /** The statement is null if the entry has none. */
    ChangeDraft(
            CatalogChanges changes,
            CatalogState state,
            CatalogEntry bare,
            @Nullable Statement statement,
            RequestProperties request) {
        this.changes = changes;
        this.brokers = changes.brokers;
        this.state = state;
        this.bare = bare;
        this.statement = statement;
        this.request = request;
    }

    List<String> warnings() {
        return warnings;
    }

    /**
     * Registers the schemas of the results, once the entry has taken effect. Until then the statement can still be
     * refused, if only because another server's comes first, and a schema could not be taken back.
     */
    void registerResults() {
        for (Source result : results) {
            try {
                changes.planning.register(state, bare, result);
            } catch (IllegalArgumentException e) {
                warnings.add("The statement has taken effect, but the schema of the " + result
                        + " is not registered. Its" + " query tries again when it writes. "
                        + changes.config.withoutSecrets(String.valueOf(e.getMessage())));
            }
        }
    }

    /** The entry, or null if it would change nothing. */
    @SuppressWarnings("ReferenceEquality")
    @Nullable
    CatalogEntry prepare() {
        if (statement instanceof Statement.ForServer) {
            return bare;
        }
        // A first run tells which topics matter, and finds most mistakes before anything is touched.
        Session trial = changes.planning.scratch(state, request);
        CatalogState.run(trial, bare, statement);
        List<PersistentQuery> started = state.changedIn(trial);
        if (trial.catalog() == state.session().catalog()
                && started.isEmpty()
                && trial.queries().size() == state.queries().size()) {
            // At the next start, a file's DROP IF EXISTS would find what the file went on to create.
            return bare.action() == CatalogEntry.Action.FILE ? bare : null;
        }
        checkCounts(trial);
        List<String> named = Deployment.topicsOf(Stream.concat(
                trial.catalog().sources().values().stream()
                        .filter(source -> !source.equals(
                                state.session().catalog().sources().get(source.name()))),
                started.stream()
                        .flatMap(query -> Stream.concat(query.plan().sources().stream(), Stream.of(query.sink())))));
        named.forEach(this::requireNotReserved);
        Map<String, Brokers.TopicFacts> existing = brokers.describe(named);
        started.stream()
                .filter(query ->
                        query.owner() && query.writes() && !state.queries().containsKey(query.id()))
                .forEach(query ->
                        checkEmpty(query.sink(), existing.get(query.sink().topic())));
        Map<String, Integer> counts = new TreeMap<>();
        existing.forEach((name, topic) -> counts.put(name, topic.partitions()));

        CatalogEntry informed = bare.having(counts, List.of(), List.of(), List.of());
        List<@Nullable StoredType> inferred = new ArrayList<>();
        Session session = changes.planning.recording(state, informed, inferred);
        CatalogState.run(session, informed, statement);
        List<PersistentQuery> queries = state.changedIn(session);
        queries.forEach(query -> warnings.addAll(query.plan().warnings()));
        if (statement instanceof Statement.Create || statement instanceof Statement.InsertSelect) {
            queries.stream().filter(PersistentQuery::writes).forEach(query -> results.add(query.sink()));
        }
        List<TopicDefinition> missing = named.stream()
                .filter(name -> !existing.containsKey(name))
                .map(name -> creatable(session, name, existing))
                .toList();
        List<String> deleted = deletedTopics(session);
        try {
            brokers.create(missing);
        } catch (FluxStreamsException e) {
            throw mistake(String.valueOf(e.getMessage()));
        }
        try {
            return bare.having(
                    counts, inferred, queries.stream().map(this::plan).toList(), deleted);
        } catch (FluxStreamsException e) {
            throw mistake(String.valueOf(e.getMessage()));
        }
    }

    /** A reader can have tables stored, and so must not use up what those who define queries may have. */
    private void checkCounts(Session trial) {
        Predicate<PersistentQuery> forReaders =
                query -> !query.writes() && !query.sink().readOnly();
        checkCount(trial, forReaders.negate(), ServerLimit.PERSISTENT_QUERIES, "persistent queries");
        checkCount(trial, forReaders, ServerLimit.STORED_TABLES, "queries that store a declared table");
    }

    private void checkCount(Session trial, Predicate<PersistentQuery> counts, ServerLimit limit, String what) {
        int most = changes.config.limit(limit);
        long before = state.session().queries().stream().filter(counts).count();
        if (trial.queries().stream().filter(counts).count() > Math.max(most, before)) {
            throw mistake("There are " + before + " " + what + ", and " + limit.property() + " allows " + most
                    + ". End one, or raise that.");
        }
    }

    /** A query that was dropped and is created again would write its history a second time. */
    private void checkEmpty(Source sink, Brokers.@Nullable TopicFacts topic) {
        if (topic == null || brokers.starts(topic.all()).equals(brokers.logEnds(topic.all()))) {
            return;
        }
        String full =
                "The topic " + topic.name() + " already has records, and the " + sink + " would add its own to them.";
        if (!request.given().containsKey(RequestProperties.OFFSET_RESET)) {
            throw mistake(
                    full
                            + " Delete the topic, as DROP with DELETE TOPIC does, or give another KAFKA_TOPIC. To add to it, first SET 'auto.offset.reset' to 'latest' or 'earliest'.");
        }
        warnings.add(full);
    }

    private void requireNotReserved(String topic) {
        if (ServerConfig.isReserved(topic)) {
            throw mistake("The topic " + topic + " belongs to a SQL server or to Kafka. Give another KAFKA_TOPIC.");
        }
    }

    private TopicDefinition creatable(Session session, String name, Map<String, Brokers.TopicFacts> existing) {
        return session.topics().stream()
                .filter(topic -> topic.name().equals(name))
                .filter(topic -> topic.partitions() != null
                        || (topic.partitionsLike() != null && existing.containsKey(topic.partitionsLike())))
                .findFirst()
                .orElseThrow(
                        () -> mistake("The topic " + name + " does not exist. To have it created, give PARTITIONS in"
                                + " the WITH of its stream or table."));
    }

    private List<String> deletedTopics(Session after) {
        Source dropped = statement instanceof Statement.Drop drop && drop.deleteTopic()
                ? state.session().catalog().sources().get(drop.name().text())
                : null;
        if (dropped == null) {
            return List.of();
        }
        String topic = requireNonNull(dropped.topic());
        requireOnlyUser(after, dropped, "deleted");
        return brokers.describe(List.of(topic)).values().stream()
                .map(Brokers.TopicFacts::id)
                .toList();
    }

    private void requireOnlyUser(Session session, Source source, String fate) {
        for (Source other : session.catalog().sources().values()) {
            if (!other.name().equals(source.name()) && Objects.equals(other.topic(), source.topic())) {
                throw mistake("The topic " + source.topic() + " cannot be " + fate + ", because the " + other
                        + " has it too.");
            }
        }
    }

    @SuppressWarnings("ReferenceEquality")
    private StoredPlan plan(PersistentQuery query) {
        StoredPlan.Layout layout = StoredPlan.Layout.of(query);
        Deployment old = state.queries().get(query.id());
        if (old == null) {
            return fresh(query, layout, false);
        }
        StoredPlan kept = new StoredPlan(
                StoredPlan.VERSION,
                query.id(),
                old.application(),
                layout,
                old.query().plan() == query.plan() ? old.plan().failsOnBadRecord() : request.failsOnBadRecord(),
                false,
                old.plan().wholeAt());
        // With the same plan only an index has come or gone, which the application fills by itself.
        if (old.query().plan() == query.plan()) {
            return kept;
        }
        if (layout.hasStateOf(old.plan().layout())) {
            // The stores fit, but the records on their way through a repartition may not.
            refuseTakeOver(query, check(query, kept).refusals().stream());
            return kept;
        }
        if (!query.writes()) {
            return fresh(query, layout, false);
        }
        if (query.sink().isTable()) {
            checkRefill(query);
            warnings.add("The " + query.sink() + " needs other state than before. Its rows are deleted, and computed"
                    + " again from its sources.");
            return fresh(query, layout, true);
        }
        // A stream cannot take back what it has written, so its query goes on from where it is, or not at all.
        DeploymentCheck check = check(query, kept);
        Stream<String> started = check.changes().stream()
                .filter(change -> change.action() == DeploymentCheck.Action.STARTED)
                .map(change -> "The state " + change.store() + " would start empty.");
        refuseTakeOver(query, Stream.concat(check.refusals().stream(), started));
        return kept;
    }

    private void refuseTakeOver(PersistentQuery query, Stream<String> reasons) {
        reasons.findFirst().ifPresent(why -> {
            throw mistake("This query cannot take over from " + query.id() + ". DROP the " + query.sink()
                    + " with DELETE TOPIC and create it again. " + why);
        });
    }

    private StoredPlan fresh(PersistentQuery query, StoredPlan.Layout layout, boolean erases) {
        List<Source> sources = query.plan().sources();
        List<String> topics = Deployment.topicsOf(sources.stream());
        StoredPlan plan = new StoredPlan(
                StoredPlan.VERSION,
                query.id(),
                changes.applications.idFor(query.id()),
                layout,
                request.failsOnBadRecord(),
                erases,
                erases || !query.writes() ? endsOf(topics) : Map.of());
        if (sources.size() > 1) {
            check(query, plan).refusals().stream().findFirst().ifPresent(why -> {
                throw mistake(why);
            });
        }
        if (!erases && "latest".equals(request.get(RequestProperties.OFFSET_RESET))) {
            brokers.skipToEnd(plan.application(), CatalogChanges.streamTopics(sources));
        }
        return plan;
    }

    private void checkRefill(PersistentQuery query) {
        requireOnlyUser(state.session(), query.sink(), "emptied for a query with other state");
        brokers.starts(brokers.partitionsOf(
                        CatalogChanges.streamTopics(query.plan().sources())))
                .forEach((partition, start) -> {
                    if (start > 0) {
                        throw mistake("This query needs other state than " + query.id() + " has, and the topic "
                                + partition.topic()
                                + " no longer has all the records to compute that from. To start from"
                                + " those that it has, DROP the " + query.sink()
                                + " with DELETE TOPIC and create it again.");
                    }
                });
    }

    /** An empty partition has nothing to wait for, and may never get a committed offset. */
    private Map<String, List<Long>> endsOf(List<String> topics) {
        List<TopicPartition> partitions = brokers.partitionsOf(topics);
        Map<TopicPartition, Long> starts = brokers.starts(partitions);
        Map<TopicPartition, Long> ends = brokers.logEnds(partitions);
        Map<String, List<Long>> found = new TreeMap<>();
        for (TopicPartition partition : partitions) {
            long end = ends.getOrDefault(partition, 0L);
            found.computeIfAbsent(partition.topic(), unused -> new ArrayList<>())
                    .add(end > starts.getOrDefault(partition, 0L) ? end : 0);
        }
        return found;
    }

    private DeploymentCheck check(PersistentQuery query, StoredPlan plan) {
        Settings settings = changes.applications.settings(plan.application(), plan.failsOnBadRecord());
        return requireNonNull(DeploymentCheck.of(query.topology(), settings).block());
    }

    private RuntimeException mistake(String reason) {
        return statement == null
                ? new Refusal(Refusal.BAD_STATEMENT, reason)
                : statement.at().error(reason);
    }
}
