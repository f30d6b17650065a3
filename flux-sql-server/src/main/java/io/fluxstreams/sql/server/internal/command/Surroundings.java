package io.fluxstreams.sql.server.internal.command;

import io.fluxstreams.sql.server.internal.shell.Screen;
import java.io.BufferedWriter;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Map;

/** What the process is given besides its arguments. All its text is UTF-8. */
record Surroundings(
        InputStream in, OutputStream out, OutputStream err, Map<String, String> environment, boolean isTerminal) {
    Screen screen() {
        return new Screen(
                new BufferedWriter(new OutputStreamWriter(out, StandardCharsets.UTF_8)),
                new OutputStreamWriter(err, StandardCharsets.UTF_8));
    }

    PrintStream printOut() {
        return new PrintStream(out, true, StandardCharsets.UTF_8);
    }

    PrintStream printErr() {
        return new PrintStream(err, true, StandardCharsets.UTF_8);
    }
}
