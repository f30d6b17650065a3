package io.fluxstreams.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.sql.error.StatementException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MistakesTest {
    private static final String SOURCES = """
            CREATE STREAM orders (id INT KEY, amount INT, note STRING, list ARRAY<INT>);
            CREATE TABLE people (id INT PRIMARY KEY, name STRING);
            CREATE STREAM copy AS SELECT * FROM orders;
            """;

    private final Sql sql = Run.json().execute(SOURCES);

    @Test
    void aMistakeShowsItsLineAndTheNearestName() {
        assertThatThrownBy(() ->
                        sql.execute("\uFEFF-- \uD83D\uDE00\r\nCREATE STREAM o AS\r\n\tSELECT id, amuont FROM orders"))
                .isInstanceOf(StatementException.class)
                .hasMessage("""
                        line 3, column 13: There is no column AMUONT in stream ORDERS. Did you mean AMOUNT?
                         SELECT id, amuont FROM orders
                                    ^""");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            SELECT id FORM orders                                          | Did you mean FROM?
            SELECT id, FROM orders                                         | Expected an expression.
            SELECT id, ABS(amount FROM orders                              | Did not expect FROM here. Expected
            SELECT id, amount FROM                                         | The statement ends too soon. Expected '(' or a name.
            SELECT id, amount AS table FROM orders                         | It is a reserved word
            SELECT * FROM orders EXCEPT SELECT * FROM orders               | This dialect has no EXCEPT
            SELECT * FROM orders a JOIN orders b USING (id)                | This dialect has no USING
            SELECT id, 'open FROM orders                                   | This quote is never closed
            SELECT id, ${x} FROM orders                                    | The variable X has no value
            SELECT id, :x FROM orders                                      | No value is bound to parameter x
            SELECT * FROM order                                            | Did you mean ORDERS?
            SELECT id, UCAS(note) FROM orders                              | Did you mean UCASE?
            SELECT id, CAST(id AS BIGNIT) FROM orders                      | Did you mean BIGINT?
            SELECT id FROM orders PARTITION BY id, NULL                    | Use CAST
            SELECT id, MAP(1 := id) < MAP(1 := 2) FROM orders              | have no order
            SELECT id, LEAST(NULL, NULL) FROM orders                       | Use CAST
            SELECT id, ROWTIME FROM orders                                 | is the name of a pseudo column
            SELECT id, note, amount note FROM orders                       | Two columns are called NOTE
            SELECT * FROM orders WHERE amount                              | WHERE needs a BOOLEAN
            SELECT id FROM orders WHERE SUM(amount) > 1                    | is an aggregate function
            SELECT id, note, COUNT(*) FROM orders GROUP BY id              | NOTE can differ within a group
            SELECT id, COUNT(*) FROM orders GROUP BY id                    | Write CREATE TABLE
            SELECT name, TOPK(id, 2) FROM people GROUP BY name             | TOPK cannot aggregate a table
            SELECT id, name FROM orders JOIN people p ON amount = p.id     | Write ORDERS.ID or P.ID
            SELECT * FROM orders o JOIN copy c ON o.id = c.id              | needs a window
            SELECT * FROM orders WINDOW TUMBLING (SIZE 1 HUOR) GROUP BY id | Did you mean HOUR?
            """)
    void aQueryIsRefused(String query, String reason) {
        assertRefused("CREATE STREAM o AS " + query, reason);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            CRAETE STREAM s (a INT)                                   | Did you mean CREATE?
            CREATE STREAM s (a INT) WITH (KAFKA_TOPC = 'x')           | Did you mean KAFKA_TOPIC?
            CREATE STREAM s (a INT) WITH (KAFKA_TOPIC = '../x')       | not a legal topic name
            CREATE STREAM s (a INT) WITH (PARTITIONS = 0)             | PARTITIONS must be a whole number
            CREATE TABLE t (a INT)                                    | A table needs a key
            CREATE STREAM orders (a INT)                              | The stream ORDERS exists
            CREATE OR REPLACE TABLE people (id INT PRIMARY KEY, x INT) | DROP the table PEOPLE first
            DROP STREAM orders                                        | is used by CSAS_COPY
            INSERT INTO orders SELECT * FROM copy                     | would reach it again
            INSERT INTO people SELECT * FROM people                   | cannot write a table
            CREATE OR REPLACE SOURCE STREAM copy (id INT KEY)         | while CSAS_COPY writes it
            INSERT INTO people VALUES (NULL, 'x')                     | whole primary key
            INSERT INTO people VALUES (1 / 0, 'x')                    | by zero
            SELECT * FROM orders                                      | nothing would get the rows
            CREATE SINK CONNECTOR c WITH ('topics' = 'x')             | CREATE CONNECTOR is not supported
            SHOW CONNECTOR PLUGINS                                    | CONNECTOR is not supported
            PRINT 'x' FROM BEGINNING LIMIT 3                          | PRINT needs a SQL server
            ASSERT NOT EXISTS SCHEMA SUBJECT 'x' ID 3 TIMEOUT 1 SECOND | ASSERT SCHEMA needs a SQL server
            DEFINE v = 'orders; DROP TABLE people'; DESCRIBE ${v}     | neither one name nor one value
            """)
    void aStatementIsRefusedAndChangesNothing(String statement, String reason) {
        assertRefused(statement, reason);
        assertThat(sql.describe("SHOW STREAMS")).hasSize(2);
        assertThat(sql.describe("SHOW TOPICS")).hasSize(3);
        assertThat(sql.hasValues()).isFalse();
    }

    @Test
    void whatIsPastALimitIsRefused() {
        assertRefused(select("(".repeat(20_000) + "1" + ")".repeat(20_000)), "nested more than 50");
        assertRefused(select("NOT ".repeat(20_000) + "true"), "nested more than 50");
        assertRefused(select("- ".repeat(20_000) + "1"), "nested more than 50");
        assertRefused("EXPLAIN ".repeat(20_000) + "x", "nested more than 50");
        assertRefused("CREATE TYPE t AS " + "ARRAY<".repeat(20_000), "nested more than 50");
        assertRefused(select("1" + " + 1".repeat(20_000)), "more than 250 operators");
        assertRefused(select("list" + "[1]".repeat(20_000)), "more than 250 operators");
        assertRefused(select("1" + ", 1".repeat(60_000)), "more than 100000 words");
        assertRefused(select("9".repeat(600)), "at most 500 characters");
        assertRefused("/* ".repeat(200_000), "never closed");
        assertRefused(" ".repeat(4_000_001), "longer than 4000000");
        assertRefused(
                IntStream.range(1, 40)
                        .mapToObj(i -> "CREATE TYPE t" + i + " AS STRUCT<a t" + (i - 1) + ", b t" + (i - 1) + ">;")
                        .collect(Collectors.joining("", "CREATE TYPE t0 AS INT;", "")),
                "at most 10000 parts");
    }

    @Test
    void whatIsJustWithinTheLimitsRuns() {
        String deep = "ABS(".repeat(45) + "amount" + " + 1".repeat(200) + ")".repeat(45);
        try (Run run = new Run(sql.execute(select(deep + " AS n") + " WHERE id = 0" + " OR id = 1".repeat(3_000)), 1)) {
            assertThat(run.send("ORDERS", "1", "{'amount':1}").out("O")).containsExactly("1={N:201}");
        }
    }

    @Test
    void scriptsAsPeopleSaveThem() throws IOException {
        String script = "\uFEFF/* a; **/ define env = 'it''s';;\r\ndefine N = '-2' -- b;\r\n;define s = 'ord';"
                + "create Stream \"o\" as select id, '${env};$${env}' `a b`, ${n} 2nd from ${s}ers -- the end";
        for (var charset : List.of(StandardCharsets.UTF_8, StandardCharsets.UTF_16LE)) {
            try (Run run = new Run(
                    Run.json().execute(SOURCES).execute(new ByteArrayInputStream(script.getBytes(charset))), 1)) {
                assertThat(run.send("ORDERS", "1", "{}").out("o")).containsExactly("1={a b:it's;${env},2ND:-2}");
            }
        }
    }

    private static String select(String item) {
        return "CREATE STREAM o AS SELECT id, " + item + " FROM orders";
    }

    private void assertRefused(String script, String reason) {
        assertThatThrownBy(() -> sql.execute(script))
                .isInstanceOfSatisfying(
                        StatementException.class, e -> assertThat(e.reason()).contains(reason));
    }
}
