package io.fluxstreams.reset;

import io.fluxstreams.config.Settings;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.config.CommandLineSettings;
import java.io.PrintStream;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** {@link Reset} on the command line. {@code --help} lists the options. */
public final class ResetCommand {
    private static final String USAGE = """
            Usage: reset --application-id ID --bootstrap-servers HOST:PORT [options]
            Deletes a stopped application's state, and rewinds its input.

              --config FILE      the application's .properties file, which may give the two above
              --set NAME=VALUE   any setting, over those of the file; may be repeated
              --from TIME        start at this time, such as 2026-03-01T00:00:00Z, and not at the oldest record
              --accept-misplaced TOPIC
                                 read the records from before that topic gained partitions; may be repeated
              --dry-run          print what would be done, and change nothing
              --help             print this
            """;

    private final List<String> acceptedMisplaced = new ArrayList<>();
    private @Nullable Instant from;
    private boolean dryRun;

    private ResetCommand() {}

    /** Exits with 0 when done, 1 when the reset is refused or fails, and 2 for wrong arguments. */
    public static void main(String[] args) {
        System.exit(run(List.of(args), System.out, System.err));
    }

    static int run(List<String> args, PrintStream out, PrintStream err) {
        if (args.contains("--help") || args.contains("-h")) {
            out.print(USAGE);
            return 0;
        }
        ResetCommand command = new ResetCommand();
        Settings settings;
        Reset reset;
        try {
            settings = new CommandLineSettings()
                    .option("--from", text -> command.from = time(text))
                    .option("--accept-misplaced", command.acceptedMisplaced::add)
                    .flag("--dry-run", () -> command.dryRun = true)
                    .parse(args);
            reset = command.from == null
                    ? Reset.of(settings)
                    : Reset.of(settings).from(command.from);
            for (String topic : command.acceptedMisplaced) {
                reset = reset.acceptingMisplaced(topic);
            }
        } catch (IllegalArgumentException | FluxStreamsException e) {
            err.println(e.getMessage());
            err.println("See --help for the options.");
            return 2;
        }
        try {
            ResetReport report = (command.dryRun ? reset.dryRun() : reset.run()).block();
            command.print(settings.applicationId(), Objects.requireNonNull(report), out);
            return 0;
        } catch (FluxStreamsException e) {
            err.println(e.getMessage());
            return 1;
        }
    }

    private static Instant time(String text) {
        try {
            return OffsetDateTime.parse(text.strip().replace(' ', 'T')).toInstant();
        } catch (DateTimeParseException e) {
            throw new IllegalArgumentException("--from is \"" + text + "\", but must be a date and time with its zone,"
                    + " such as 2026-03-01T00:00:00Z or 2026-03-01T09:00+09:00.");
        }
    }

    private void print(String application, ResetReport report, PrintStream out) {
        report.deletedTopics().forEach(topic -> out.println("delete topic " + topic));
        report.offsets()
                .forEach((partition, offset) -> out.println(
                        "start " + partition.topic() + " partition " + partition.partition() + " at offset " + offset));
        report.keptTopics().forEach(topic -> out.println("keep topic " + topic + ", which is not known to be its own"));
        if (report.isEmpty()) {
            out.println("The brokers hold nothing of application " + application + ". Nothing was changed.");
        } else {
            out.println(
                    dryRun ? "This was a dry run. Nothing was changed." : "Application " + application + " is reset.");
        }
    }
}
