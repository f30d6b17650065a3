package io.fluxstreams.internal.config;

import io.fluxstreams.config.Settings;
import io.fluxstreams.internal.config.catalog.PropertiesFile;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Reads a command's arguments: the options that give an application's settings, and any of the command's own. */
public final class CommandLineSettings {
    private final Map<String, Object> fromFile = new HashMap<>();
    private final Map<String, Object> fromFlags = new HashMap<>();
    private final Map<String, Consumer<String>> options = new HashMap<>();
    private final Map<String, Runnable> flags = new HashMap<>();

    public CommandLineSettings() {
        option("--application-id", id -> fromFlags.put("application.id", id));
        option("--bootstrap-servers", servers -> fromFlags.put("bootstrap.servers", servers));
        option("--bootstrap-server", servers -> fromFlags.put("bootstrap.servers", servers));
        option("--config", file -> fromFile.putAll(PropertiesFile.read(Path.of(file))));
        option("--set", text -> {
            String[] setting = text.split("=", 2);
            if (setting.length < 2) {
                throw new IllegalArgumentException("--set needs NAME=VALUE.");
            }
            fromFlags.put(setting[0], setting[1]);
        });
    }

    /** Adds an option that takes a value. */
    public CommandLineSettings option(String name, Consumer<String> action) {
        options.put(name, action);
        return this;
    }

    /** Adds an option that takes none. */
    public CommandLineSettings flag(String name, Runnable action) {
        flags.put(name, action);
        return this;
    }

    /** Throws an {@link IllegalArgumentException} for a wrong argument, and as {@link Settings} does for a setting. */
    public Settings parse(List<String> arguments) {
        Deque<String> rest = new ArrayDeque<>(arguments);
        while (!rest.isEmpty()) {
            String[] words = rest.pop().split("=", 2);
            Consumer<String> option = options.get(words[0]);
            Runnable flag = flags.get(words[0]);
            if (option != null) {
                option.accept(value(words, rest));
            } else if (flag != null) {
                flag.run();
            } else {
                // Do not show a stray word: it may be part of a password that lost its quotes.
                throw new IllegalArgumentException(
                        words[0].startsWith("--")
                                ? "There is no option " + words[0] + "."
                                : "An argument belongs to no option. Put quotes around a value that has spaces.");
            }
        }
        Map<String, Object> all = new HashMap<>(fromFile);
        all.putAll(fromFlags);
        return Settings.from(all);
    }

    private static String value(String[] option, Deque<String> rest) {
        if (option.length == 2) {
            return option[1];
        }
        if (rest.isEmpty() || rest.element().startsWith("--")) {
            throw new IllegalArgumentException(option[0] + " needs a value.");
        }
        return rest.pop();
    }
}
