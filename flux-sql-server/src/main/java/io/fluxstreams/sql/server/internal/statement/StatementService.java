package io.fluxstreams.sql.server.internal.statement;

import static java.util.Objects.requireNonNullElse;

import io.fluxstreams.query.internal.http.Problem;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.session.Insert;
import io.fluxstreams.sql.internal.session.Session;
import io.fluxstreams.sql.internal.syntax.Name;
import io.fluxstreams.sql.internal.syntax.Script;
import io.fluxstreams.sql.internal.syntax.ServerCommand;
import io.fluxstreams.sql.internal.syntax.Statement;
import io.fluxstreams.sql.server.internal.catalog.CatalogEntry;
import io.fluxstreams.sql.server.internal.catalog.CatalogLog;
import io.fluxstreams.sql.server.internal.catalog.CatalogState;
import io.fluxstreams.sql.server.internal.config.Refusal;
import io.fluxstreams.sql.server.internal.config.RequestProperties;
import io.fluxstreams.sql.server.internal.config.ServerConfig;
import io.fluxstreams.sql.server.internal.config.ServerLimit;
import io.fluxstreams.sql.server.internal.config.Users;
import io.fluxstreams.sql.server.internal.kafka.Brokers;
import io.fluxstreams.sql.server.internal.run.Supervisor;
import io.fluxstreams.sql.type.Row;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ArrayNode;

/** Runs the statements of {@code /ksql}, one after the other. Thread-safe, and blocking. */
public final class StatementService {
    /** The push queries of this server. */
    public interface PushQueries {
        /** Each one's text, by its id. */
        Map<String, String> list();

        /** Ends one, and gives whether there was one of this id. */
        boolean close(String id);
    }

    private static final int MOST_STATEMENTS = 10_000;

    private final ServerConfig config;
    private final Brokers brokers;
    private final CatalogLog log;
    private final CatalogChanges changes;
    private final PushQueries pushQueries;
    private final ReportEntities reports;
    private final Assertions assertions;

    public StatementService(CatalogLog log, CatalogChanges changes, Supervisor supervisor, PushQueries pushQueries) {
        this.config = changes.config;
        this.brokers = changes.brokers;
        this.log = log;
        this.changes = changes;
        this.pushQueries = pushQueries;
        this.reports = new ReportEntities(config, brokers, new QueryReports(brokers, supervisor, pushQueries::list));
        this.assertions = new Assertions(config, brokers);
    }

    /**
     * Runs a script and gives its entities. A mistake of syntax anywhere stops it before it begins.
     *
     * @throws StatementFailure for any failure
     */
    public ArrayNode execute(String text, RequestProperties request, Users.User user) {
        ArrayNode entities = Entity.JSON.createArrayNode();
        String current = text;
        long deadline =
                System.nanoTime() + config.duration(ServerLimit.SCRIPT_MILLIS).toNanos();
        boolean changed = false;
        try {
            for (Statement statement : parse(text, request.variables())) {
                current = statement.at().text() + ";";
                if (System.nanoTime() - deadline > 0) {
                    throw new Refusal(
                            Refusal.TOO_SLOW,
                            "The request has taken all the time that " + ServerLimit.SCRIPT_MILLIS.property()
                                    + " allows. Send the rest, from this statement on.");
                }
                Entity entity = run(statement, request, user);
                changed |= statement instanceof Statement.InsertValues
                        || statement instanceof Statement.Delete
                        || (entity != null && entity.node.has("commandStatus"));
                if (entity != null) {
                    entities.add(entity.warn(request.takeWarnings()).node);
                }
            }
            return entities;
        } catch (RuntimeException e) {
            Refusal refusal = Refusal.of(e);
            // A client that tries again sends the whole request.
            if (changed && (refusal.code() == Refusal.UNAVAILABLE || refusal.code() == Refusal.TOO_MANY)) {
                refusal = new Refusal(
                        Refusal.FAILED,
                        refusal.getMessage()
                                + " The statements before this one have taken effect, so send only the rest.",
                        refusal);
            }
            throw new StatementFailure(refusal, current, entities);
        }
    }

    /** A writer for {@code /inserts-stream}. The name is as in a statement. */
    public RowWriter writerFor(String name, Users.User user) {
        user.requireWrite();
        Session session = changes.planning.scratch(log.latest(), config.newRequest());
        Map<String, Source> sources = session.catalog().sources();
        Source target = name.matches("`.+`|\".+\"")
                ? sources.get(name.substring(1, name.length() - 1))
                : sources.getOrDefault(name.toUpperCase(Locale.ROOT), sources.get(name));
        if (target == null) {
            throw new Refusal(Refusal.BAD_STATEMENT, "There is no stream or table " + Problem.quote(name) + ".");
        } else if (target.readOnly() || target.window() != null) {
            throw new Refusal(
                    Refusal.BAD_STATEMENT, "The " + target + " is a SOURCE or is windowed, so no row can be inserted.");
        }
        return new RowWriter(brokers, target, session.codecs());
    }

    /** The id by which {@code /status} knows an entry, such as {@code stream/`ORDERS`/create}. */
    public static String commandId(CatalogEntry entry) {
        return entry.action() != CatalogEntry.Action.STATEMENT && entry.action() != CatalogEntry.Action.FILE
                ? "cluster/`" + entry.sequence() + "`/execute"
                : commandId(Script.single(entry.text(), entry.variables()), entry.sequence());
    }

    static List<Statement> parse(String text, Map<String, String> given) {
        Map<String, String> variables = new HashMap<>(given);
        List<Statement> statements = new ArrayList<>();
        Script script = new Script(text);
        for (Statement next = script.next(variables); next != null; next = script.next(variables)) {
            if (next instanceof Statement.Define define) {
                variables.compute(define.name().text().toUpperCase(Locale.ROOT), (name, old) -> define.value());
            }
            statements.add(next);
            if (statements.size() > MOST_STATEMENTS) {
                throw next.at().error("A request can have " + MOST_STATEMENTS + " statements. Split it up.");
            }
        }
        return statements;
    }

    /** Runs a SET or a DEFINE, and gives whether the statement was one. */
    public static boolean setUp(Statement statement, RequestProperties request) {
        if (statement instanceof Statement.SetProperty set) {
            request.set(set.name(), set.value());
        } else if (statement instanceof Statement.Define define) {
            request.define(define.name().text(), define.value());
        }
        return statement instanceof Statement.SetProperty || statement instanceof Statement.Define;
    }

    private @Nullable Entity run(Statement statement, RequestProperties request, Users.User user) {
        if (setUp(statement, request)) {
            return null;
        } else if (statement instanceof Statement.Select) {
            throw wrongRoute();
        }
        CatalogState state = log.latest();
        Session session = changes.planning.scratch(state, request);
        if (statement instanceof Statement.ForServer server) {
            return serve(server, state, session, request, user);
        }
        List<Row> rows = session.report(statement);
        if (rows != null) {
            return reports.of(statement, rows, state, session, request);
        }
        user.requireWrite();
        if (statement instanceof Statement.InsertValues || statement instanceof Statement.Delete) {
            session.change(statement);
            write(session);
            return null;
        }
        if (statement instanceof Statement.Terminate terminate
                && terminate.id() != null
                && pushQueries.close(terminate.id().text())) {
            return status(
                    statement, new CatalogChanges.Outcome(null, state.sequence(), List.of()), "Query terminated.");
        }
        return change(statement, request, user);
    }

    private Entity serve(
            Statement.ForServer statement,
            CatalogState state,
            Session session,
            RequestProperties request,
            Users.User user) {
        ServerCommand command = ServerCommand.of(statement, request.variables());
        if (command instanceof ServerCommand.Print) {
            throw wrongRoute();
        } else if (command instanceof ServerCommand.AssertTopic topic) {
            return assertions.topic(statement, topic, session);
        } else if (command instanceof ServerCommand.AssertSchema schema) {
            return assertions.schema(statement, schema);
        } else if (command instanceof ServerCommand.Pause pause) {
            user.requireWrite();
            Name id = pause.id();
            if (id != null && !state.queries().containsKey(id.text())) {
                throw id.unknown(
                        "There is no persistent query " + id + ". SHOW QUERIES lists them.",
                        state.queries().keySet());
            }
            return change(statement, request, user);
        }
        throw statement
                .at()
                .error(
                        statement.name().equals("RUN SCRIPT")
                                ? "A server reads no file for a client. Send the file's statements, as the shell does."
                                : statement.name()
                                        + " is not supported. Change the server's configuration, and restart it.");
    }

    private Entity change(Statement statement, RequestProperties request, Users.User user) {
        if (config.get(ServerConfig.QUERIES_FILE) != null && !(statement instanceof Statement.ForServer)) {
            throw new Refusal(
                    Refusal.FORBIDDEN,
                    "This server takes its streams, tables and queries from its queries file. Change that, and restart it.");
        }
        CatalogChanges.Outcome outcome =
                changes.run(CatalogEntry.Action.STATEMENT, statement, request, user.name(), state -> true);
        return status(statement, outcome, message(statement, outcome.entry()));
    }

    /** Every row is encoded before the first is sent, so a mistake in one sends none. */
    private void write(Session session) {
        List<Insert> rows = session.inserts();
        if (rows.isEmpty()) {
            return;
        }
        RowWriter writer = new RowWriter(brokers, rows.get(0).target(), session.codecs());
        List<CompletableFuture<Long>> sent = new ArrayList<>();
        for (Supplier<CompletableFuture<Long>> row : rows.stream()
                .map(row -> writer.encode(row.key(), row.value(), row.timestamp()))
                .toList()) {
            sent.add(row.get());
            if (sent.get(sent.size() - 1).isCompletedExceptionally()) {
                break;
            }
        }
        // Only the producer knows when it has stopped trying.
        Throwable failure = CompletableFuture.allOf(sent.toArray(CompletableFuture<?>[]::new))
                .handle((done, error) -> error)
                .join();
        if (failure != null) {
            Refusal refusal = Refusal.of(failure);
            long written =
                    sent.stream().filter(row -> !row.isCompletedExceptionally()).count();
            throw new Refusal(
                    refusal.code(),
                    refusal.getMessage() + " The brokers took " + written + " of " + rows.size() + " rows.",
                    refusal);
        }
    }

    private static Entity status(Statement statement, CatalogChanges.Outcome outcome, String message) {
        CatalogEntry entry = outcome.entry();
        Entity entity =
                new Entity("currentStatus", statement, "MESSAGE").row(message).warn(outcome.warnings());
        entity.node
                .put("commandId", commandId(statement, outcome.sequence()))
                .put("commandSequenceNumber", outcome.sequence())
                .putObject("commandStatus")
                .put("status", "SUCCESS")
                .put("message", message)
                .put(
                        "queryId",
                        entry == null || entry.queries().isEmpty()
                                ? null
                                : entry.queries().get(0).id());
        return entity;
    }

    private static String message(Statement statement, @Nullable CatalogEntry entry) {
        if (entry == null) {
            return "Nothing needed to change.";
        } else if (statement instanceof Statement.Create create && create.query() == null) {
            return create.kind() == Statement.Kind.TABLE ? "Table created" : "Stream created";
        } else if (statement instanceof Statement.Create || statement instanceof Statement.InsertSelect) {
            return "Created query with ID " + entry.queries().get(0).id();
        } else if (statement instanceof Statement.Drop drop) {
            return "Source " + drop.name() + " was dropped"
                    + (entry.deletedTopics().isEmpty() ? "." : ", with its topic.");
        } else if (statement instanceof Statement.ForServer control) {
            return control.name().equals("PAUSE") ? "Query paused." : "Query resumed.";
        }
        return statement instanceof Statement.Terminate ? "Query terminated." : "Done.";
    }

    private static String commandId(Statement statement, long sequence) {
        if (statement instanceof Statement.Create create) {
            return commandId(create.kind(), create.name(), "create");
        } else if (statement instanceof Statement.Drop drop) {
            return commandId(drop.kind(), drop.name(), "drop");
        } else if (statement instanceof Statement.Alter alter) {
            return commandId(alter.kind(), alter.name(), "alter");
        } else if (statement instanceof Statement.InsertSelect insert) {
            return commandId(Statement.Kind.STREAM, insert.target(), "create");
        } else if (statement instanceof Statement.CreateType create) {
            return commandId("type", create.name(), "create");
        } else if (statement instanceof Statement.DropType drop) {
            return commandId("type", drop.name(), "drop");
        } else if (statement instanceof Statement.Terminate terminate) {
            return commandId(
                    "terminate", requireNonNullElse(terminate.id(), new Name("ALL", statement.at())), "execute");
        }
        return "cluster/`" + sequence + "`/execute";
    }

    private static String commandId(Object type, Name name, String action) {
        return type.toString().toLowerCase(Locale.ROOT) + "/`" + name.text() + "`/" + action;
    }

    private static Refusal wrongRoute() {
        return new Refusal(Refusal.WRONG_ROUTE, "SELECT and PRINT give rows, so send them to /query-stream or /query.");
    }
}
