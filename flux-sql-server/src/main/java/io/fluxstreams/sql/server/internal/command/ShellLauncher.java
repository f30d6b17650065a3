package io.fluxstreams.sql.server.internal.command;

import io.fluxstreams.sql.server.internal.shell.OutputFormat;
import io.fluxstreams.sql.server.internal.shell.Screen;
import io.fluxstreams.sql.server.internal.shell.ServerAddress;
import io.fluxstreams.sql.server.internal.shell.Shell;
import io.fluxstreams.sql.server.internal.shell.ShellFailure;
import io.fluxstreams.sql.server.internal.shell.ShellTerminal;
import io.fluxstreams.sql.server.internal.shell.SqlClient;
import io.fluxstreams.sql.server.internal.shell.TextFiles;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Starts the shell, on a server that is running or on one of its own. */
final class ShellLauncher {
    static final Set<String> OPTIONS = Stream.concat(
                    ServerOptions.NAMES.stream(),
                    Stream.of(
                            "--execute",
                            "--file",
                            "--output",
                            "--define",
                            "--user",
                            "--password-file",
                            "--ca-cert",
                            "--server",
                            "--local",
                            "--version"))
            .collect(Collectors.toUnmodifiableSet());

    private static final String PASSWORD = "FLUX_SQL_PASSWORD";

    private record Input(String text, @Nullable String file) {}

    private final CommandLine line;
    private final Surroundings around;
    private final OutputFormat format;
    private final Map<String, String> variables;
    private final List<Input> scripts = new ArrayList<>();

    /** Reads and checks everything that was given, before anything starts. */
    ShellLauncher(CommandLine line, Surroundings around) {
        this.line = line;
        this.around = around;
        this.format = OutputFormat.named(Objects.requireNonNullElse(line.value("--output"), "table"));
        this.variables = line.pairs("--define");
        for (CommandLine.Option option : line.options()) {
            String value = option.value();
            if (option.name().equals("--execute")) {
                scripts.add(new Input(value, null));
            } else if (option.name().equals("--file") && value.equals("-")) {
                scripts.add(new Input(TextFiles.read(around.in(), "standard input"), "standard input"));
            } else if (option.name().equals("--file")) {
                scripts.add(new Input(TextFiles.read(value), value));
            }
        }
    }

    void run() {
        String url = url();
        String login = login();
        if (url != null) {
            connect(url, login, "Type help for help.");
            return;
        }
        Logging.forServer();
        try (OwnServer own = OwnServer.start(line, around.screen(), true)) {
            connect(
                    own.url(),
                    login,
                    "Open that address in a browser for the console.\n" + own.description()
                            + "\n\nType demo for live data and a first query, or help for help.");
        }
    }

    /** Null if the shell is to start a server. */
    private @Nullable String url() {
        List<String> urls = new ArrayList<>(line.words());
        for (String word : urls) {
            if (!word.contains(":")) {
                throw CommandLine.mistake("'" + word + "' is neither a command nor a server's URL."
                        + (word.endsWith(".sql") ? " To run a file, put -f before it." : ""));
            }
        }
        Stream.ofNullable(line.value("--server")).forEach(urls::add);
        String local = line.options().stream()
                .map(CommandLine.Option::name)
                .filter(name -> name.equals("--local") || ServerOptions.NAMES.contains(name))
                .findFirst()
                .orElse(null);
        if (urls.size() > 1) {
            throw CommandLine.mistake("Give only one server's URL.");
        } else if (!urls.isEmpty() && local != null) {
            throw CommandLine.mistake(local + " is for a server that the shell starts, so it cannot go with a URL.");
        } else if (!urls.isEmpty()) {
            return urls.get(0);
        }
        boolean client = !scripts.isEmpty() || line.has("--user");
        return client && local == null ? "http://127.0.0.1:" + OwnServer.USUAL_PORT : null;
    }

    private @Nullable String login() {
        String user = line.value("--user");
        String file = line.value("--password-file");
        if (user == null) {
            if (file != null) {
                throw CommandLine.mistake("--password-file needs --user.");
            }
            return null;
        } else if (user.contains(":")) {
            throw CommandLine.mistake("--user takes only the name. Put the password in " + PASSWORD + ".");
        }
        String password = file == null
                ? around.environment().get(PASSWORD)
                : TextFiles.read(file).lines().findFirst().orElse("");
        if (password == null && around.isTerminal()) {
            char[] typed = Objects.requireNonNull(System.console()).readPassword("Password for %s: ", user);
            password = typed == null ? null : new String(typed);
        }
        if (password == null) {
            throw new ShellFailure(
                    ShellFailure.USAGE, "--user needs a password. Set " + PASSWORD + ", or give --password-file.");
        }
        return user + ":" + password;
    }

    private void connect(String url, @Nullable String login, String welcome) {
        String certificates = line.value("--ca-cert");
        ServerAddress address = ServerAddress.parse(url, certificates == null ? null : Path.of(certificates));
        if (login != null && address.isExposed()) {
            around.screen().remark("warning: The password travels unencrypted. Use https:// if the server has TLS.");
        }
        SqlClient client = new SqlClient(address, login);
        if (!around.isTerminal()) {
            try (Shell shell = shell(client, around.screen())) {
                if (scripts.isEmpty()) {
                    shell.run(around.in());
                }
                scripts.forEach(script -> shell.run(script.text(), script.file()));
            }
            return;
        }
        try (ShellTerminal terminal = new ShellTerminal(around.screen());
                Shell shell = shell(client, terminal.screen())) {
            terminal.attach(shell);
            if (scripts.isEmpty()) {
                terminal.converse(shell, client, welcome, history());
            }
            scripts.forEach(script -> shell.run(script.text(), script.file()));
        }
    }

    private Shell shell(SqlClient client, Screen screen) {
        Shell shell = new Shell(client, screen, format);
        variables.forEach(shell::define);
        return shell;
    }

    private Path history() {
        String home = around.environment().getOrDefault("HOME", System.getProperty("user.home"));
        return Path.of(home, ".flux-sql", "history");
    }
}
