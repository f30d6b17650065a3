package io.fluxstreams.samples.host;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.fluxstreams.error.FluxStreamsException;
import java.io.BufferedWriter;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.util.concurrent.CountDownLatch;
import picocli.CommandLine;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ScopeType;
import reactor.core.Exceptions;

/**
 * Runs one command. A command blocks until it is done and releases what it holds in try-with-resources. SIGTERM and
 * Ctrl-C interrupt it, and a {@link FluxStreamsException} becomes one line on standard error and exit status 1.
 */
public final class Launcher {
    private static final int STOP_SECONDS = 90;

    private static volatile boolean signalled;

    private Launcher() {}

    /** Gives a picocli command {@code --help}, UTF-8 output and errors of one line. */
    public static CommandLine commandLine(Object command) {
        CommandLine line = new CommandLine(command);
        line.getCommandSpec()
                .addOption(OptionSpec.builder("-h", "--help")
                        .usageHelp(true)
                        .scopeType(ScopeType.INHERIT)
                        .description("Show this help.")
                        .build());
        return line.setOut(new PrintWriter(new BufferedWriter(new OutputStreamWriter(System.out, UTF_8)), true))
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setUsageHelpWidth(100)
                .setParameterExceptionHandler((error, args) -> reportUsage(error))
                .setExecutionExceptionHandler((error, failed, parsed) -> reportFailure(error, failed.getErr()));
    }

    /** Runs the command, and exits with its status. */
    public static void run(CommandLine command, String... args) {
        CountDownLatch finished = new CountDownLatch(1);
        Thread main = Thread.currentThread();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(main, finished), "stop"));
        int status;
        try {
            status = command.execute(args);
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

    private static int reportUsage(ParameterException error) {
        CommandLine command = error.getCommandLine();
        command.getErr().println("error: " + error.getMessage());
        if (!command.getSubcommands().isEmpty()) {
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
