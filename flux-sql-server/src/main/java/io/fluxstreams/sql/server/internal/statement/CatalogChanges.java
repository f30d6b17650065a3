package io.fluxstreams.sql.server.internal.statement;

import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.syntax.Statement;
import io.fluxstreams.sql.server.internal.catalog.CatalogEntry;
import io.fluxstreams.sql.server.internal.catalog.CatalogLog;
import io.fluxstreams.sql.server.internal.catalog.CatalogState;
import io.fluxstreams.sql.server.internal.catalog.Deployment;
import io.fluxstreams.sql.server.internal.catalog.Planning;
import io.fluxstreams.sql.server.internal.catalog.StoredPlan;
import io.fluxstreams.sql.server.internal.config.Refusal;
import io.fluxstreams.sql.server.internal.config.RequestProperties;
import io.fluxstreams.sql.server.internal.config.ServerConfig;
import io.fluxstreams.sql.server.internal.kafka.Brokers;
import io.fluxstreams.sql.server.internal.run.Applications;
import io.fluxstreams.sql.server.internal.run.Janitor;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Puts changes into the catalog, one at a time. Thread-safe, and blocking. */
public final class CatalogChanges {
    /** What became of a statement. The entry is null if it changed nothing. */
    record Outcome(@Nullable CatalogEntry entry, long sequence, List<String> warnings) {}

    private static final Duration PATIENCE = Duration.ofMinutes(1);
    private static final Duration CLEANUP_PATIENCE = Duration.ofSeconds(30);

    final ServerConfig config;
    final Brokers brokers;
    final Planning planning;
    final Applications applications;

    private final CatalogLog log;
    private final Janitor janitor;
    private final ReentrantLock turn = new ReentrantLock(true);

    public CatalogChanges(
            ServerConfig config,
            Brokers brokers,
            Planning planning,
            CatalogLog log,
            Applications applications,
            Janitor janitor) {
        this.config = config;
        this.brokers = brokers;
        this.planning = planning;
        this.log = log;
        this.applications = applications;
        this.janitor = janitor;
    }

    /** The topics that are read only as streams. A table needs all of its topic, wherever its query starts. */
    public static List<String> streamTopics(List<Source> sources) {
        List<String> tables = Deployment.topicsOf(sources.stream().filter(Source::isTable));
        return Deployment.topicsOf(sources.stream()).stream()
                .filter(topic -> !tables.contains(topic))
                .toList();
    }

    /** Has a declared table stored from now on, unless a query does that already. */
    public void keep(String table) {
        Predicate<CatalogState> unstored = state -> {
            Source source = state.session().catalog().sources().get(table);
            return source != null && source.isTable() && state.keeperOf(table) == null;
        };
        if (unstored.test(log.latest())) {
            commit(CatalogEntry.Action.KEEP, table, null, config.newRequest(), null, unstored);
        }
    }

    /** Those of a request's variables that a statement names. */
    static Map<String, String> variablesIn(String text, RequestProperties request) {
        Map<String, String> variables = new TreeMap<>(request.variables());
        String upper = text.toUpperCase(Locale.ROOT);
        variables.keySet().removeIf(name -> !upper.contains("${" + name + "}"));
        return variables;
    }

    /** Runs a statement, if a test of the state that it would change says so. */
    Outcome run(
            CatalogEntry.Action action,
            Statement statement,
            RequestProperties request,
            @Nullable String user,
            Predicate<CatalogState> wanted) {
        return commit(action, statement.at().text(), statement, request, user, wanted);
    }

    private Outcome commit(
            CatalogEntry.Action action,
            String text,
            @Nullable Statement statement,
            RequestProperties request,
            @Nullable String user,
            Predicate<CatalogState> wanted) {
        Map<String, String> variables = variablesIn(text, request);
        takeTurn();
        try {
            long deadline = System.nanoTime() + PATIENCE.toNanos();
            do {
                CatalogState state = log.latest();
                if (!wanted.test(state)) {
                    return new Outcome(null, state.sequence(), List.of());
                }
                if (statement instanceof Statement.Create || statement instanceof Statement.InsertSelect) {
                    requireTidy();
                }
                CatalogEntry bare =
                        CatalogEntry.of(state.sequence() + 1, user, action, text, variables, request.planning());
                ChangeDraft draft = new ChangeDraft(this, state, bare, statement, request);
                CatalogEntry entry = draft.prepare();
                if (entry == null) {
                    return new Outcome(null, state.sequence(), List.of());
                }
                if (log.append(entry)) {
                    draft.registerResults();
                    return finish(state, entry, draft.warnings());
                }
            } while (deadline - System.nanoTime() > 0);
            throw new Refusal(Refusal.UNAVAILABLE, "Other servers kept changing the catalog first. Try again.");
        } finally {
            turn.unlock();
        }
    }

    /** A new source must not take over a topic that an ended query still writes, or that is about to be deleted. */
    private void requireTidy() {
        if (!janitor.finish(CLEANUP_PATIENCE)) {
            throw new Refusal(
                    Refusal.UNAVAILABLE, "A query that has ended has not stopped on every server yet. Try again.");
        }
    }

    private Outcome finish(CatalogState before, CatalogEntry entry, List<String> planned) {
        List<String> warnings = new ArrayList<>(planned);
        String later = "The statement has taken effect, but what it ended is yet to be stopped and deleted.";
        try {
            if (!janitor.finish(CLEANUP_PATIENCE)
                    || !Brokers.waitUntil(() -> haveTakenOver(before, entry), CLEANUP_PATIENCE)) {
                warnings.add(later);
            } else if (!entry.deletedTopics().isEmpty()
                    && brokers.topicIds().values().containsAll(entry.deletedTopics())) {
                warnings.add("The brokers have not deleted the topic. The server's log says why.");
            }
        } catch (Refusal e) {
            warnings.add(later + " " + config.withoutSecrets(String.valueOf(e.getMessage())));
        }
        entry.queries().stream().filter(StoredPlan::erases).forEach(plan -> janitor.erase(plan.application()));
        return new Outcome(entry, entry.sequence(), warnings);
    }

    /** Until a query that was replaced has left its group on every server, it could take records that are sent now. */
    private boolean haveTakenOver(CatalogState before, CatalogEntry entry) {
        return entry.queries().stream().noneMatch(plan -> {
            Deployment old = before.queries().get(plan.id());
            Deployment now = log.state().queries().get(plan.id());
            return old != null
                    && now != null
                    && !old.clientPrefix().equals(now.clientPrefix())
                    && brokers.hasMembers(old.application(), old.clientPrefix());
        });
    }

    private void takeTurn() {
        try {
            if (!turn.tryLock(PATIENCE.toMillis(), TimeUnit.MILLISECONDS)) {
                throw new Refusal(Refusal.UNAVAILABLE, "Earlier statements are still running. Try again.");
            }
        } catch (InterruptedException e) {
            throw Refusal.interrupted(e);
        }
    }
}
