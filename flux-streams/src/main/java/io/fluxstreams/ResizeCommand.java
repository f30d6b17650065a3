package io.fluxstreams;

import io.fluxstreams.config.Settings;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.topics.AdminCalls;
import io.fluxstreams.internal.topics.ApplicationResize;
import io.fluxstreams.internal.topics.ConnectionCheck;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;

/**
 * Moves a stopped application's state to more partitions. It is run from the application's class path, and {@code
 * --help} lists the options. If it is cut short, run it again.
 */
public final class ResizeCommand {
    private static final String USAGE = """
            Usage: ResizeCommand --topology CLASS#METHOD --application-id ID --bootstrap-servers HOST:PORT [options]
            Moves a stopped application's state to the partition counts that its topology needs.
              --topology CLASS#METHOD  a static method without parameters that returns the Topology
              --partitions TOPIC=N     add partitions to this source topic until it has N; may be repeated
              --keyed-by-record STORE  each row of this processor's store has the key of the records that use it;
                                       may be repeated
              --config FILE            the application's .properties file, which may give its id and servers
              --set NAME=VALUE         any setting, over those of the file; may be repeated
              --dry-run                read the state, print what would be done, and change nothing
              --help                   print this
            """;

    private final TopologyOptions options = new TopologyOptions();
    private final List<String> keyedByRecord = new ArrayList<>();
    private boolean dryRun;

    private ResizeCommand() {}

    /** Exits with 0 when done, 1 when the resize is refused or fails, and 2 for wrong arguments. */
    public static void main(String[] args) {
        System.exit(run(List.of(args), System.out, System.err));
    }

    static int run(List<String> args, PrintStream out, PrintStream err) {
        ResizeCommand command = new ResizeCommand();
        return command.options.run(
                args,
                out,
                err,
                USAGE,
                () -> command.parse(args),
                1,
                (topology, settings) -> command.resize(topology, settings, out));
    }

    private Settings parse(List<String> args) {
        Settings settings = options.commandLineWithPartitions()
                .option("--keyed-by-record", keyedByRecord::add)
                .flag("--dry-run", () -> dryRun = true)
                .parse(args);
        if (options.partitions.containsValue(0)) {
            throw new IllegalArgumentException("--partitions needs a count of at least 1.");
        }
        return settings;
    }

    private int resize(Topology topology, Settings settings, PrintStream out) {
        try (AdminCalls cluster = ConnectionCheck.connect(EngineConfig.of(settings))) {
            ApplicationResize resize =
                    new ApplicationResize(cluster, topology.graph, options.partitions, keyedByRecord, out::println);
            if (!(dryRun ? resize.dryRun() : resize.run())) {
                out.println("Every topic has the partitions that the topology needs. There is nothing to move.");
            } else if (dryRun) {
                out.println("This was a dry run. Nothing was changed.");
            } else {
                out.println("Application " + settings.applicationId() + " is resized.");
            }
            return 0;
        }
    }
}
