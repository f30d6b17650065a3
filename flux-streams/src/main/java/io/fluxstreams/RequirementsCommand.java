package io.fluxstreams;

import io.fluxstreams.config.Settings;
import io.fluxstreams.error.FluxStreamsException;
import java.io.PrintStream;
import java.util.List;

/** {@link ClusterRequirements} on the command line, run from the application's class path. {@code --help} lists the options. */
public final class RequirementsCommand {
    private static final String USAGE = """
            Usage: RequirementsCommand --topology CLASS#METHOD --application-id ID --bootstrap-servers HOST:PORT [options]
            Lists the internal topics and the ACLs that an application needs. Changes nothing.
              --topology CLASS#METHOD  a static method without parameters that returns the Topology
              --config FILE            the application's .properties file, which may give its id and servers
              --set NAME=VALUE         any setting, over those of the file; may be repeated
              --partitions TOPIC=N     give this for every source topic, and the brokers are not asked
              --help                   print this
            """;

    private RequirementsCommand() {}

    /** Exits with 0 when done, 1 when the brokers cannot tell the partition counts, and 2 for wrong arguments. */
    public static void main(String[] args) {
        System.exit(run(List.of(args), System.out, System.err));
    }

    static int run(List<String> args, PrintStream out, PrintStream err) {
        if (args.contains("--help") || args.contains("-h")) {
            out.print(USAGE);
            return 0;
        }
        TopologyOptions options = new TopologyOptions();
        Settings settings;
        Topology topology;
        try {
            settings = options.commandLineWithPartitions().parse(args);
            topology = options.buildTopology();
            if (!options.partitions.isEmpty()) {
                out.print(ClusterRequirements.of(topology, settings, options.partitions));
                return 0;
            }
        } catch (IllegalArgumentException | FluxStreamsException e) {
            err.println(e.getMessage());
            err.println("See --help for the options.");
            return 2;
        }
        try {
            out.print(ClusterRequirements.of(topology, settings).block());
            return 0;
        } catch (FluxStreamsException e) {
            err.println(e.getMessage());
            err.println("To do without the brokers, give --partitions for every source topic.");
            return 1;
        }
    }
}
