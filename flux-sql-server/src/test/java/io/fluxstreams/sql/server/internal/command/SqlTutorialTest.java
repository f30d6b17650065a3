package io.fluxstreams.sql.server.internal.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fluxstreams.sql.server.TestServer;
import io.fluxstreams.sql.server.internal.shell.OutputFormat;
import io.fluxstreams.sql.server.internal.shell.Screen;
import io.fluxstreams.sql.server.internal.shell.ServerAddress;
import io.fluxstreams.sql.server.internal.shell.Shell;
import io.fluxstreams.sql.server.internal.shell.SqlClient;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs the tutorial's blocks in their order. A block of {@code text} is the exact result of the query before it. A block
 * without a language shows a live result, whose columns must be right.
 */
@Tag("slow")
class SqlTutorialTest {
    private static final Pattern BLOCK = Pattern.compile("(?ms)^```(\\w*)\n(.*?)^```$");
    private static final Pattern SECOND_TERMINAL = Pattern.compile("bin/flux-sql -e \"(.*)\"\n");
    private static final Pattern CURL = Pattern.compile("curl http://127.0.0.1:8088(.*)\n");

    private final StringWriter out = new StringWriter();

    @Test
    @Timeout(600)
    void everyStatementGivesWhatTheTutorialShows(@TempDir Path directory) throws IOException {
        List<MatchResult> blocks = BLOCK.matcher(Files.readString(Path.of("../docs/sql-tutorial.md")))
                .results()
                .toList();
        assertThat(blocks).filteredOn(block -> block.group(1).equals("text")).hasSizeGreaterThan(2);
        try (TestServer server = TestServer.start(directory);
                Shell shell = new Shell(
                        new SqlClient(ServerAddress.parse(server.uri().toString(), null), null),
                        new Screen(out, new StringWriter()),
                        OutputFormat.TABLE)) {
            for (int i = 0; i < blocks.size(); i++) {
                String code = blocks.get(i).group(2);
                if (blocks.get(i).group(1).equals("sql")) {
                    check(shell, code, blocks.get(Math.min(i + 1, blocks.size() - 1)));
                }
                SECOND_TERMINAL.matcher(code).results().forEach(command -> output(shell, command.group(1)));
                CURL.matcher(code)
                        .results()
                        .forEach(command -> eventually(() ->
                                assertThat(server.get(command.group(1)).body()).contains("\"BALANCE\":5.00")));
            }
        }
    }

    private void check(Shell shell, String statements, MatchResult next) {
        if (next.group(1).equals("text")) {
            eventually(() -> assertThat(output(shell, statements)).isEqualTo(next.group(2)));
        } else if (statements.endsWith("EMIT CHANGES;\n")) {
            // The limit stands in for Ctrl-C.
            String result = output(shell, statements.replace("EMIT CHANGES;", "EMIT CHANGES LIMIT 1;"));
            assertThat(result).endsWith("(1 row)\n");
            if (next.group(1).isEmpty()) {
                assertThat(columns(result)).endsWith(columns(next.group(2)));
            }
        } else {
            output(shell, statements);
        }
    }

    private String output(Shell shell, String statements) {
        out.getBuffer().setLength(0);
        shell.run(statements, null);
        return out.toString();
    }

    private static String columns(String table) {
        return table.lines().findFirst().orElseThrow().replace(" ", "");
    }

    private static void eventually(ThrowingRunnable check) {
        await().atMost(Duration.ofMinutes(2)).pollDelay(Duration.ZERO).untilAsserted(check);
    }
}
