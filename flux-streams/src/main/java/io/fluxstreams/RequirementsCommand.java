package io.fluxstreams;

import io.fluxstreams.config.Settings;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.config.CommandLineSettings;
import java.io.PrintStream;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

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

    private final Map<String, Integer> partitions = new HashMap<>();
    private String factory = "";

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
        RequirementsCommand command = new RequirementsCommand();
        Settings settings;
        Topology topology;
        try {
            settings = new CommandLineSettings()
                    .option("--topology", name -> command.factory = name)
                    .option("--partitions", command::addPartitions)
                    .parse(args);
            topology = command.buildTopology();
            if (!command.partitions.isEmpty()) {
                out.print(ClusterRequirements.of(topology, settings, command.partitions));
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

    private void addPartitions(String text) {
        if (!text.matches("[^=]+=[0-9]{1,9}")) {
            throw new IllegalArgumentException("--partitions needs TOPIC=N, such as payments=6.");
        }
        String[] words = text.split("=", 2);
        partitions.put(words[0], Integer.valueOf(words[1]));
    }

    private Topology buildTopology() {
        String[] names = factory.split("#", -1);
        if (names.length != 2) {
            throw new IllegalArgumentException("--topology needs CLASS#METHOD, such as com.example.Orders#topology.");
        }
        try {
            Method method = Class.forName(names[0]).getDeclaredMethod(names[1]);
            if (Modifier.isStatic(method.getModifiers())
                    && method.getReturnType() == Topology.class
                    && method.trySetAccessible()
                    && method.invoke(null) instanceof Topology topology) {
                return topology;
            }
            throw notAFactory();
        } catch (ClassNotFoundException e) {
            throw new IllegalArgumentException("There is no class " + names[0] + ". Put it on the class path.", e);
        } catch (InvocationTargetException e) {
            throw new IllegalArgumentException(factory + " failed: " + e.getCause(), e);
        } catch (ReflectiveOperationException e) {
            throw notAFactory();
        }
    }

    private IllegalArgumentException notAFactory() {
        return new IllegalArgumentException(
                factory + " must be a static method without parameters that returns a Topology.");
    }
}
