package io.fluxstreams.sql.server.internal.command;

import io.fluxstreams.sql.server.internal.shell.ShellFailure;
import io.fluxstreams.sql.server.internal.shell.TextFiles;
import java.io.IOException;
import java.io.StringReader;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Properties;
import java.util.Set;

/** Turns the options of a server into its properties. A flag wins over {@code --set}, and that over the file. */
final class ServerOptions {
    static final String BROKERS = "bootstrap.servers";
    static final String STATE = "ksql.streams.state.dir";
    static final String PORT = "port";

    static final Set<String> NAMES =
            Set.of("--bootstrap-servers", "--port", "--data-dir", "--set", "--config", "--queries-file");

    private static final Map<String, String> FLAGS = Map.of(
            "--bootstrap-servers", BROKERS, "--port", PORT, "--data-dir", STATE, "--queries-file", "ksql.queries.file");

    private ServerOptions() {}

    static Map<String, String> properties(CommandLine line) {
        String port = line.value("--port");
        if (port != null && !(port.matches("[0-9]{1,5}") && Integer.parseInt(port) <= 65_535)) {
            throw CommandLine.mistake("--port needs a number up to 65535, or 0 for any free port.");
        }
        Map<String, String> properties = new LinkedHashMap<>();
        String file = line.value("--config");
        if (file != null) {
            properties.putAll(read(file));
        }
        properties.putAll(line.pairs("--set"));
        FLAGS.forEach((flag, property) -> {
            String value = line.value(flag);
            if (value != null && value.isBlank()) {
                throw CommandLine.mistake(flag + " needs a value.");
            } else if (value != null) {
                properties.put(property, value);
            }
        });
        return properties;
    }

    /** Whether nothing tells of a Kafka cluster. A file always does, since ksqlDB's have a default for the brokers. */
    static boolean needsBroker(CommandLine line, Map<String, String> properties) {
        return !line.has("--config") && properties.keySet().stream().noneMatch(name -> name.endsWith(BROKERS));
    }

    private static Map<String, String> read(String file) {
        Properties written = new Properties();
        try {
            written.load(new StringReader(TextFiles.read(file)));
        } catch (IOException | IllegalArgumentException e) {
            throw new ShellFailure(
                    ShellFailure.MISTAKE,
                    "Cannot read " + file + ": It has a backslash that starts no escape. Write \\\\ or / in a path.");
        }
        Map<String, String> properties = new LinkedHashMap<>();
        // Kafka too drops the spaces after a value, which no editor shows.
        written.stringPropertyNames()
                .forEach(name -> properties.put(name, written.getProperty(name).strip()));
        return properties;
    }
}
