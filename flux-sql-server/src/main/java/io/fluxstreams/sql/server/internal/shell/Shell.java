package io.fluxstreams.sql.server.internal.shell;

import io.fluxstreams.sql.internal.grammar.SqlLexer;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import org.jline.terminal.Terminal;
import org.jline.utils.InfoCmp.Capability;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Runs statements on a server one by one, and shows their results. Only {@link #interrupt} is for other threads. */
public final class Shell implements AutoCloseable {
    private static final int QUERY_SENT_AS_STATEMENT = 40_002;
    private static final int DEEPEST_SCRIPT = 10;
    private static final int LONGEST_STATEMENT = 4_000_000;

    private final SqlClient client;
    private final Screen screen;
    private final ShellSession session = new ShellSession();
    private final DemoShop demo;
    private OutputFormat format;
    private Consumer<String> suggestions = statement -> {};
    private int depth;
    private boolean exited;
    private volatile boolean interrupted;

    public Shell(SqlClient client, Screen screen, OutputFormat format) {
        this.client = client;
        this.screen = screen;
        this.format = format;
        this.demo = new DemoShop(client);
    }

    /** Gives {@code ${name}} a value. */
    public void define(String name, String value) {
        session.define(name, value);
    }

    /**
     * Runs a script, and throws its first failure.
     *
     * @param file what a failure calls the script, or null if the user has just typed it
     */
    public void run(String script, @Nullable String file) {
        run(script, file, 1);
    }

    /** Runs each statement of a stream as soon as it has arrived, and throws the first failure. */
    public void run(InputStream input) {
        String name = "standard input";
        BufferedReader lines = new BufferedReader(new InputStreamReader(input, StandardCharsets.UTF_8.newDecoder()));
        StringBuilder pending = new StringBuilder();
        int first = 1;
        int read = 0;
        try {
            for (String line = nextLine(lines); !line.isEmpty(); line = exited ? "" : nextLine(lines)) {
                boolean mayEnd = pending.isEmpty() || line.contains(";");
                pending.append(line);
                read++;
                if (pending.length() > LONGEST_STATEMENT) {
                    throw new IOException("The statement at line " + first + " is longer than " + LONGEST_STATEMENT
                            + " characters. Does it lack a semicolon or a quote?");
                } else if (mayEnd && ScriptStatement.isComplete(pending.toString())) {
                    run(pending.toString(), name, first);
                    pending.setLength(0);
                    first = read + 1;
                }
            }
        } catch (CharacterCodingException e) {
            throw new ShellFailure(ShellFailure.MISTAKE, "Cannot read " + name + ": It is not text in UTF-8.");
        } catch (IOException e) {
            throw TextFiles.unreadable(name, e);
        }
        run(pending.toString(), name, first);
    }

    /** Ends the query that is running, and the script that it belongs to. */
    public void interrupt() {
        interrupted = true;
    }

    @Override
    public void close() {
        demo.stop();
    }

    /** Makes ready for what the user types next. */
    void clearInterrupt() {
        interrupted = false;
    }

    boolean hasExited() {
        return exited;
    }

    /** Names who gets the statements that the shell proposes to the user. */
    void suggestTo(Consumer<String> listener) {
        suggestions = listener;
    }

    /** A line about the server. It fails unless the server answers and accepts the login. */
    String describeServer() {
        JsonNode info = client.info(() -> interrupted);
        String user = info.path("user").isString() ? ", as " + info.path("user").asString() : "";
        return "Flux SQL " + info.path("version").asString("") + " at " + client.url() + user
                + (info.path("canWrite").asBoolean(true) ? "" : ", who may only read");
    }

    /** A line with its break, which may be data inside a string. It is empty at the end of the input. */
    private static String nextLine(BufferedReader input) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int c = input.read(); c >= 0; c = input.read()) {
            line.append((char) c);
            if (c == '\n' || line.length() > LONGEST_STATEMENT) {
                break;
            }
        }
        return line.toString();
    }

    private void run(String script, @Nullable String file, int firstLine) {
        List<ScriptStatement> statements = ScriptStatement.split(script, firstLine);
        for (int i = 0; i < statements.size() && !exited; i++) {
            ScriptStatement statement = statements.get(i);
            try {
                if (interrupted) {
                    throw new ShellFailure(ShellFailure.INTERRUPTED, "");
                }
                dispatch(statement);
                screen.flush();
            } catch (ShellFailure failure) {
                if (failure.getMessage().isEmpty() || (file == null && statements.size() == 1)) {
                    throw failure;
                }
                int left = statements.size() - 1 - i;
                throw failure.withMessage((file == null ? "" : file + ", ")
                        + statement.locate(failure.getMessage())
                        + (left == 0 ? "" : "\n" + TerminalText.count(left, "later statement") + " did not run."));
            }
        }
    }

    private void dispatch(ScriptStatement statement) {
        ShellCommand command = ShellCommand.of(statement);
        String first = statement.firstWord();
        if (command != null) {
            obey(command, statement.tokens().size() > 1 ? statement.words().get(1) : "");
        } else if (first.equals("RUN")) {
            runScript(statement);
        } else if (first.equals("SELECT") || first.equals("PRINT")) {
            query(statement);
        } else {
            execute(statement);
        }
    }

    private void obey(ShellCommand command, String argument) {
        switch (command) {
            case HELP -> say(ShellCommand.SUMMARY);
            case SERVER -> say(describeServer());
            case EXIT, QUIT -> exited = true;
            case DEMO -> demo(argument);
            case OUTPUT -> {
                if (argument.isEmpty()) {
                    say("The output is " + format.name().toLowerCase(Locale.ROOT) + ". It can be table, json or csv.");
                } else {
                    format = OutputFormat.named(argument.equals("TABULAR") ? "table" : argument);
                }
            }
            case CLEAR -> {
                Terminal terminal = screen.terminal();
                if (terminal != null) {
                    terminal.puts(Capability.clear_screen);
                }
            }
        }
    }

    private void demo(String argument) {
        if (argument.equals("STOP")) {
            demo.stop();
            say("No more orders will arrive. Type demo to go on.");
        } else if (argument.isEmpty()) {
            demo.start(() -> interrupted);
            suggestions.accept(DemoShop.FIRST_QUERY);
            say("The table CUSTOMERS and the stream ORDERS are ready, and new orders keep\narriving. Try this"
                    + (screen.terminal() == null ? "" : ", which the Up key recalls") + ":\n\n"
                    + DemoShop.FIRST_QUERY.indent(2));
        } else {
            throw new ShellFailure(ShellFailure.MISTAKE, "Type demo to start the demo, or demo stop to stop it.");
        }
    }

    private void runScript(ScriptStatement statement) {
        if (statement.tokens().size() != 3
                || !statement.words().get(1).equals("SCRIPT")
                || statement.tokens().get(2).getType() != SqlLexer.TEXT) {
            throw new ShellFailure(ShellFailure.MISTAKE, "Name the file in quotes, as in: RUN SCRIPT 'file.sql';");
        } else if (depth == DEEPEST_SCRIPT) {
            throw new ShellFailure(
                    ShellFailure.MISTAKE, "Scripts are nested " + DEEPEST_SCRIPT + " deep. Does one run itself?");
        }
        String file = ScriptStatement.unquoted(statement.tokens().get(2));
        depth++;
        try {
            run(TextFiles.read(file), file);
        } finally {
            depth--;
        }
    }

    private void execute(ScriptStatement statement) {
        JsonNode entities;
        try {
            entities = client.execute(session.statement(statement.text()), SqlClient.STATEMENT_TIME, () -> interrupted);
        } catch (ShellFailure failure) {
            if (failure.errorCode() == QUERY_SENT_AS_STATEMENT) {
                query(statement);
                return;
            }
            throw failure;
        }
        session.accepted(statement, entities);
        entities.forEach(this::show);
        JsonNode source = entities.path(0).path("sourceDescription");
        if (source.isObject() && statement.words().contains("EXTENDED")) {
            say(SourceDetails.of(source));
        }
    }

    private void show(JsonNode entity) {
        entity.path("warnings")
                .forEach(warning ->
                        screen.remark("warning: " + warning.path("message").asString("")));
        JsonNode table = entity.path("table");
        List<String> columns = SqlClient.texts(table.path("columns"));
        if (entity.has("commandStatus")) {
            say(entity.path("commandStatus").path("message").asString(""));
        } else if (!columns.isEmpty()) {
            // Plans and statements are easier to read with their line breaks.
            ResultWriter writer = format == OutputFormat.TABLE
                    ? new AlignedRowWriter(columns, screen, TerminalText::escapeLines)
                    : format.writer(columns, screen);
            for (JsonNode row : table.path("rows")) {
                writer.row(row.valueStream().map(this::cell).toList());
            }
            writer.end();
        }
    }

    private Cell cell(JsonNode value) {
        if (value.isNull()) {
            return format == OutputFormat.TABLE ? Cell.of("") : Cell.NULL;
        }
        return value.isString()
                ? Cell.of(value.asString())
                : new Cell(value.isNumber() ? Cell.Kind.NUMBER : Cell.Kind.JSON, value.toString());
    }

    private void query(ScriptStatement statement) {
        new FollowedQuery(client, statement, session, this::view, () -> interrupted).run();
    }

    private ResultView view(QueryHeader header) {
        Terminal terminal = screen.terminal();
        if (terminal != null && header.isPush()) {
            if (header.isTable() && format == OutputFormat.TABLE && LiveTableView.worksOn(terminal)) {
                return new LiveTableView(header.columns(), terminal);
            }
            screen.remark("Rows appear as they arrive. Ctrl-C ends the query.");
        }
        return new AppendingView(header, format, screen);
    }

    /** Only rows may go among JSON or CSV. */
    private void say(String text) {
        if (format == OutputFormat.TABLE) {
            screen.line(TerminalText.escapeLines(text));
        } else {
            screen.remark(text);
        }
    }
}
