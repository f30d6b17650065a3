package io.fluxstreams.sql.server.internal.shell;

import java.io.Console;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jline.reader.EndOfFileException;
import org.jline.reader.LineReader;
import org.jline.reader.LineReaderBuilder;
import org.jline.reader.Reference;
import org.jline.reader.UserInterruptException;
import org.jline.reader.impl.history.DefaultHistory;
import org.jline.terminal.Attributes;
import org.jline.terminal.Terminal;
import org.jline.terminal.TerminalBuilder;

/** The user's terminal, with the prompt and its line editor. Closing it leaves the terminal as it was found. */
public final class ShellTerminal implements AutoCloseable {
    /** What keeps a statement out of the history. */
    static final Pattern SECRET = Pattern.compile(
            "(?i)(password|secret|jaas\\.config|user\\.info|token|(api|access|secret|private|keystore)[._]?key)['\"`]?\\s*=\\s*'");

    /** JLine's own copy of the settings lacks the line's speed, which it would leave at 0. */
    private final String settings = stty("-g");

    private final Terminal terminal;
    private final Attributes original;
    private final Screen screen;

    /** Takes over the terminal, which {@link #isPresent}. Remarks go on to where the plain screen has them. */
    public ShellTerminal(Screen plain) {
        try {
            terminal = TerminalBuilder.builder()
                    .system(true)
                    .ffm(false)
                    .dumb(true)
                    .encoding(StandardCharsets.UTF_8)
                    .stdinEncoding(StandardCharsets.UTF_8)
                    .stdoutEncoding(StandardCharsets.UTF_8)
                    .build();
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot use the terminal", e);
        }
        screen = plain.on(terminal);
        original = terminal.getAttributes();
        // Keys that are pressed during a query would be echoed into its table, and Ctrl-C would discard part of it.
        Attributes quiet = new Attributes(original);
        quiet.setLocalFlag(Attributes.LocalFlag.ECHO, !LiveTableView.worksOn(terminal));
        quiet.setLocalFlag(Attributes.LocalFlag.NOFLSH, true);
        terminal.setAttributes(quiet);
    }

    /** Whether both standard input and standard output are a terminal. */
    @SuppressWarnings("SystemConsoleNull")
    public static boolean isPresent() {
        Console console = System.console();
        try {
            // Some releases after Java 21 have a console even for pipes, and this method to tell.
            return console != null
                    && (boolean) Console.class.getMethod("isTerminal").invoke(console);
        } catch (ReflectiveOperationException e) {
            return true;
        }
    }

    public Screen screen() {
        return screen;
    }

    /** Makes Ctrl-C interrupt the shell, rather than end the process. */
    public void attach(Shell shell) {
        terminal.handle(Terminal.Signal.INT, signal -> shell.interrupt());
    }

    /** Greets the user, and runs what they type until they leave. */
    public void converse(Shell shell, SqlClient client, String welcome, Path history) {
        screen.line(TerminalText.escape(shell.describeServer()));
        welcome.lines()
                .flatMap(line -> TerminalText.wrap(TerminalText.escape(line), screen.width()).stream())
                .forEach(screen::line);
        ServerNames names = ServerNames.of(client);
        LineReader editor = editor(names, history);
        shell.suggestTo(editor.getHistory()::add);
        while (!shell.hasExited()) {
            screen.line("");
            screen.flush();
            names.forget();
            try {
                String typed = editor.readLine("sql> ");
                shell.clearInterrupt();
                shell.run(typed, null);
            } catch (UserInterruptException e) {
                if (e.getPartialLine().isBlank()) {
                    screen.line("To leave, type exit or press Ctrl-D.");
                }
            } catch (EndOfFileException e) {
                return;
            } catch (ShellFailure failure) {
                screen.flush();
                screen.report(failure);
            }
        }
    }

    @Override
    public void close() {
        terminal.setAttributes(original);
        try {
            terminal.close();
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot restore the terminal", e);
        }
        if (!settings.isEmpty()) {
            stty(settings);
        }
    }

    /** What stty prints, or nothing on a system without it. */
    private static String stty(String argument) {
        try {
            Process process = new ProcessBuilder("stty", argument)
                    .redirectInput(ProcessBuilder.Redirect.INHERIT)
                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                    .start();
            try (InputStream output = process.getInputStream()) {
                String printed = new String(output.readAllBytes(), StandardCharsets.UTF_8).strip();
                return process.onExit().join().exitValue() == 0 ? printed : "";
            }
        } catch (IOException e) {
            return "";
        }
    }

    private LineReader editor(ServerNames names, Path history) {
        LineReader editor = LineReaderBuilder.builder()
                .terminal(terminal)
                .appName("flux-sql")
                .parser(new TypedLine.Reading())
                .completer(new SqlCompleter(names))
                .history(new DefaultHistory() {
                    @Override
                    public void add(Instant time, String line) {
                        if (!SECRET.matcher(line).find()) {
                            super.add(time, line);
                        }
                    }
                })
                .variable(LineReader.SECONDARY_PROMPT_PATTERN, "  -> ")
                .option(LineReader.Option.DISABLE_EVENT_EXPANSION, true)
                .option(LineReader.Option.CASE_INSENSITIVE, true)
                .option(LineReader.Option.CASE_INSENSITIVE_SEARCH, true)
                .option(LineReader.Option.HISTORY_REDUCE_BLANKS, false)
                .build();
        try {
            createPrivately(history);
            editor.setVariable(LineReader.HISTORY_FILE, history);
        } catch (IOException e) {
            screen.remark("warning: The history will not be kept, since " + history + " cannot be written.");
        }
        editor.getWidgets().put("indent-or-complete", () -> indentOrComplete(editor));
        Objects.requireNonNull(editor.getKeyMaps().get(LineReader.MAIN))
                .bind(new Reference("indent-or-complete"), "\t");
        return editor;
    }

    /** A tab at the start of a later line is indentation, most likely pasted. */
    private static boolean indentOrComplete(LineReader editor) {
        String before = editor.getBuffer().upToCursor();
        int lineStart = before.lastIndexOf('\n');
        if (lineStart >= 0 && before.substring(lineStart).isBlank()) {
            editor.getBuffer().write("    ");
        } else {
            editor.callWidget(LineReader.COMPLETE_WORD);
        }
        return true;
    }

    /** The editor replaces the file when it trims it, so the directory is what keeps others out. */
    private static void createPrivately(Path history) throws IOException {
        Path directory = history.toAbsolutePath().getParent();
        if (directory != null
                && directory.getFileSystem().supportedFileAttributeViews().contains("posix")) {
            Files.createDirectories(
                    directory, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
        }
        if (Files.exists(history) && !Files.isWritable(history)) {
            throw new AccessDeniedException(history.toString());
        }
    }
}
