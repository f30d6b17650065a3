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
import java.util.function.Supplier;
import java.util.function.ToIntBiFunction;

/** The options of the commands that need an application's topology. A wrong one is an {@link IllegalArgumentException}. */
final class TopologyOptions {
    final Map<String, Integer> partitions = new HashMap<>();
    private String factory = "";

    /** A command line with {@code --topology}. */
    CommandLineSettings commandLine() {
        return new CommandLineSettings().option("--topology", name -> factory = name);
    }

    /** The same, with {@code --partitions} too. */
    CommandLineSettings commandLineWithPartitions() {
        return commandLine().option("--partitions", this::addPartitions);
    }

    /**
     * Runs a command, or prints its usage, and gives the exit code, which is 2 for wrong arguments.
     *
     * @param parse reads the arguments with a command line of these options
     * @param failed the code for a {@link FluxStreamsException} of the action
     */
    int run(
            List<String> args,
            PrintStream out,
            PrintStream err,
            String usage,
            Supplier<Settings> parse,
            int failed,
            ToIntBiFunction<Topology, Settings> action) {
        if (args.contains("--help") || args.contains("-h")) {
            out.print(usage);
            return 0;
        }
        Settings settings;
        Topology topology;
        try {
            settings = parse.get();
            topology = buildTopology();
        } catch (IllegalArgumentException | FluxStreamsException e) {
            err.println(e.getMessage());
            err.println("See --help for the options.");
            return 2;
        }
        try {
            return action.applyAsInt(topology, settings);
        } catch (FluxStreamsException e) {
            err.println(e.getMessage());
            return failed;
        }
    }

    private void addPartitions(String text) {
        if (!text.matches("[^=]+=[0-9]{1,9}")) {
            throw new IllegalArgumentException("--partitions needs TOPIC=N, such as payments=6.");
        }
        String[] words = text.split("=", 2);
        partitions.put(words[0], Integer.valueOf(words[1]));
    }

    Topology buildTopology() {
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
        } catch (LinkageError e) {
            throw new IllegalArgumentException(
                    "The class " + names[0] + " cannot be loaded: " + (e.getCause() != null ? e.getCause() : e), e);
        } catch (ReflectiveOperationException e) {
            throw notAFactory();
        }
    }

    private IllegalArgumentException notAFactory() {
        return new IllegalArgumentException(
                factory + " must be a static method without parameters that returns a Topology.");
    }
}
