package io.fluxstreams.sql.server.internal.command;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArgumentsTest {
    @TempDir
    Path directory;

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            simulat                             | 2 | 'simulat' is neither a command nor a server's URL.
            setup.sql                           | 2 | To run a file, put -f before it.
            server --prot 1                     | 2 | There is no option --prot here.
            server --port                       | 2 | --port needs a value.
            server --port 70000                 | 2 | --port needs a number up to 65535
            server --set novalue                | 2 | --set needs NAME=VALUE.
            server ksql.properties              | 2 | Give a file of properties with --config.
            server --config no-such.properties  | 1 | Cannot read no-such.properties: There is no such file.
            -o csv -o json                      | 2 | --output is given twice.
            -o xml                              | 2 | There is no output 'xml'. Use table, json or csv.
            -f no-such.sql                      | 1 | Cannot read no-such.sql: There is no such file.
            http://host.invalid --port 1        | 2 | --port is for a server that the shell starts
            ftp://host.invalid                  | 2 | is not a server's URL
            http://ada:hunter2@host.invalid     | 2 | The server's URL cannot hold a login.
            http://host.invalid -u ada          | 2 | --user needs a password.
            http://host.invalid --ca-cert a.pem | 2 | --ca-cert needs a URL that starts with https://.
            check                               | 2 | check needs a file.
            """)
    void aMistakeIsNamedBeforeAnythingStarts(String arguments, int status, String message) {
        Invocation run = Invocation.of(arguments.split(" ", -1));

        assertThat(run.err()).startsWith("error: ").contains(message).doesNotContain("hunter2");
        assertThat(run.status()).isEqualTo(status);
        assertThat(run.out()).isEmpty();
    }

    @Test
    void helpNamesEveryOption() {
        Invocation help = Invocation.of("server", "--help");

        assertThat(help.status()).isZero();
        assertThat(help.out()).contains(ShellLauncher.OPTIONS);
    }

    @Test
    void checkAndSimulateNeedNoServer() {
        assertThat(Invocation.of("DROP TYPE x;", Map.of(), List.of("check", "-"))
                        .err())
                .startsWith("error: -, line 1, column 11");
        assertThat(Invocation.of("{\"id\":7}", Map.of(), List.of("simulate")))
                .isEqualTo(new Invocation(0, "{\"id\":7,\"failed\":null,\"outputs\":[],\"results\":[]}\n", ""));
    }

    @Test
    void flagsWinOverSetAndSetOverTheFileHoweverThatWasSaved() throws IOException {
        String text = "bootstrap.servers = file:1 \r\n# note\r\nport: 1\r\na=é\\\r\n  b\r\nc=file\r\n";
        for (byte[] saved : List.of(text.getBytes(UTF_8), ("\uFEFF" + text).getBytes(UTF_8), text.getBytes(UTF_16))) {
            Path file = Files.write(directory.resolve("server.properties"), saved);

            assertThat(properties("--port=3", "--set", "port=2", "--set", "c=x=y", "--config", file.toString()))
                    .isEqualTo(Map.of("bootstrap.servers", "file:1", "port", "3", "a", "éb", "c", "x=y"));
        }
    }

    @Test
    void aWindowsPathInTheFileIsExplained() throws IOException {
        Path file = Files.writeString(directory.resolve("server.properties"), "state.dir=C:\\users\\ada");

        assertThatThrownBy(() -> properties("--config", file.toString())).hasMessageContaining("Write \\\\ or /");
    }

    private static Map<String, String> properties(String... arguments) {
        return ServerOptions.properties(CommandLine.parse(List.of(arguments), ServerOptions.NAMES));
    }
}
