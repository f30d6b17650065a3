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

/** The subcommands of {@code flux-sql} that need no broker. Each gives its exit status. */
public final class OfflineCommands {
    private OfflineCommands() {}

    /** Answers each job, which is a line of JSON, with another. */
    public static int simulate(InputStream in, PrintStream out, PrintStream err) {
        BufferedReader jobs = new BufferedReader(new InputStreamReader(in, StandardCharsets.UTF_8));
        try {
            for (String line = jobs.readLine(); line != null && !out.checkError(); line = jobs.readLine()) {
                String job = line.startsWith("\uFEFF") ? line.substring(1) : line;
                if (!job.isBlank()) {
                    out.print(Simulation.answer(job) + "\n");
                }
            }
            return status(out, err);
        } catch (IOException e) {
            err.println("error: Cannot read standard input: " + e.getMessage());
            return 1;
        }
    }

    /** Checks scripts, and prints their reports. The file {@code -} is the input. */
    public static int check(List<String> files, InputStream in, PrintStream out, PrintStream err) {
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
            return status(out, err);
        } catch (FluxStreamsException e) {
            err.println("error: " + e.getMessage());
            return 1;
        }
    }

    private static int status(PrintStream out, PrintStream err) {
        if (out.checkError()) {
            err.println("error: Cannot write the results.");
            return 1;
        }
        return 0;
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
