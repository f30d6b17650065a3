package io.fluxstreams.sql.server.internal.shell;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import org.junit.jupiter.api.Test;

class ScriptStatementTest {
    @Test
    void aSemicolonInQuotesOrACommentEndsNothing() {
        String script = "-- a; b\r\nSELECT ';''', `;`, \"😀;\" /* ; */ FROM s;;  SHOW\n TABLES;\rDESCRIBE t -- done;";

        assertThat(ScriptStatement.split(script, 1))
                .extracting(ScriptStatement::text, ScriptStatement::line, ScriptStatement::column)
                .containsExactly(
                        tuple("SELECT ';''', `;`, \"😀;\" /* ; */ FROM s;", 2, 1),
                        tuple("SHOW\n TABLES;", 2, 43),
                        tuple("DESCRIBE t", 4, 1));
    }

    @Test
    void typedTextRunsOnceItEndsWithASemicolonOrIsACommand() {
        assertThat(new String[] {"", " -- hello", "SHOW STREAMS; -- all", "exit", "Output csv", "SHOW TABLES; quit"})
                .allMatch(ScriptStatement::isComplete);
        assertThat(new String[] {"SHOW STREAMS", "SELECT 'a;", "SELECT 1 -- ;", "SHOW TYPES; /* ;", "SELECT\nhelp"})
                .noneMatch(ScriptStatement::isComplete);
    }

    @Test
    void keysThatAreCredentialsAreSecretsButOtherKeysAreNot() {
        assertThat(new String[] {"SET 'ssl.keystore.key' = 'x'", "DEFINE api_key='x'", "('aws.secret.key' = 'x')"})
                .allMatch(ShellTerminal.SECRET.asPredicate());
        assertThat("SET 'ksql.persistence.default.format.key' = 'JSON'").doesNotContainPattern(ShellTerminal.SECRET);
    }

    @Test
    void aMistakeIsLocatedInTheScript() {
        ScriptStatement second =
                ScriptStatement.split("\nSHOW TYPES; SELECT a\nFROM b;", 10).get(1);

        assertThat(second.locate("line 1, column 8: No A.")).isEqualTo("line 11, column 20: No A.");
        assertThat(second.locate("line 2, column 6: No B.")).isEqualTo("line 12, column 6: No B.");
        assertThat(second.locate("Too many queries.")).isEqualTo("line 11: Too many queries.");
    }
}
