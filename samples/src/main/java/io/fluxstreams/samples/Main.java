package io.fluxstreams.samples;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.reset.ResetCommand;
import io.fluxstreams.samples.host.Launcher;
import io.fluxstreams.samples.orders.OrdersCommand;
import io.fluxstreams.samples.payments.PaymentsCommand;
import java.util.Arrays;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;

/** Chooses a sample by its name. */
@Command(
        name = "samples/run",
        description = "Samples and benchmarks of Flux Streams.",
        subcommands = {
            OrdersCommand.class,
            WordCount.class,
            LiveTable.class,
            PageViews.class,
            PaymentsCommand.class,
            BrokerCommand.class
        })
public final class Main {
    private static final String RESET = "reset";

    private Main() {}

    /** Runs the command that the arguments name, and exits with its status. */
    public static void main(String[] args) {
        if (args.length > 0 && args[0].equals(RESET)) {
            // The library's own command, which parses its flags and exits by itself.
            ResetCommand.main(Arrays.copyOfRange(args, 1, args.length));
        }
        Launcher.run(commandLine(), withCommand(args));
    }

    /** No argument, or flags alone, mean the flagship sample. */
    private static String[] withCommand(String... args) {
        boolean named = args.length > 0 && (!args[0].startsWith("--") || args[0].equals("--help"));
        return named
                ? args
                : Stream.concat(Stream.of("orders"), Stream.of(args)).toArray(String[]::new);
    }

    static CommandLine commandLine() {
        CommandSpec reset = CommandSpec.create();
        reset.usageMessage().description("Deletes a stopped application's state, and rewinds its input.");
        return Launcher.commandLine(CommandSpec.forAnnotatedObject(new Main())
                .addSubcommand("bench", inModule("benchmarks", "Measures Flux Streams against Kafka Streams."))
                .addSubcommand("nexmark-sql", inModule("nexmark", "Measures SQL against Flink."))
                .addSubcommand("faults", inModule("faults", "Kills, freezes and cuts off instances and brokers."))
                .addSubcommand(RESET, reset));
    }

    /** Lists a command for which samples/run starts another jar, and tells those who start this jar which one. */
    private static CommandSpec inModule(String module, String description) {
        Runnable redirect = () -> {
            throw new FluxStreamsException(String.format(
                    "This command has a jar of its own. Use samples/run, or build testing/%1$s and run"
                            + " java -jar testing/%1$s/target/%1$s.jar with the same flags.",
                    module));
        };
        CommandSpec command = CommandSpec.wrapWithoutInspection(redirect);
        command.usageMessage().description(description);
        command.parser().unmatchedArgumentsAllowed(true);
        return command;
    }
}
