package io.fluxstreams.sql.server.internal.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.util.List;
import java.util.Map;

/** What the command gave, when run in this JVM without a terminal. */
record Invocation(int status, String out, String err) {
    static Invocation of(String... arguments) {
        return of("", Map.of(), List.of(arguments));
    }

    static Invocation of(String input, Map<String, String> environment, List<String> arguments) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        ByteArrayOutputStream err = new ByteArrayOutputStream();
        int status = Main.run(
                arguments,
                new Surroundings(new ByteArrayInputStream(input.getBytes(UTF_8)), out, err, environment, false));
        return new Invocation(status, out.toString(UTF_8), err.toString(UTF_8));
    }
}
