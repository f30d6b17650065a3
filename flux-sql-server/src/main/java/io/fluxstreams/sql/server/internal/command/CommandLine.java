package io.fluxstreams.sql.server.internal.command;

import io.fluxstreams.sql.server.internal.shell.ShellFailure;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Arguments, as options in their order and the words between them. A value follows its option or an equals sign. */
record CommandLine(List<Option> options, List<String> words) {
    private static final Map<String, String> SHORT = Map.of(
            "-e", "--execute", "-f", "--file", "-o", "--output", "-d", "--define", "-u", "--user", "-h", "--help");
    private static final Set<String> SWITCHES = Set.of("--help", "--version", "--local");
    private static final Set<String> REPEATABLE = Set.of("--execute", "--file", "--define", "--set");

    record Option(String name, String value) {}

    static CommandLine parse(List<String> arguments, Set<String> known) {
        CommandLine line = new CommandLine(new ArrayList<>(), new ArrayList<>());
        if (arguments.stream().anyMatch(argument -> argument.contains("\uFFFD"))) {
            throw mistake("An argument has characters that this locale cannot pass on. Set LC_ALL=C.UTF-8.");
        }
        Deque<String> rest = new ArrayDeque<>(arguments);
        while (!rest.isEmpty()) {
            String argument = rest.pop();
            if (!argument.startsWith("-") || argument.equals("-")) {
                line.words.add(argument);
                continue;
            }
            String[] parts = argument.split("=", 2);
            String name = SHORT.getOrDefault(parts[0], parts[0]);
            if (!known.contains(name) && !name.equals("--help")) {
                throw mistake("There is no option " + parts[0] + " here.");
            } else if (line.has(name) && !REPEATABLE.contains(name)) {
                throw mistake(name + " is given twice.");
            } else if (SWITCHES.contains(name)) {
                if (parts.length == 2) {
                    throw mistake(name + " takes no value.");
                }
                line.options.add(new Option(name, ""));
            } else if (parts.length == 2) {
                line.options.add(new Option(name, parts[1]));
            } else if (rest.isEmpty() || known.contains(rest.getFirst())) {
                throw mistake(parts[0] + " needs a value.");
            } else {
                line.options.add(new Option(name, rest.pop()));
            }
        }
        return line;
    }

    static ShellFailure mistake(String message) {
        return new ShellFailure(ShellFailure.USAGE, message + " See flux-sql --help.");
    }

    boolean has(String name) {
        return value(name) != null;
    }

    @Nullable
    String value(String name) {
        return options.stream()
                .filter(option -> option.name().equals(name))
                .map(Option::value)
                .findFirst()
                .orElse(null);
    }

    /** Every {@code NAME=VALUE} of an option. */
    Map<String, String> pairs(String name) {
        Map<String, String> pairs = new LinkedHashMap<>();
        for (Option option : options) {
            if (option.name().equals(name)) {
                String[] pair = option.value().split("=", 2);
                if (pair.length < 2 || pair[0].isBlank()) {
                    throw mistake(name + " needs NAME=VALUE.");
                }
                pairs.put(pair[0].strip(), pair[1]);
            }
        }
        return pairs;
    }
}
