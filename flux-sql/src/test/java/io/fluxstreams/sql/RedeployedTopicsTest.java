package io.fluxstreams.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.Topology;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** After a deployment, a table's topic holds the table's rows and no others. */
class RedeployedTopicsTest {
    private static final String SOURCES = """
            SET 'sql.semantics' = 'standard';
            CREATE TABLE t (id INT PRIMARY KEY, team STRING, n BIGINT);
            CREATE STREAM s (id INT KEY, n BIGINT);
            CREATE TABLE copy AS SELECT * FROM t;
            CREATE STREAM echo AS SELECT * FROM s;
            """;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT id, n FROM t WHERE n > LEAST",
                "SELECT team, SUM(n) + 0 n FROM t WHERE n > LEAST GROUP BY team",
                "SELECT team, SUM(n) n FROM t GROUP BY team HAVING SUM(n) > LEAST",
                "SELECT id, SUM(n + LEAST) n FROM s GROUP BY id",
                "SELECT id, SUM(n + LEAST) n FROM s WINDOW TUMBLING (SIZE 1 HOUR) GROUP BY id",
                "SELECT id, SUM(n) + LEAST n FROM s WINDOW SESSION (1 HOUR) GROUP BY id",
                "SELECT id, SUM(n) nLEAST FROM s WINDOW TUMBLING (SIZE 1LEAST HOURS) GROUP BY id",
                "SELECT id, SUM(n) n FROM s WINDOW TUMBLING (SIZE 1 HOUR) GROUP BY id HAVING SUM(n) > LEAST EMIT FINAL"
            })
    void aNewStoreCannotTakeOverTheTopicOfAnother(String query) {
        String before = "CREATE TABLE r AS " + query.replace("LEAST", "0");
        Topology after = topology("CREATE TABLE r AS " + query.replace("LEAST", "5"));
        try (Run run = fed(before)) {
            assertThatThrownBy(() -> run.driver.redeploy(after))
                    .hasMessageContainingAll("topic R may hold rows", "table.accept.gap=R-");
            run.driver.redeploy(topology(""));
            assertThatThrownBy(() -> run.driver.redeploy(after)).hasMessageContaining("topic R may hold rows");
            run.driver.redeploy(topology(before));
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            id, SUM(n) n FROM s GROUP BY id         | id, SUM(n) * 2 n FROM s GROUP BY id   | {1={N:2}, 2={N:20}}
            id, SUM(n) * 2 n FROM s GROUP BY id     | id, SUM(n) n FROM s GROUP BY id       | {1={N:1}, 2={N:10}}
            id, SUM(n) n FROM s GROUP BY id         | id, SUM(n) total FROM s GROUP BY id   | {1={TOTAL:1}, 2={TOTAL:10}}
            team, MAX(n) + 1 n FROM t GROUP BY team | team, -MAX(n) n FROM t GROUP BY team  | {a={N:-1}, b={N:-10}}
            id, n FROM (SELECT * FROM s QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY n) = 1) | id, n m FROM (SELECT * FROM s QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY n) = 1) WHERE n > 5 | {2={M:10}}
            """)
    void aKeptAggregateWritesItsRowsAgainOnceInTheirNewForm(String before, String after, String rows) {
        try (Run run = fed("CREATE TABLE r AS SELECT " + before)) {
            int written = run.out("R").size();
            run.driver.holdCommits();
            run.driver.redeploy(topology("CREATE TABLE r AS SELECT " + after));
            run.driver.crashAndRestore();
            run.driver.releaseCommits();
            assertThat(compacted(run, "R")).isEqualTo(rows);

            run.driver.redeploy(topology("CREATE TABLE r AS   SELECT " + after));
            assertThat(run.out("R")).hasSize(written + 2);
        }
    }

    @Test
    void aChangedQueryFillsATopicOfItsOwn() {
        try (Run run = fed("CREATE TABLE r AS SELECT id, n FROM t")) {
            run.driver.redeploy(topology("CREATE TABLE large AS SELECT id, n FROM t WHERE n > 5"));
            assertThat(compacted(run, "LARGE")).isEqualTo("{2={N:10}}");
        }
    }

    @Test
    void aKeptStoreCannotMoveToATopicThatLacksItsRows() {
        try (Run run = fed("CREATE TABLE r AS SELECT id, n FROM t")) {
            Topology moved = topology("CREATE TABLE r WITH (KAFKA_TOPIC = 'other') AS SELECT id, n FROM t");
            assertThatThrownBy(() -> run.driver.redeploy(moved)).hasMessageContaining("topic other lacks");
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "AS SELECT team, SUM(n) n FROM t GROUP BY team",
                "AS SELECT team, SUM(n) + 0 n FROM t GROUP BY team",
                "AS SELECT team, MAX(n) n FROM t GROUP BY team",
                "AS SELECT team, SUM(n) n FROM t GROUP BY team HAVING COUNT(*) > 0",
                "WITH (TIMESTAMP = 'n') AS SELECT team, SUM(n) n FROM t GROUP BY team"
            })
    void aTableThatComesBackDeletesTheGroupsThatHaveGone(String definition) {
        try (Run run = fed("CREATE TABLE r " + definition)) {
            assertThat(compacted(run, "R")).isEqualTo("{a={N:1}, b={N:10}}");
            run.driver.redeploy(topology(""));
            run.send("T", "1", null).send("T", "2", "{'team':'b','n':11}");
            run.driver.redeploy(run.sql.topology());
            assertThat(compacted(run, "R")).isEqualTo("{b={N:11}}");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "HAVING SUM(n) < 100"})
    void anAggregateOfAStreamThatComesBackWritesWhatItMissed(String having) {
        // Under these semantics no repartition lies before the aggregate.
        try (Run run = fed(
                "SET 'sql.semantics' = 'ksql'; CREATE TABLE r AS SELECT id, SUM(n) n FROM s GROUP BY id " + having)) {
            run.driver.redeploy(topology(""));
            run.send("S", "1", "{'n':2}").send("S", "2", "{'n':100}");
            run.driver.redeploy(run.sql.topology());
            assertThat(compacted(run, "R")).isEqualTo(having.isEmpty() ? "{1={N:3}, 2={N:110}}" : "{1={N:3}}");
        }
    }

    private static Topology topology(String script) {
        return Run.json().execute(SOURCES + script).topology();
    }

    private static Run fed(String script) {
        return new Run(Run.json().execute(SOURCES + script), 2)
                .send("T", "1", "{'team':'a','n':1}")
                .send("T", "2", "{'team':'b','n':10}")
                .send("S", "1", "{'n':1}")
                .send("S", "2", "{'n':10}");
    }

    private static String compacted(Run run, String topic) {
        Map<String, String> rows = new TreeMap<>();
        run.driver.records(Run.text(topic)).forEach(record -> rows.compute(record.key(), (key, old) -> record.value()));
        return rows.toString().replace("\"", "");
    }
}
