package io.fluxstreams;

import io.fluxstreams.config.Settings;
import io.fluxstreams.error.FluxStreamsException;
import java.io.PrintStream;
import java.util.List;
import java.util.Objects;

/** {@link DeploymentCheck} on the command line, run from the application's class path. {@code --help} lists the options. */
public final class CheckCommand {
    private static final String USAGE = """
            Usage: CheckCommand --topology CLASS#METHOD --application-id ID --bootstrap-servers HOST:PORT [options]
            Lists what starting a topology would do with each store, and why it would be refused. Changes nothing.
              --topology CLASS#METHOD  a static method without parameters that returns the Topology
              --config FILE            the application's .properties file, which may give its id and servers
              --set NAME=VALUE         any setting, over those of the file; may be repeated
              --help                   print this
            Exits with 0 if a start would go ahead, 1 if it would be refused, 2 for wrong arguments, and 3 if the
            brokers cannot tell.
            """;

    private CheckCommand() {}

    /** Exits with 0 if a start would go ahead, 1 if it would be refused, 2 for wrong arguments, and 3 if the brokers cannot tell. */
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
            settings = options.commandLine().parse(args);
            topology = options.buildTopology();
        } catch (IllegalArgumentException | FluxStreamsException e) {
            err.println(e.getMessage());
            err.println("See --help for the options.");
            return 2;
        }
        try {
            DeploymentCheck check = Objects.requireNonNull(
                    DeploymentCheck.of(topology, settings).block());
            out.print(check);
            return check.refusals().isEmpty() ? 0 : 1;
        } catch (FluxStreamsException e) {
            err.println(e.getMessage());
            return 3;
        }
    }
}
