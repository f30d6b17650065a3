package io.fluxstreams.sql.server.internal.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.fluxstreams.sql.server.internal.shell.OutputFormat;
import io.fluxstreams.sql.server.internal.shell.Screen;
import io.fluxstreams.sql.server.internal.shell.ServerAddress;
import io.fluxstreams.sql.server.internal.shell.Shell;
import io.fluxstreams.sql.server.internal.shell.SqlClient;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** One sitting of a new user, through the archive's launcher, with the command's own broker and server. */
@Tag("slow")
class TerminalTest {
    @TempDir
    Path home;

    private Tmux terminal;
    private Shell other;

    @Test
    @Timeout(600)
    void theFirstMinutes() throws IOException {
        assumeTrue(Tmux.isInstalled(), "tmux is not on the PATH");
        Path temporary = Files.createDirectory(home.resolve("tmp"));
        String script = """
                export JAVA_HOME='%s' FLUX_SQL_CLASSES='%s' JAVA_OPTS='-XX:+UseSerialGC -Djava.io.tmpdir=%s'
                trap : INT
                before=$(stty -g)
                sh '%s' --port 0
                status=$?
                [ "$(stty -g)" = "$before" ] && echo "Left with $status and the terminal as it was" || stty -a
                exec cat
                """.formatted(
                        System.getProperty("java.home"),
                        System.getProperty("java.class.path"),
                        temporary,
                        Path.of("src/assembly/flux-sql").toAbsolutePath());
        try (Tmux opened = new Tmux(home, 80, 24, script)) {
            terminal = opened;
            terminal.showsAtTheEnd("Type demo for live data and a first query, or help for help.\n\nsql>");
            terminal.shows(this::connectAnotherClient);

            theDemoOffersAQuery();
            aStatementIsCompletedAndEditedOverSeveralLines();
            aTableChangesInPlaceAndFitsTheScreen();
            aMistakeAndCtrlCLeaveTheShellRunning();

            terminal.press("C-d");
            terminal.showsAtTheEnd("Left with 0 and the terminal as it was");
        }
        assertThat(temporary).isDirectoryNotContaining("glob:**/flux-sql-*");
        assertThat(home.resolve(".flux-sql/history"))
                .content()
                .contains("create table cities")
                .doesNotContain("hunter2");
    }

    private void connectAnotherClient(String screen) {
        Matcher url = Pattern.compile("http://127\\.0\\.0\\.1:\\d+").matcher(screen);
        assertThat(url.find()).as(screen).isTrue();
        other = new Shell(
                new SqlClient(ServerAddress.parse(url.group(), null), null),
                new Screen(new StringWriter(), new StringWriter()),
                OutputFormat.TABLE);
    }

    private void theDemoOffersAQuery() {
        terminal.type("demo\n");
        terminal.showsAtTheEnd("EMIT CHANGES;\n\nsql>");
        terminal.press("Up");
        terminal.type("\n");
        terminal.shows(screen -> assertThat(screen)
                .containsPattern("PRODUCT +\\| +ORDERS \\| +REVENUE\n[-+]+\n cocoa +\\| +\\d+ \\| +\\d+\\.\\d\\d\n")
                .endsWith("(6 rows) Ctrl-C ends the query."));
        terminal.press("C-c");
        terminal.showsAtTheEnd("(6 rows)\n\nsql>");
        terminal.type("demo stop\n");
        terminal.showsAtTheEnd("Type demo to go on.\n\nsql>");
    }

    private void aStatementIsCompletedAndEditedOverSeveralLines() {
        terminal.type("crea\ttab\tcities (name STRING PRIMARY KEY, n INT, note STRIG)\n");
        terminal.type("WITH (VALUE_F\t= 'JSON', PARTITIONS = 1);");
        terminal.showsAtTheEnd("""
                sql> create table cities (name STRING PRIMARY KEY, n INT, note STRIG)
                  -> WITH (VALUE_FORMAT = 'JSON', PARTITIONS = 1);""");
        for (String key : new String[] {"Up", "C-e", "Left", "Left", "N", "Enter"}) {
            terminal.press(key);
        }
        terminal.shows(screen -> assertThat(screen)
                .contains("note STRING)\n")
                .doesNotContain("error")
                .endsWith("\n\nsql>"));
        terminal.type("clear\n");
        terminal.shows(screen -> assertThat(screen.strip()).isEqualTo("sql>"));
    }

    private void aTableChangesInPlaceAndFitsTheScreen() {
        other.run("INSERT INTO cities VALUES ('東京', 1, 'a\u001b[2Jb'), ('Oslo', 2, 'x'), ('Rome', 3, 'y')", null);
        terminal.type("SELECT * FROM CIT\tEMIT CH\t;\n");
        terminal.showsAtTheEnd("(3 rows) Ctrl-C ends the query.");
        other.run("INSERT INTO cities VALUES ('Oslo', 2000, 'a note that is rather long'), ('Bern', 4, NULL)", null);
        other.run("DELETE FROM cities WHERE name = 'Rome'", null);
        terminal.showsAtTheEnd("""
                sql> SELECT * FROM CITIES EMIT CHANGES ;
                 NAME |    N | NOTE
                ------+------+---------------------------
                 Bern |    4 | NULL
                 Oslo | 2000 | a note that is rather long
                 東京 |    1 | a\\u001B[2Jb
                (3 rows) Ctrl-C ends the query.""");

        terminal.resize(32, 24);
        terminal.shows(screen -> assertThat(screen).isEqualTo("""
                 NAME |    N | NOTE
                ------+------+-----------------
                 Bern |    4 | NULL
                 Oslo | 2000 | a note that is …
                 東京 |    1 | a\\u001B[2Jb
                (3 rows) Ctrl-C ends the query."""));
        terminal.press("C-c");
        terminal.showsAtTheEnd("(3 rows)\n\nsql>");
        terminal.type("SELECT * FROM cities\nWHERE name = '東京' OR n > 9\nORDER BY n;\n");
        terminal.showsAtTheEnd("""
                 東京 |    1 | a\\u001B[2Jb
                 Oslo | 2000 | a note that is
                      |      | rather long
                (2 rows)

                sql>""");
        terminal.resize(100, 24);
        terminal.shows(screen -> assertThat(screen).contains("a\\u001B[2Jb\n(3 rows)\n"));
    }

    private void aMistakeAndCtrlCLeaveTheShellRunning() {
        terminal.type("SELECT nmae FROM cities; SET 'ssl.key.password' = 'hunter2';\n");
        terminal.shows(screen -> assertThat(screen)
                .contains("error: line 1, column 8: There is no column NMAE")
                .endsWith("1 later statement did not run.\n\nsql>"));
        terminal.type("SELECT 'never\nclosed;\n");
        terminal.showsAtTheEnd("  -> closed;\n  ->");
        terminal.press("C-c");
        terminal.showsAtTheEnd("\n\nsql>");
    }
}
