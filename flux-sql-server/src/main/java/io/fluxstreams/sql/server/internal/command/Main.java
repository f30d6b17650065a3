package io.fluxstreams.sql.server.internal.command;

import io.fluxstreams.sql.internal.command.OfflineCommands;
import io.fluxstreams.sql.server.internal.shell.ShellFailure;
import io.fluxstreams.sql.server.internal.shell.ShellTerminal;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CountDownLatch;

/** The command {@code flux-sql}. */
public final class Main {
    private static final String USAGE = """
            Usage:
              flux-sql                     A local Kafka broker, a server and the shell
              flux-sql URL [OPTION]...     The shell, on a server that is running
              flux-sql server [OPTION]...  A server
              flux-sql check FILE...       Checks scripts, with no broker. - is standard input
              flux-sql simulate            Runs SQL over given records, with no broker:
                                           one job a line from standard input, as JSON

            Options of the shell:
              -e, --execute SQL            Runs statements, and exits
              -f, --file FILE              Runs a script, and exits. - is standard input
                                           Without a URL, both use http://127.0.0.1:8088
              -o, --output table|json|csv  How to write results
              -d, --define NAME=VALUE      Gives ${NAME} a value
              -u, --user NAME              Logs in. The password is asked for, or comes from
                  --password-file FILE     this file or the variable FLUX_SQL_PASSWORD
                  --ca-cert FILE           Trusts these certificates (PEM) for https://
                  --local                  Starts a broker and a server for -e or -f
                  --server URL             The same as the URL alone
                  --version, --help

            Options of a server. Given to the shell, they make it start one:
              --bootstrap-servers HOST:PORT  Your Kafka. Without this or --config, a local
                                             broker starts
              --port PORT                    8088 by default, and 0 for any free one
              --data-dir DIR                 Where to keep state
              --config FILE                  Properties, such as ksqlDB's
              --set KEY=VALUE                One property, which wins over the file's
              --queries-file FILE            Statements to run at the start

            The exit status is 1 for a mistake in a statement or a file, 2 for one in the
            arguments, and 3 if the server cannot be reached or refuses the login.
            JAVA_OPTS holds flags for the JVM. See docs/sql-tutorial.md to get started.
            """;

    private Main() {}

    public static void main(String[] arguments) {
        Logging.warningsOnly();
        // System.out would hide a closed pipe and a full disk.
        Surroundings around = new Surroundings(
                System.in,
                new FileOutputStream(FileDescriptor.out),
                System.err,
                System.getenv(),
                ShellTerminal.isPresent());
        int status = ShellFailure.MISTAKE;
        try {
            status = run(List.of(arguments), around);
        } catch (RuntimeException | Error e) {
            // The threads of a broker or a server must not keep the process alive.
            e.printStackTrace(System.err);
        }
        System.exit(status);
    }

    /** Gives the exit status. */
    static int run(List<String> arguments, Surroundings around) {
        String first = arguments.isEmpty() ? "" : arguments.get(0);
        boolean named = Set.of("server", "check", "simulate", "shell").contains(first);
        try {
            CommandLine line = CommandLine.parse(
                    arguments.subList(named ? 1 : 0, arguments.size()),
                    switch (first) {
                        case "server" -> ServerOptions.NAMES;
                        case "check", "simulate" -> Set.of();
                        default -> ShellLauncher.OPTIONS;
                    });
            if (line.has("--help") || first.equals("help")) {
                around.printOut().print(USAGE);
                return 0;
            } else if (line.has("--version")) {
                String version = Main.class.getPackage().getImplementationVersion();
                around.printOut().println("flux-sql " + Objects.requireNonNullElse(version, "(not packaged)"));
                return 0;
            }
            return run(first, line, around);
        } catch (ShellFailure failure) {
            around.screen().report(failure);
            return failure.status();
        }
    }

    private static int run(String command, CommandLine line, Surroundings around) {
        switch (command) {
            case "check" -> {
                if (line.words().isEmpty()) {
                    throw CommandLine.mistake("check needs a file.");
                }
                return OfflineCommands.check(line.words(), around.in(), around.printOut(), around.printErr());
            }
            case "simulate" -> {
                refuseWords(line, "simulate reads its jobs from standard input.");
                return OfflineCommands.simulate(around.in(), around.printOut(), around.printErr());
            }
            case "server" -> {
                refuseWords(line, "Give a file of properties with --config.");
                serve(line, around);
            }
            default -> new ShellLauncher(line, around).run();
        }
        return 0;
    }

    private static void refuseWords(CommandLine line, String remedy) {
        if (!line.words().isEmpty()) {
            throw CommandLine.mistake("'" + line.words().get(0) + "' is not an option. " + remedy);
        }
    }

    /** Serves until the process is told to stop. */
    private static void serve(CommandLine line, Surroundings around) {
        Logging.forServer();
        try (OwnServer server = OwnServer.start(line, around.screen(), false)) {
            server.description().lines().forEach(around.screen()::remark);
            around.printOut().println("The server and its console are at " + server.url());
            new CountDownLatch(1).await();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
