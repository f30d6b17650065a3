package io.fluxstreams.sql.server.internal.query;

import io.fluxstreams.query.internal.http.Problem;
import io.fluxstreams.sql.error.StatementException;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.plan.QueryPlan;
import io.fluxstreams.sql.internal.session.Session;
import io.fluxstreams.sql.internal.syntax.Query;
import io.fluxstreams.sql.internal.syntax.Script;
import io.fluxstreams.sql.internal.syntax.ServerCommand;
import io.fluxstreams.sql.internal.syntax.Statement;
import io.fluxstreams.sql.internal.topology.Lookup;
import io.fluxstreams.sql.internal.topology.RecordQuery;
import io.fluxstreams.sql.server.internal.catalog.CatalogLog;
import io.fluxstreams.sql.server.internal.catalog.CatalogState;
import io.fluxstreams.sql.server.internal.catalog.Deployment;
import io.fluxstreams.sql.server.internal.catalog.Planning;
import io.fluxstreams.sql.server.internal.config.Refusal;
import io.fluxstreams.sql.server.internal.config.RequestProperties;
import io.fluxstreams.sql.server.internal.config.ServerConfig;
import io.fluxstreams.sql.server.internal.config.ServerLimit;
import io.fluxstreams.sql.server.internal.config.Users;
import io.fluxstreams.sql.server.internal.kafka.Brokers;
import io.fluxstreams.sql.server.internal.kafka.TopicReader;
import io.fluxstreams.sql.server.internal.run.Applications;
import io.fluxstreams.sql.server.internal.run.Janitor;
import io.fluxstreams.sql.server.internal.statement.CatalogChanges;
import io.fluxstreams.sql.server.internal.statement.StatementService;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.view.TableEvent;
import io.fluxstreams.view.Watch;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/** Plans each query in the cheapest way that it allows, and holds it to the server's limits. Thread-safe. */
public final class QueryService implements StatementService.PushQueries, AutoCloseable {
    private record Open(String text, Users.User user, Sinks.Empty<Void> end) {}

    /** All that decides which events a query makes of a table's changes. */
    private record Meaning(
            String text, Map<String, String> variables, Map<String, String> properties, Map<String, SqlType> types) {}

    private final ServerConfig config;
    private final CatalogLog log;
    private final Planning planning;
    private final CatalogChanges changes;
    private final TableAccess tables;
    private final TopicQueries topics;
    private final TransientQueries transients;
    private final Quota pulls;
    private final Quota pushes;
    private final Map<String, Open> open = new ConcurrentHashMap<>();
    private final String idPrefix =
            "TRANSIENT_" + UUID.randomUUID().toString().substring(0, 8).toUpperCase(Locale.ROOT) + "_";
    private final AtomicLong ids = new AtomicLong();
    private volatile boolean closed;

    public QueryService(
            ServerConfig config,
            Brokers brokers,
            CatalogLog log,
            Planning planning,
            CatalogChanges changes,
            TableAccess tables,
            Applications applications,
            Janitor janitor,
            MeterRegistry meters) {
        this.config = config;
        this.log = log;
        this.planning = planning;
        this.changes = changes;
        this.tables = tables;
        this.topics = new TopicQueries(config, brokers, meters);
        this.transients = new TransientQueries(config, brokers, applications, janitor);
        this.pulls = new Quota(config, ServerLimit.PULL_QUERIES, "pull queries");
        this.pushes = new Quota(config, ServerLimit.PUSH_QUERIES, "push queries");
    }

    /**
     * Plans a SELECT or a PRINT, which SET and DEFINE may precede. It can block.
     *
     * @param after the sequence number of a statement that must have taken effect
     */
    public QueryAnswer plan(String text, RequestProperties request, Users.User user, long after) {
        Statement statement = parse(text, request);
        CatalogState known = log.state().sequence() < after || log.problem() != null ? log.latest() : log.state();
        QueryAnswer answer;
        try {
            answer = plan(statement, request, known);
        } catch (StatementException e) {
            // Another server may just have created what the query names.
            CatalogState latest = log.latest();
            if (latest.sequence() == known.sequence()) {
                throw e;
            }
            answer = plan(statement, request, latest);
        }
        String id = idPrefix + ids.incrementAndGet();
        Flux<QueryEvent> events = upTo(answer.limit(), answer.events());
        return answer.with(
                id,
                answer.kind() == QueryAnswer.Kind.PULL
                        ? pulls.around(bounded(events))
                        : pushes.around(listed(id, statement.at().text() + ";", user, events)));
    }

    @Override
    public Map<String, String> list() {
        Map<String, String> texts = new TreeMap<>();
        open.forEach((id, query) -> texts.put(id, query.text()));
        return texts;
    }

    @Override
    public boolean close(String id) {
        Open query = open.get(id);
        return query != null && query.end().tryEmitEmpty().isSuccess();
    }

    /** Ends a push query. A user who may only read can end no other's. */
    public void close(String id, Users.User user) {
        Open query = open.get(id);
        if (query == null) {
            throw new Refusal(Refusal.BAD_REQUEST, "This server runs no push query " + Problem.quote(id) + ".");
        } else if (!query.user().equals(user)) {
            user.requireWrite();
        }
        close(id);
    }

    /** Ends the push queries with an error, so that their clients resume elsewhere. */
    public void endAll() {
        closed = true;
        open.values().forEach(query -> query.end().tryEmitError(stopping()));
    }

    /** Waits for the queries' consumers and applications to close. */
    @Override
    public void close() {
        endAll();
        Brokers.waitUntil(() -> topics.quota.isUnused() && transients.quota.isUnused(), Duration.ofSeconds(30));
    }

    private static Statement parse(String text, RequestProperties request) {
        Script script = new Script(text);
        Statement statement = script.next(request.variables());
        while (statement != null && StatementService.setUp(statement, request)) {
            statement = script.next(request.variables());
        }
        if (statement == null) {
            throw new Refusal(Refusal.BAD_STATEMENT, "There is no query in the request.");
        }
        Statement second = script.next(request.variables());
        if (second != null) {
            throw second.at().error("Only one query can be given here.");
        }
        return statement;
    }

    private QueryAnswer plan(Statement statement, RequestProperties request, CatalogState state) {
        Session session = planning.scratch(state, request);
        boolean fromStart = "earliest".equals(request.get(RequestProperties.OFFSET_RESET));
        if (statement instanceof Statement.ForServer
                && ServerCommand.of(statement, request.variables()) instanceof ServerCommand.Print print) {
            return topics.print(print, session, fromStart);
        }
        if (!(statement instanceof Statement.Select select)) {
            throw statement.at().error("Only SELECT and PRINT give rows. Send other statements to /ksql.");
        }
        Query query = select.query();
        Source table = session.catalog().sources().get(query.from().source().text());
        if (table == null || !table.isTable() || query.from().isSubquery()) {
            return unstored(query, session, request, fromStart);
        }
        Deployment keeper = state.keeperOf(table.name());
        Lookup lookup;
        try {
            if (keeper == null) {
                session.keep(table.name());
            }
            lookup = query.emit() == null ? session.pull(select, Map.of()) : session.lookup(select, Map.of());
        } catch (StatementException e) {
            if (query.emit() == null) {
                throw e;
            }
            return unstored(query, session, request, fromStart);
        }
        if (keeper == null) {
            changes.keep(table.name());
            return plan(statement, request, log.state());
        }
        return query.emit() == null
                ? QueryAnswer.of(
                        QueryAnswer.Kind.PULL,
                        lookup.type(),
                        query.limit(),
                        tables.read(keeper, running -> lookup.rows(running.app()))
                                .map(row -> new QueryEvent.Put(null, row)))
                : subscription(
                        select,
                        table,
                        keeper,
                        lookup,
                        request,
                        session.catalog().types());
    }

    private QueryAnswer subscription(
            Statement.Select select,
            Source table,
            Deployment keeper,
            Lookup lookup,
            RequestProperties request,
            Map<String, SqlType> types) {
        Query query = select.query();
        String token = request.given().get(RequestProperties.RESUME_TOKEN);
        boolean changesOnly = "latest".equals(request.given().get(RequestProperties.OFFSET_RESET));
        UnaryOperator<Watch<Object>> start = watch -> (changesOnly ? watch.changesOnly() : watch).resumeFrom(token);
        Meaning meaning = new Meaning(select.at().text(), Map.copyOf(request.variables()), request.planning(), types);
        // A limit could fall within a batch.
        Flux<QueryEvent> changed = query.limit() == null
                ? tables.read(keeper, running -> lookup.batches(running.app(), start))
                        .map(batch -> new QueryEvent.Batch(meaning, batch.<QueryEvent>mapNotNull(QueryService::event)))
                : tables.read(keeper, running -> lookup.changes(running.app(), start))
                        .mapNotNull(QueryService::event);
        Flux<QueryEvent> events = changed.concatWith(Mono.error(() -> new Refusal(
                Refusal.UNAVAILABLE, "The query " + keeper.id() + " has stopped on this server. Run this one again.")));
        List<String> key = table.keyType().fields().stream().map(Field::name).toList();
        return QueryAnswer.ofTable(query, lookup.type(), key, table.window() != null, events);
    }

    private QueryAnswer unstored(Query query, Session session, RequestProperties request, boolean fromStart) {
        Query unlimited = new Query(
                query.with(),
                query.distinct(),
                query.items(),
                query.from(),
                query.joins(),
                query.window(),
                query.where(),
                query.groupBy(),
                query.partitionBy(),
                query.having(),
                query.qualify(),
                query.orderBy(),
                query.emit(),
                null,
                query.offset(),
                query.at());
        // Under ORDER BY, a limit says which rows the result has, and not when the query ends.
        Query planned = query.orderBy().isEmpty() ? unlimited : query;
        Query answered = query.orderBy().isEmpty() ? query : unlimited;
        QueryPlan plan = session.planPush(new Statement.Select(planned, query.at()), Map.of());
        RecordQuery simple = RecordQuery.of(plan.root());
        if (simple != null) {
            TopicReader.Range range = query.emit() == null
                    ? TopicReader.Range.PAST
                    : fromStart ? TopicReader.Range.ALL : TopicReader.Range.FUTURE;
            return QueryAnswer.of(
                    query.emit() == null ? QueryAnswer.Kind.PULL : QueryAnswer.Kind.STREAM,
                    plan.root().row(),
                    answered.limit(),
                    topics.select(simple, session.codecs(), range, request.failsOnBadRecord()));
        } else if (query.emit() == null) {
            throw query.at()
                    .error("Without EMIT CHANGES, a query reads one table, or filters one stream. Add EMIT CHANGES,"
                            + " or put this in a CREATE TABLE ... AS and query that.");
        }
        return transients.plan(answered, plan, session, fromStart, request.failsOnBadRecord());
    }

    private static @Nullable QueryEvent event(TableEvent<Object, Row> event) {
        if (event instanceof TableEvent.Upsert<Object, Row> upsert) {
            return new QueryEvent.Put(QueryEvent.keyOf(upsert.key()), upsert.value());
        } else if (event instanceof TableEvent.Delete<Object, Row> delete) {
            return new QueryEvent.Remove(QueryEvent.keyOf(delete.key()));
        } else if (event instanceof TableEvent.Progress<Object, Row> progress) {
            return progress.token().isEmpty() ? null : new QueryEvent.Token(progress.token());
        }
        return event instanceof TableEvent.Reset
                ? new QueryEvent.Reset()
                : event instanceof TableEvent.Ready ? new QueryEvent.Ready() : null;
    }

    private static Flux<QueryEvent> upTo(long limit, Flux<QueryEvent> events) {
        AtomicLong rows = new AtomicLong();
        return limit == 0
                ? Flux.empty()
                : events.takeUntil(event -> event instanceof QueryEvent.Put && rows.incrementAndGet() >= limit);
    }

    /** A pull query that meets a limit fails, so that no client takes a part for the whole. */
    private Flux<QueryEvent> bounded(Flux<QueryEvent> events) {
        int most = config.limit(ServerLimit.PULL_ROWS);
        Duration longest = config.duration(ServerLimit.PULL_MILLIS);
        AtomicLong rows = new AtomicLong();
        return events.doOnNext(event -> {
                    if (event instanceof QueryEvent.Put && rows.incrementAndGet() > most) {
                        throw new Refusal(
                                Refusal.TOO_LARGE,
                                "The query has more than the " + most + " rows that " + ServerLimit.PULL_ROWS.property()
                                        + " allows. Add WHERE or LIMIT.");
                    }
                })
                .transform(flux -> until(
                        flux,
                        Mono.delay(longest)
                                .then(Mono.error(() -> new Refusal(
                                        Refusal.TOO_SLOW,
                                        "The query took more than the " + longest.toMillis() + " ms that "
                                                + ServerLimit.PULL_MILLIS.property() + " allows.")))));
    }

    private Flux<QueryEvent> listed(String id, String text, Users.User user, Flux<QueryEvent> events) {
        return Flux.using(
                () -> {
                    Open query = new Open(text, user, Sinks.empty());
                    open.put(id, query);
                    return query;
                },
                query -> closed
                        ? Flux.error(stopping())
                        : until(events, query.end().asMono()),
                query -> open.remove(id));
    }

    /** Ends as the signal does, and cancels the events then, also if that is an error. */
    private static Flux<QueryEvent> until(Flux<QueryEvent> events, Mono<Void> signal) {
        AtomicReference<Throwable> failure = new AtomicReference<>();
        return events.takeUntilOther(signal.doOnError(failure::set).onErrorComplete())
                .concatWith(Mono.defer(() -> Mono.justOrEmpty(failure.get()).flatMap(Mono::error)));
    }

    private static Refusal stopping() {
        return new Refusal(Refusal.UNAVAILABLE, "The server is stopping. Run the query again.");
    }
}
