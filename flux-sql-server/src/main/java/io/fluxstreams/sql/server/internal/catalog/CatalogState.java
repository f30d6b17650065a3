package io.fluxstreams.sql.server.internal.catalog;

import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.session.PersistentQuery;
import io.fluxstreams.sql.internal.session.Session;
import io.fluxstreams.sql.internal.syntax.Name;
import io.fluxstreams.sql.internal.syntax.ServerCommand;
import io.fluxstreams.sql.internal.syntax.Statement;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The catalog after some number of entries. Immutable: its session is only ever copied.
 *
 * @param statements the latest CREATE of each stream and table
 */
public record CatalogState(
        long sequence, Session session, Map<String, Deployment> queries, Map<String, String> statements) {

    public static CatalogState empty(Planning planning) {
        return new CatalogState(0, planning.empty(), Map.of(), Map.of());
    }

    /** Does to a copy of the session what an entry says. A statement that is given is the entry's, already parsed. */
    public static void run(Session session, CatalogEntry entry, @Nullable Statement statement) {
        entry.topics().forEach(session::addTopic);
        if (entry.action() == CatalogEntry.Action.KEEP) {
            session.keep(entry.text());
        } else if (statement != null && !(statement instanceof Statement.ForServer)) {
            if (statement instanceof Statement.Alter alter) {
                session.release(alter.name().text());
            }
            session.change(statement);
        }
    }

    /** The query that stores a table. */
    public @Nullable Deployment keeperOf(String table) {
        for (Deployment deployment : queries.values()) {
            Source sink = deployment.query().sink();
            if (sink.isTable() && sink.name().equals(table)) {
                return deployment;
            }
        }
        return null;
    }

    /** The queries of a session that are not those of this state. */
    @SuppressWarnings("ReferenceEquality")
    public List<PersistentQuery> changedIn(Session next) {
        return next.queries().stream()
                .filter(query -> {
                    Deployment old = queries.get(query.id());
                    return old == null || old.query() != query;
                })
                .toList();
    }

    /** The state after the next entry. */
    public CatalogState after(CatalogEntry entry, Planning planning) {
        Session next = planning.replaying(this, entry);
        Statement statement = parse(next, entry);
        run(next, entry, statement);

        Map<String, Deployment> deployed = new LinkedHashMap<>(queries);
        deployed.keySet()
                .retainAll(next.queries().stream().map(PersistentQuery::id).collect(Collectors.toSet()));
        List<PersistentQuery> changed = changedIn(next);
        List<String> ids = changed.stream().map(PersistentQuery::id).toList();
        if (!ids.equals(entry.queries().stream().map(StoredPlan::id).toList())) {
            throw new IllegalArgumentException("It would now start other queries than it did: " + ids + ".");
        }
        for (int i = 0; i < ids.size(); i++) {
            deployed.put(ids.get(i), deploy(changed.get(i), entry.queries().get(i)));
        }
        if (statement instanceof Statement.ForServer server
                && ServerCommand.of(server, entry.variables()) instanceof ServerCommand.Pause pause) {
            Name only = pause.id();
            deployed.replaceAll(
                    (id, query) -> only == null || only.text().equals(id) ? query.pausing(pause.paused()) : query);
        }
        if (entry.action() == CatalogEntry.Action.ERASED) {
            deployed.replaceAll((id, query) -> query.application().equals(entry.text()) ? query.erased() : query);
        } else if (entry.action() == CatalogEntry.Action.FILLED) {
            deployed.replaceAll((id, query) -> query.application().equals(entry.text()) ? query.filled() : query);
        }

        Map<String, String> created = new HashMap<>(statements);
        created.keySet().retainAll(next.catalog().sources().keySet());
        if (statement instanceof Statement.Create create
                && !(create.ifNotExists()
                        && statements.containsKey(create.name().text()))) {
            created.put(create.name().text(), entry.text());
        }
        return new CatalogState(entry.sequence(), next, Collections.unmodifiableMap(deployed), Map.copyOf(created));
    }

    static @Nullable Statement parse(Session session, CatalogEntry entry) {
        return switch (entry.action()) {
            case STATEMENT, FILE -> session.parse(entry.text());
            case KEEP, ERASED, FILLED -> null;
        };
    }

    /** The state after an entry that is not run, without any earlier definition of the name that it defines. */
    CatalogState passingOver(CatalogEntry entry, @Nullable String defined, Planning planning) {
        Session next = planning.replaying(this, entry);
        Map<String, String> created = new HashMap<>(statements);
        if (defined != null) {
            next.forget(defined);
            created.remove(defined);
        }
        Map<String, Deployment> deployed = new LinkedHashMap<>(queries);
        deployed.keySet()
                .retainAll(next.queries().stream().map(PersistentQuery::id).collect(Collectors.toSet()));
        return new CatalogState(entry.sequence(), next, Collections.unmodifiableMap(deployed), Map.copyOf(created));
    }

    /** The state after a CREATE ... AS that cannot be planned: its result is as the entry stored it, and no query writes it. */
    CatalogState standingIn(CatalogEntry entry, String why, Planning planning) {
        Session next = planning.replaying(this, entry);
        StoredPlan plan = entry.queries().get(0);
        Source result = plan.layout().result().toResult(next);
        Map<String, Deployment> deployed = new LinkedHashMap<>(queries);
        deployed.put(plan.id(), deploy(next.standIn(plan.id(), result), plan, why));
        Map<String, String> created = new HashMap<>(statements);
        created.put(result.name(), entry.text());
        return new CatalogState(entry.sequence(), next, Collections.unmodifiableMap(deployed), Map.copyOf(created));
    }

    CatalogState with(String id, boolean paused, boolean erasing) {
        Map<String, Deployment> deployed = new LinkedHashMap<>(queries);
        deployed.computeIfPresent(
                id, (unused, old) -> new Deployment(old.query(), old.plan(), paused, erasing, old.refusal()));
        return new CatalogState(sequence, session, Collections.unmodifiableMap(deployed), statements);
    }

    /** With the same plan only an index has changed, which gets no query to run that could not. */
    @SuppressWarnings("ReferenceEquality")
    private Deployment deploy(PersistentQuery query, StoredPlan plan) {
        Deployment old = queries.get(query.id());
        boolean stillRefused =
                old != null && old.refusal() != null && old.query().plan() == query.plan();
        return deploy(query, plan, old != null && stillRefused ? old.refusal() : plan.mismatch(query));
    }

    private Deployment deploy(PersistentQuery query, StoredPlan plan, @Nullable String refusal) {
        Deployment old = queries.get(query.id());
        boolean erasing = (old != null && old.application().equals(plan.application())) ? old.erasing() : plan.erases();
        return new Deployment(query, plan, old != null && old.paused(), erasing, refusal);
    }
}
