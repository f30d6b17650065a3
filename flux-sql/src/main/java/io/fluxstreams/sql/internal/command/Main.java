package io.fluxstreams.sql.internal.command;

import io.fluxstreams.Topology;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.sql.internal.session.Session;
import io.fluxstreams.sql.internal.syntax.Script;
import io.fluxstreams.sql.type.Row;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;

/** Starts one of the command's subcommands. */
public final class Main {
    private static final String USAGE = """
            Usage: flux-sql COMMAND

              simulate         Runs SQL over given records, with no broker. It reads one job a line
                               from standard input as JSON, and writes one answer a line.
              check FILE...    Checks scripts, and prints what their SHOW, DESCRIBE and EXPLAIN give.
                               The file - is standard input.

            See docs/sql.md.
            """;

    private Main() {}

    public static void main(String[] arguments) {
        System.getProperties().putIfAbsent("org.slf4j.simpleLogger.defaultLogLevel", "warn");
        System.exit(run(
                List.of(arguments),
                System.in,
                new PrintStream(System.out, false, StandardCharsets.UTF_8),
                new PrintStream(System.err, true, StandardCharsets.UTF_8)));
    }

    /** Gives the exit status: 1 for a mistake in a script or a file, and 2 for one in the arguments. */
    static int run(List<String> arguments, InputStream in, PrintStream out, PrintStream err) {
        try {
            if (arguments.equals(List.of("simulate"))) {
                simulate(in, out);
                return 0;
            } else if (arguments.contains("--help") || arguments.contains("-h")) {
                out.print(USAGE);
                return 0;
            } else if (arguments.size() > 1 && arguments.get(0).equals("check")) {
                return check(arguments.subList(1, arguments.size()), in, out, err);
            }
            err.print(USAGE);
            return 2;
        } catch (IOException e) {
            err.println("error: Cannot read standard input: " + e.getMessage());
            return 1;
        } finally {
            out.flush();
        }
    }

    private static void simulate(InputStream in, PrintStream out) throws IOException {
        BufferedReader jobs = new BufferedReader(new InputStreamReader(in, StandardCharsets.UTF_8));
        for (String line = jobs.readLine(); line != null && !out.checkError(); line = jobs.readLine()) {
            String job = line.startsWith("\uFEFF") ? line.substring(1) : line;
            if (!job.isBlank()) {
                out.print(Simulation.answer(job) + "\n");
            }
        }
    }

    private static int check(List<String> files, InputStream in, PrintStream out, PrintStream err) {
        Session session = new Session();
        for (String file : files) {
            try (InputStream input = file.equals("-") ? in : Files.newInputStream(Path.of(file))) {
                session.execute(Script.read(input), rows -> print(rows, out));
            } catch (IOException e) {
                err.println("error: Cannot read " + file + ": "
                        + (e instanceof NoSuchFileException ? "There is no such file." : e.getMessage()));
                return 1;
            } catch (IllegalArgumentException e) {
                err.println("error: " + file + ", " + e.getMessage());
                return 1;
            }
        }
        try {
            if (!session.queries().isEmpty()) {
                Topology.Builder builder = Topology.builder();
                session.addTo(builder);
                builder.build();
            }
            return 0;
        } catch (FluxStreamsException e) {
            err.println("error: " + e.getMessage());
            return 1;
        }
    }

    private static void print(List<Row> rows, PrintStream out) {
        for (Row row : rows) {
            out.println(row.values().stream()
                    .map(cell -> Objects.toString(cell, "").replaceAll("\\p{Cc}+", " "))
                    .collect(Collectors.joining("\t")));
        }
        out.println();
    }
}
