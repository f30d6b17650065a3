package io.fluxstreams.sql.internal.syntax;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a statement that only a server can run says, and what a server needs to know of a SHOW. */
public sealed interface ServerCommand {
    /** PAUSE or RESUME of one query, or without an id of ALL. */
    record Pause(boolean paused, @Nullable Name id) implements ServerCommand {}

    /** PRINT. The topic is as it was typed, in its own letter case. */
    record Print(
            String topic,
            boolean fromBeginning,
            long interval,
            @Nullable Long limit) implements ServerCommand {}

    record AssertTopic(
            String topic,
            boolean exists,
            List<Statement.Option> options,
            @Nullable Duration timeout) implements ServerCommand {}

    record AssertSchema(
            @Nullable String subject,
            @Nullable Long id,
            boolean exists,
            @Nullable Duration timeout) implements ServerCommand {}

    /** SHOW, or a DESCRIBE of all streams or tables, which is extended. */
    record Listing(boolean all, boolean extended) implements ServerCommand {}

    /** Any other statement. */
    record Other() implements ServerCommand {}

    /** Reads a statement again, with the variables that it was first read with. */
    static ServerCommand of(Statement statement, Map<String, String> variables) {
        return new ServerCommandReader(statement.at(), variables).read();
    }
}
