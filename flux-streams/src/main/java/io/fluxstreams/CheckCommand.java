package io.fluxstreams;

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
        TopologyOptions options = new TopologyOptions();
        return options.run(args, out, err, USAGE, () -> options.commandLine().parse(args), 3, (topology, settings) -> {
            DeploymentCheck check = Objects.requireNonNull(
                    DeploymentCheck.of(topology, settings).block());
            out.print(check);
            return check.refusals().isEmpty() ? 0 : 1;
        });
    }
}
