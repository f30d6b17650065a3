package io.fluxstreams;

import io.fluxstreams.config.Settings;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.topics.AdminCalls;
import io.fluxstreams.internal.topics.ConnectionCheck;
import io.fluxstreams.internal.topics.TableDrop;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;

/**
 * Deletes tables of a stopped application, with all that derives from them, and leaves the rest alone. A topology that
 * still has them starts them as new. It is run from the application's class path, and {@code --help} lists the options.
 * If it is cut short, run it again.
 */
public final class DropCommand {
    private static final String USAGE = """
            Usage: DropCommand --topology CLASS#METHOD --application-id ID --bootstrap-servers HOST:PORT [options]
            Deletes tables of a stopped application, with all that derives from them.
              --topology CLASS#METHOD  a static method without parameters that returns the deployed Topology
              --table NAME             a table of that topology; may be repeated
              --abandoned              every store and repartition topic that the topology no longer has
              --config FILE            the application's .properties file, which may give its id and servers
              --set NAME=VALUE         any setting, over those of the file; may be repeated
              --dry-run                print what would be done, and change nothing
              --help                   print this
            """;

    private final TopologyOptions options = new TopologyOptions();
    private final List<String> tables = new ArrayList<>();
    private boolean abandoned;
    private boolean dryRun;

    private DropCommand() {}

    /** Exits with 0 when done, 1 when the drop is refused or fails, and 2 for wrong arguments. */
    public static void main(String[] args) {
        System.exit(run(List.of(args), System.out, System.err));
    }

    static int run(List<String> args, PrintStream out, PrintStream err) {
        DropCommand command = new DropCommand();
        return command.options.run(
                args,
                out,
                err,
                USAGE,
                () -> command.parse(args),
                1,
                (topology, settings) -> command.drop(topology, settings, out));
    }

    private Settings parse(List<String> args) {
        Settings settings = options.commandLine()
                .option("--table", tables::add)
                .flag("--abandoned", () -> abandoned = true)
                .flag("--dry-run", () -> dryRun = true)
                .parse(args);
        if (tables.isEmpty() && !abandoned) {
            throw new IllegalArgumentException("Say what to drop, with --table NAME or --abandoned.");
        }
        return settings;
    }

    private int drop(Topology topology, Settings settings, PrintStream out) {
        try (AdminCalls cluster = ConnectionCheck.connect(EngineConfig.of(settings))) {
            TableDrop drop = new TableDrop(cluster, topology.graph, tables, abandoned);
            drop.topics().forEach(topic -> out.println("delete topic " + topic));
            if (drop.topics().isEmpty()) {
                out.println("There is nothing to drop.");
            } else if (dryRun) {
                out.println("This was a dry run. Nothing was changed.");
            } else {
                drop.apply();
                out.println("The tables are dropped.");
            }
            return 0;
        }
    }
}
