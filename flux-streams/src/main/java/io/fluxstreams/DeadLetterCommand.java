package io.fluxstreams;

import io.fluxstreams.config.Settings;
import io.fluxstreams.error.DeadLetter;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.config.CommandLineSettings;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.replay.DeadLetterScan;
import io.fluxstreams.internal.topics.KafkaTopicAccess;
import java.io.PrintStream;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

/** {@link FluxStreams#deadLetters} and {@link FluxStreams#replay} on the command line. {@code --help} lists the options. */
public final class DeadLetterCommand {
    private static final String USAGE = """
            Usage: DeadLetterCommand --application-id ID --bootstrap-servers HOST:PORT [options]
            Lists an application's dead letters, or asks it to process them again.
              --config FILE      the application's .properties file, which may give the two above
              --set NAME=VALUE   any setting, over those of the file; may be repeated
              --topic TOPIC      the dead-letter topic, unless the settings name it
              --operator NAME    only the letters of this operator
              --letter P:OFFSET  only this letter, as it is listed; may be repeated
              --replay           ask for them to be replayed; without it nothing is changed
              --help             print this
            """;

    private final Set<String> places = new HashSet<>();
    private final Map<DeadLetter.Status, Long> counts = new EnumMap<>(DeadLetter.Status.class);
    private @Nullable String topic;
    private @Nullable String operator;
    private boolean replay;

    private DeadLetterCommand() {}

    /** Exits with 0 when done, 1 when it fails or a chosen letter could not be requested, and 2 for wrong arguments. */
    public static void main(String[] args) {
        System.exit(run(List.of(args), System.out, System.err));
    }

    static int run(List<String> args, PrintStream out, PrintStream err) {
        if (args.contains("--help") || args.contains("-h")) {
            out.print(USAGE);
            return 0;
        }
        DeadLetterCommand command = new DeadLetterCommand();
        Flux<DeadLetter> letters;
        try {
            letters = command.parse(args);
        } catch (IllegalArgumentException | FluxStreamsException e) {
            err.println(e.getMessage());
            err.println("See --help for the options.");
            return 2;
        }
        try {
            letters.doOnNext(letter -> command.print(letter, out)).blockLast();
        } catch (FluxStreamsException e) {
            err.println(e.getMessage());
            return 1;
        }
        return command.summarize(out);
    }

    private Flux<DeadLetter> parse(List<String> args) {
        Settings settings = new CommandLineSettings()
                .option("--topic", name -> topic = name)
                .option("--operator", name -> operator = name)
                .option("--letter", this::addPlace)
                .flag("--replay", () -> replay = true)
                .parse(args);
        String name = topic != null ? topic : settings.errorPolicy().deadLetterTopic();
        if (name == null) {
            throw new IllegalArgumentException("The settings name no dead-letter topic. Give one with --topic.");
        }
        EngineConfig config = EngineConfig.of(settings);
        return DeadLetterScan.of(
                        () -> KafkaTopicAccess.connect(config),
                        config.applicationId(),
                        name,
                        replay ? this::isChosen : null)
                .filter(this::isChosen);
    }

    private void addPlace(String place) {
        if (!place.matches("\\d+:\\d+")) {
            throw new IllegalArgumentException("--letter needs PARTITION:OFFSET, such as 0:17.");
        }
        places.add(place);
    }

    private boolean isChosen(DeadLetter letter) {
        String place = letter.location().partition() + ":" + letter.location().offset();
        return (places.isEmpty() || places.contains(place))
                && (operator == null
                        || letter.operator().equals(operator)
                        || letter.operator().endsWith(" '" + operator + "'"));
    }

    private void print(DeadLetter letter, PrintStream out) {
        counts.merge(letter.status(), 1L, Long::sum);
        // Others may write to the topic, and their text must not control the terminal.
        out.println(letter.toString().replaceAll("\\p{Cc}", "?"));
    }

    private int summarize(PrintStream out) {
        out.println(counts.isEmpty() ? "There is no such letter." : "Letters: " + counts);
        if (replay && counts.containsKey(DeadLetter.Status.REQUESTED)) {
            out.println(
                    "The running application takes up requests within seconds. List the letters to see its answers.");
        }
        if (replay && counts.containsKey(DeadLetter.Status.NEW)) {
            out.println("Too many requests are unanswered. Run this again once the application has caught up.");
        }
        boolean incomplete = counts.containsKey(DeadLetter.Status.NEW) || counts.containsKey(DeadLetter.Status.REFUSED);
        return replay && incomplete ? 1 : 0;
    }
}
