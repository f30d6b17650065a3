package io.fluxstreams.samples;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.reset.ResetCommand;
import io.fluxstreams.samples.bench.BenchCommand;
import io.fluxstreams.samples.faults.FaultsCommand;
import io.fluxstreams.samples.orders.OrdersCommand;
import java.io.BufferedWriter;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import reactor.core.Exceptions;

/**
 * Runs one command. A command blocks until it is done and releases what it holds in try-with-resources. SIGTERM and
 * Ctrl-C interrupt it, and a {@link FluxStreamsException} becomes one line on standard error and exit status 1.
 */
@Command(
        name = "samples/run",
        description = "Samples and benchmarks of Flux Streams.",
        subcommands = {
            OrdersCommand.class,
            WordCount.class,
            LiveTable.class,
            PageViews.class,
            BrokerCommand.class,
            BenchCommand.class,
            FaultsCommand.class,
        })
public final class Main {
    private static final String RESET = "reset";
    private static final int STOP_SECONDS = 90;

    private static volatile boolean signalled;

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            description = "Show this help.")
    boolean help;

    private Main() {}

    /** Runs the command that the arguments name, and exits with its status. */
    public static void main(String[] args) {
        if (args.length > 0 && args[0].equals(RESET)) {
            // The library's own command, which parses its flags and exits by itself.
            ResetCommand.main(Arrays.copyOfRange(args, 1, args.length));
        }
        CountDownLatch finished = new CountDownLatch(1);
        Thread main = Thread.currentThread();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(main, finished), "stop"));
        int status;
        try {
            status = commandLine().execute(withCommand(args));
        } catch (Error e) {
            e.printStackTrace();
            status = ExitCode.SOFTWARE;
        } finally {
            finished.countDown();
        }
        if (!signalled) {
            System.exit(status);
        }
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
        return new CommandLine(new Main())
                .addSubcommand(RESET, reset)
                .setOut(new PrintWriter(new BufferedWriter(new OutputStreamWriter(System.out, UTF_8)), true))
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setUsageHelpWidth(100)
                .setParameterExceptionHandler((error, args) -> reportUsage(error))
                .setExecutionExceptionHandler((error, command, parsed) -> reportFailure(error, command.getErr()));
    }

    private static int reportUsage(ParameterException error) {
        CommandLine command = error.getCommandLine();
        command.getErr().println("error: " + error.getMessage());
        if (command.getParent() == null) {
            command.usage(command.getErr());
        } else {
            command.getErr().println("See " + command.getCommandSpec().qualifiedName() + " --help.");
        }
        return ExitCode.USAGE;
    }

    private static int reportFailure(Exception error, PrintWriter err) {
        if (Exceptions.unwrap(error) instanceof FluxStreamsException explained) {
            err.println("error: " + explained.getMessage());
        } else if (!signalled) {
            error.printStackTrace(err);
        }
        err.flush();
        return ExitCode.SOFTWARE;
    }

    private static void stop(Thread main, CountDownLatch finished) {
        signalled = true;
        main.interrupt();
        try {
            if (!finished.await(STOP_SECONDS, SECONDS)) {
                System.err.println("error: Still not stopped after " + STOP_SECONDS + " s. Exiting anyway.");
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
