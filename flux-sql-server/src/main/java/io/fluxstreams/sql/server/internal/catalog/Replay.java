package io.fluxstreams.sql.server.internal.catalog;

import io.fluxstreams.sql.error.StatementException;
import io.fluxstreams.sql.internal.syntax.Name;
import io.fluxstreams.sql.internal.syntax.ServerCommand;
import io.fluxstreams.sql.internal.syntax.Statement;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Builds the catalog from its entries, on one thread.
 *
 * <p>A statement may no longer be plannable, as when its function's class has been removed. If it is a CREATE ... AS,
 * the result that its entry stored stands in for it, so that readers and indexes are planned as they were. Anything else
 * is left out, and so is all that is defined on top of it. That does no harm if later entries drop or replace those
 * things. Until they have, the state is incomplete and must not be used.
 */
public final class Replay {
    /** What the catalog knows of a query, even of one that is left out. */
    public record Progress(StoredPlan plan, boolean paused, boolean erasing) {}

    private final Planning planning;

    /** The streams, tables and views that are left out, each with the reason. */
    private final Map<String, String> names = new LinkedHashMap<>();

    /** The same for the results that stand in for their statements. */
    private final Map<String, String> standIns = new LinkedHashMap<>();

    /** The same for the queries of INSERT INTO, by id. */
    private final Map<String, String> inserts = new LinkedHashMap<>();

    /** The queries that are left out, by id. */
    private final Map<String, Progress> queries = new LinkedHashMap<>();

    private CatalogState state;

    public Replay(Planning planning) {
        this.planning = planning;
        this.state = CatalogState.empty(planning);
    }

    public CatalogState state() {
        return state;
    }

    /** Why the state is incomplete, or null if it is not. */
    public @Nullable String missing() {
        return Stream.of(names, standIns, inserts)
                .flatMap(reasons -> reasons.entrySet().stream())
                .map(left -> Name.quoted(left.getKey()) + " cannot be planned: " + left.getValue())
                .findFirst()
                .orElse(null);
    }

    /** All queries, with those that are left out. */
    public List<Progress> queries() {
        return Stream.concat(state.queries().values().stream().map(Replay::progressOf), queries.values().stream())
                .toList();
    }

    /** Takes the next entry, or throws if no later one could make up for it. */
    public void apply(CatalogEntry entry) {
        Statement statement = CatalogState.parse(planning.replaying(state, entry), entry);
        String defined = definedBy(statement);
        if (defined != null && names.containsKey(defined) && !replaces(statement)) {
            // IF NOT EXISTS found it.
            state = state.passingOver(entry, null, planning);
            return;
        }
        if (defined == null && !(statement instanceof Statement.InsertSelect) && changesLeftOut(entry)) {
            entry.queries().forEach(plan -> queries.put(plan.id(), next(queries.get(plan.id()), plan)));
            state = state.passingOver(entry, null, planning);
            return;
        }
        try {
            state = state.after(entry, planning);
            if (replaces(statement)) {
                standIns.remove(defined);
            }
            if (defined != null && names.remove(defined) != null) {
                takeBack(defined, entry);
            }
        } catch (StatementException e) {
            if (statement instanceof Statement.Create create && create.query() != null && !names.containsKey(defined)) {
                String why = String.valueOf(e.getMessage());
                state = state.standingIn(entry, why, planning);
                standIns.put(create.name().text(), why);
            } else {
                leaveOut(entry, statement, defined, e);
            }
        }
        standIns.keySet().retainAll(state.session().catalog().sources().keySet());
        if (missing() != null) {
            follow(entry, statement);
        }
    }

    private void leaveOut(
            CatalogEntry entry, @Nullable Statement statement, @Nullable String defined, StatementException failure) {
        String why = String.valueOf(failure.getMessage());
        if (defined != null) {
            names.put(defined, why);
        } else if (statement instanceof Statement.InsertSelect) {
            entry.queries().forEach(plan -> inserts.put(plan.id(), why));
        } else if (!concernsLeftOut(statement)) {
            throw failure;
        }
        Map<String, Progress> before = new LinkedHashMap<>(queries);
        state.queries().forEach((id, query) -> before.put(id, progressOf(query)));
        if (defined != null) {
            endOwner(defined);
        }
        for (StoredPlan plan : entry.queries()) {
            queries.put(plan.id(), next(before.get(plan.id()), plan));
        }
        state = state.passingOver(entry, defined, planning);
    }

    private boolean concernsLeftOut(@Nullable Statement statement) {
        if (statement instanceof Statement.Drop drop) {
            return names.containsKey(drop.name().text());
        } else if (statement instanceof Statement.DropView drop) {
            return names.containsKey(drop.name().text());
        } else if (statement instanceof Statement.Alter alter) {
            return names.containsKey(alter.name().text());
        } else if (statement instanceof Statement.CreateIndex index) {
            return names.containsKey(index.table().text());
        }
        return statement instanceof Statement.Terminate terminate
                && queries.keySet().stream().anyMatch(id -> selects(terminate.id(), id));
    }

    /** Whether an entry stores a table that is left out, or changes its indexes. */
    private boolean changesLeftOut(CatalogEntry entry) {
        return entry.queries().stream()
                .anyMatch(plan -> names.containsKey(plan.layout().result().name()));
    }

    /** A replacement can be planned. It inherits what the query that was left out had. */
    private void takeBack(String name, CatalogEntry entry) {
        for (StoredPlan plan : entry.queries()) {
            Progress progress = next(queries.get(plan.id()), plan);
            state = state.with(plan.id(), progress.paused(), progress.erasing());
        }
        endOwner(name);
    }

    /** Does to what is left out what an entry says. */
    private void follow(CatalogEntry entry, @Nullable Statement statement) {
        if (statement instanceof Statement.Drop drop) {
            names.remove(drop.name().text());
            endOwner(drop.name().text());
        } else if (statement instanceof Statement.DropView drop) {
            names.remove(drop.name().text());
        } else if (statement instanceof Statement.Alter alter) {
            endOwner(alter.name().text());
        } else if (statement instanceof Statement.Terminate terminate) {
            queries.keySet().removeIf(id -> selects(terminate.id(), id));
            inserts.keySet().retainAll(queries.keySet());
        } else if (statement instanceof Statement.ForServer server
                && ServerCommand.of(server, entry.variables()) instanceof ServerCommand.Pause pause) {
            queries.replaceAll((id, query) ->
                    selects(pause.id(), id) ? new Progress(query.plan(), pause.paused(), query.erasing()) : query);
        } else if (entry.action() == CatalogEntry.Action.ERASED) {
            queries.replaceAll((id, query) -> query.plan().application().equals(entry.text())
                    ? new Progress(query.plan(), query.paused(), false)
                    : query);
        } else if (entry.action() == CatalogEntry.Action.FILLED) {
            queries.replaceAll((id, query) -> query.plan().application().equals(entry.text())
                    ? new Progress(query.plan().filled(), query.paused(), query.erasing())
                    : query);
        }
    }

    private void endOwner(String name) {
        queries.values()
                .removeIf(query -> !inserts.containsKey(query.plan().id())
                        && query.plan().layout().result().name().equals(name));
    }

    private static Progress next(@Nullable Progress old, StoredPlan plan) {
        if (old == null) {
            return new Progress(plan, false, plan.erases());
        }
        boolean same = old.plan().application().equals(plan.application());
        return new Progress(plan, old.paused(), same ? old.erasing() : plan.erases());
    }

    private static Progress progressOf(Deployment query) {
        return new Progress(query.plan(), query.paused(), query.erasing());
    }

    private static boolean selects(@Nullable Name only, String id) {
        return only == null || only.text().equals(id);
    }

    private static boolean replaces(@Nullable Statement statement) {
        return (statement instanceof Statement.Create create && !create.ifNotExists())
                || (statement instanceof Statement.CreateView view && !view.ifNotExists());
    }

    private static @Nullable String definedBy(@Nullable Statement statement) {
        if (statement instanceof Statement.CreateView create) {
            return create.view().name().text();
        }
        return statement instanceof Statement.Create create ? create.name().text() : null;
    }
}
