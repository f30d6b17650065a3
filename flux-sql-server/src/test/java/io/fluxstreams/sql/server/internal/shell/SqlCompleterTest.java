package io.fluxstreams.sql.server.internal.shell;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

class SqlCompleterTest {
    private static final Map<String, String> ANSWERS = Map.of(
            "DESCRIBE STREAMS; DESCRIBE TABLES;", """
            [{"sourceDescriptions": [{"name": "ORDERS", "fields": [{"name": "CUSTOMER"}, {"name": "SUM_DUE"}]}]},
             {"sourceDescriptions": [{"name": "old orders", "fields": [{"name": "FROM"}, {"name": "cut"}]},
                                     {"name": "o\\u001b[2J", "fields": []}]}]""",
            "SHOW FUNCTIONS;", "[{\"functions\": [{\"name\": \"SUM\"}, {\"name\": \"SUBSTRING\"}]}]",
            "SHOW QUERIES;", "[{\"queries\": [{\"id\": \"CTAS_T\"}]}]",
            "SHOW TOPICS;", "[{\"topics\": [{\"name\": \"web-clicks\"}]}]");

    private final SqlCompleter completer =
            new SqlCompleter(new ServerNames(statements -> SqlClient.JSON.readTree(ANSWERS.get(statements))));

    @Test
    void keywordsAreThoseThatCanFollow() {
        assertThat(at("sel|")).containsExactly("select");
        assertThat(at("SHOW TYPES; SHOW ST|")).containsExactly("STREAMS");
        assertThat(at("SELECT * FROM orders EMIT |")).containsExactly("CHANGES", "FINAL");
        assertThat(at("SELECT * FROM orders WINDOW TUMBLING (SIZE 1 MIN|")).containsExactly("MINUTES");
        assertThat(at("CREATE STREAM s (a BIG|")).containsExactly("BIGINT");
        assertThat(at("CREATE STREAM s (a INT) WITH (KAF|")).containsExactly("KAFKA_TOPIC");
        assertThat(at("dem|")).containsExactly("demo");
    }

    @Test
    void namesComeFromTheServerAndAreQuotedWhereTheyMustBe() {
        assertThat(at("SELECT * FROM o|")).containsExactly("`old orders`", "orders");
        assertThat(at("DESCRIBE `old o|")).containsExactly("`old orders`");
        assertThat(at("TERMINATE |")).containsExactly("ALL", "CTAS_T");
        assertThat(at("PRINT 'web-|")).containsExactly("'web-clicks'");
        assertThat(at("DESCRIBE FUNCTION SUB|")).containsExactly("SUBSTRING");
    }

    @Test
    void columnsAreThoseOfTheSourcesInTheStatement() {
        assertThat(at("SELECT SU| FROM orders")).containsExactly("SUBSTRING(", "SUM(", "SUM_DUE");
        assertThat(at("SELECT '😀', cu|\nFROM orders")).containsExactly("customer");
        assertThat(at("SELECT cu|")).containsExactly("`cut`", "customer");
        assertThat(at("SELECT * FROM orders WHERE |")).containsExactly("CUSTOMER", "SUM_DUE");
        assertThat(at("SELECT b.| FROM orders a JOIN `old orders` AS b")).containsExactly("`FROM`", "`cut`");
        assertThat(at("INSERT INTO orders (CU|")).containsExactly("CUSTOMER");
    }

    @Test
    void nothingCompletesInACommentOrAString() {
        assertThat(at("-- sel|")).isEmpty();
        assertThat(at("/* sel|")).isEmpty();
        assertThat(at("SELECT 'cu|")).isEmpty();
    }

    @Test
    void keywordsCompleteWithoutAServer() {
        SqlCompleter alone = new SqlCompleter(new ServerNames(statements -> {
            throw new ShellFailure(ShellFailure.CONNECTION, "gone");
        }));

        assertThat(alone.complete("DESCRIBE FU", 11)).containsExactly("FUNCTION");
    }

    private Set<String> at(String text) {
        return completer.complete(text.replace("|", ""), text.indexOf('|'));
    }
}
