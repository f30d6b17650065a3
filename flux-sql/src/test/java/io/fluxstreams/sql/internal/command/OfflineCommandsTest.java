package io.fluxstreams.sql.internal.command;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.jupiter.api.Test;

class OfflineCommandsTest {
    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final ByteArrayOutputStream err = new ByteArrayOutputStream();

    @Test
    void simulateAnswersEachJobOnItsOwnLine() {
        String job = """
                {"id":"a","statements":[
                 "CREATE STREAM s (k BIGINT KEY, d DECIMAL(3,2)) WITH (KAFKA_TOPIC='in', VALUE_FORMAT='JSON');",
                 "CREATE TABLE t WITH (VALUE_FORMAT='DELIMITED') AS SELECT k, SUM(d) d FROM s WINDOW TUMBLING (SIZE 1 SECOND) GROUP BY k;"],
                 "inputs":[{"topic":"in","key":7,"value":{"d":"none"}},{"topic":"in","key":7,"value":{"d":1.5},"timestamp":1200}],
                 "queries":["SELECT k, d FROM t"]}""".replace("\n", "");

        assertThat(run(job + "\r\n\n{oops\n{\"id\":2,\"statements\":[\"SHOW TYPES\",\"DROP TYPE x\"]}", "simulate"))
                .isZero();
        assertThat(text(out).lines())
                .satisfiesExactly(
                        line -> assertThat(line).isEqualTo("""
                                {"id":"a","failed":null,"outputs":[{"topic":"T","key":7,"value":"1.50","timestamp":1200,\
                                "headers":[],"window":{"start":1000,"end":2000,"type":"time"}}],"results":[[[7,1.50]]]}"""),
                        line -> assertThat(line).contains("\"statement\":null", "This is not JSON"),
                        line -> assertThat(line).contains("\"id\":2", "\"statement\":1", "line 1, column 11"));
    }

    @Test
    void insertedRowsAreOutputsButInputsAreNot() {
        run("""
                {"statements":["CREATE STREAM s (a INT) WITH (FORMAT='JSON'); INSERT INTO s (ROWTIME, a) VALUES (5, 1)"],\
                "inputs":[{"topic":"S","value":{"a":2}}]}""", "simulate");

        assertThat(text(out)).contains("\"value\":{\"A\":1},\"timestamp\":5").doesNotContain(":2}");
    }

    @Test
    void checkPrintsPlansAndStopsAtAMistake() {
        assertThat(run("""
                CREATE STREAM s (a INT, b INT) WITH (FORMAT = 'JSON');
                EXPLAIN CREATE TABLE t AS SELECT a, COUNT(*) n FROM s GROUP BY a;
                DESCRIBE t""", "check", "-")).isEqualTo(1);
        assertThat(text(out).replaceAll("-[0-9a-f]{8}", "")).isEqualTo("""
                Select N BIGINT from COUNT(*) by a
                  Read stream S: A
                Reads: S
                Writes: T
                Stores: T-aggregate
                Internal topics: T-aggregate-changelog, T-aggregate-repartition
                Unbounded state: T-aggregate keeps every group by a

                """);
        assertThat(text(err)).startsWith("error: -, line 3, column 10: There is no stream or table T.");
    }

    @Test
    void aMissingFileIsNamed() {
        assertThat(run("", "check", "no-such-file.sql")).isEqualTo(1);
        assertThat(text(err)).contains("Cannot read no-such-file.sql: There is no such file.");
    }

    @Test
    void resultsThatCannotBeWrittenAreAFailure() {
        var closed = new PrintStream(out, true, StandardCharsets.UTF_8);
        closed.close();
        var job = new ByteArrayInputStream("{}".getBytes(StandardCharsets.UTF_8));

        assertThat(OfflineCommands.simulate(job, closed, new PrintStream(err, true, StandardCharsets.UTF_8)))
                .isEqualTo(1);
        assertThat(text(err)).contains("Cannot write the results.");
    }

    private int run(String input, String... arguments) {
        var in = new ByteArrayInputStream(input.getBytes(StandardCharsets.UTF_8));
        var results = new PrintStream(out, true, StandardCharsets.UTF_8);
        var errors = new PrintStream(err, true, StandardCharsets.UTF_8);
        return arguments[0].equals("simulate")
                ? OfflineCommands.simulate(in, results, errors)
                : OfflineCommands.check(List.of(arguments[1]), in, results, errors);
    }

    private static String text(ByteArrayOutputStream bytes) {
        return bytes.toString(StandardCharsets.UTF_8);
    }
}
