package io.fluxstreams.sql.server.internal.query;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.Topology;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.sql.internal.plan.QueryPlan;
import io.fluxstreams.sql.internal.session.Session;
import io.fluxstreams.sql.internal.syntax.Query;
import io.fluxstreams.sql.server.internal.config.ServerConfig;
import io.fluxstreams.sql.server.internal.config.ServerLimit;
import io.fluxstreams.sql.server.internal.kafka.Brokers;
import io.fluxstreams.sql.server.internal.run.Applications;
import io.fluxstreams.sql.server.internal.run.Janitor;
import io.fluxstreams.sql.server.internal.statement.CatalogChanges;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.Row;
import java.util.List;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Push queries that join or aggregate. Each is an application of its own, which is deleted when the query ends. */
final class TransientQueries {
    final Quota quota;

    private final Brokers brokers;
    private final Applications applications;
    private final Janitor janitor;

    TransientQueries(ServerConfig config, Brokers brokers, Applications applications, Janitor janitor) {
        this.brokers = brokers;
        this.applications = applications;
        this.janitor = janitor;
        this.quota = new Quota(config, ServerLimit.TRANSIENT_APPLICATIONS, "push queries that join or aggregate");
    }

    QueryAnswer plan(Query query, QueryPlan plan, Session session, boolean fromStart, boolean failsOnBadRecord) {
        Topology.Builder builder = Topology.builder();
        boolean table = plan.root().isTable();
        Flux<QueryEvent> changes = session.push(builder, plan).toFlux().mapNotNull(record -> event(record, table));
        Topology topology = builder.build();
        String id = applications.transientId();
        Flux<QueryEvent> events = Flux.usingWhen(
                Mono.fromCallable(() -> {
                    FluxStreams app = applications.create(topology, id, failsOnBadRecord);
                    quota.take();
                    return app;
                }),
                app -> Mono.fromRunnable(() -> {
                            if (!fromStart) {
                                brokers.skipToEnd(id, CatalogChanges.streamTopics(plan.sources()));
                            }
                        })
                        .subscribeOn(Schedulers.boundedElastic())
                        .then(Mono.<QueryEvent>just(new QueryEvent.Started()))
                        .concatWith(Flux.merge(1, changes, app.start().cast(QueryEvent.class))),
                app -> app.stop().onErrorComplete().doOnTerminate(() -> {
                    janitor.retire(id);
                    quota.release();
                }));
        if (!table) {
            return QueryAnswer.of(QueryAnswer.Kind.STREAM, plan.root().row(), query.limit(), events);
        }
        List<Field> key = plan.root().key().type().fields();
        List<String> names = query.groupBy().size() == key.size()
                ? query.groupBy().stream().map(QueryAnswer::nameOf).toList()
                : key.stream().map(Field::name).toList();
        return QueryAnswer.ofTable(
                query, plan.root().row(), names, plan.root().key().window() != null, events);
    }

    private static @Nullable QueryEvent event(StreamRecord<Object, Row> record, boolean table) {
        Row row = record.value();
        if (row == null) {
            return table ? new QueryEvent.Remove(QueryEvent.keyOf(record.key())) : null;
        }
        return new QueryEvent.Put(table ? QueryEvent.keyOf(record.key()) : null, row);
    }
}
