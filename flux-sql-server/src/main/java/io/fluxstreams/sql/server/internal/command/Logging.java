package io.fluxstreams.sql.server.internal.command;

import java.nio.file.Path;
import java.util.List;

/** The logger's defaults, which only count before its first use. Whatever {@code JAVA_OPTS} sets stays. */
final class Logging {
    private Logging() {}

    static void warningsOnly() {
        set("defaultLogLevel", "warn");
    }

    /** Adds times and the server's own news, and quiets Kafka's warnings about what it then retries. */
    static void forServer() {
        set("showDateTime", "true");
        set("dateTimeFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSXXX");
        set("showThreadName", "false");
        set("log.io.fluxstreams.sql.server", "info");
        for (String logger : List.of("kafka", "org.apache.kafka", "state.change.logger")) {
            set("log." + logger, "error");
        }
    }

    static void toFile(Path file) {
        set("logFile", file.toString());
    }

    private static void set(String name, String value) {
        System.getProperties().putIfAbsent("org.slf4j.simpleLogger." + name, value);
    }
}
