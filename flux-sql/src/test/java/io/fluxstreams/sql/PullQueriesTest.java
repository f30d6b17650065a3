package io.fluxstreams.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.FluxStreams;
import io.fluxstreams.sql.error.StatementException;
import io.fluxstreams.sql.internal.session.Session;
import io.fluxstreams.sql.type.Row;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Flux;

class PullQueriesTest {
    private static final String LEAGUE = """
            CREATE TABLE entries (id INT PRIMARY KEY, team STRING, score BIGINT);
            CREATE TABLE players AS SELECT * FROM entries;
            CREATE TABLE teams AS SELECT team, SUM(score) * 2 AS points FROM entries GROUP BY team HAVING COUNT(*) > 0;
            """;

    record Standing(String team, long players, long best) {}

    @Test
    void groupsSortsAndLimits() {
        try (Run run = league("")) {
            Sql sql = run.sql;
            FluxStreams app = run.driver.app();

            Flux<Standing> standings = sql.query(app, Standing.class, """
                    SELECT team, COUNT(*) AS players, MAX(score) AS best FROM players
                    WHERE score >= ? GROUP BY team ORDER BY best DESC LIMIT 2""", 10);

            List<Standing> expected = List.of(new Standing("red", 2, 30), new Standing("blue", 1, 20));
            assertThat(standings.toIterable()).containsExactlyElementsOf(expected);
            assertThat(standings.toIterable()).containsExactlyElementsOf(expected);
            assertThat(run.pull("SELECT DISTINCT team FROM players ORDER BY 1 DESC NULLS FIRST OFFSET 1"))
                    .containsExactly("{TEAM=red}", "{TEAM=blue}");
            assertThat(run.pull("SELECT COUNT(*) n, SUM(score) s, COUNT_DISTINCT(team) t FROM players WHERE id = 99"))
                    .containsExactly("{N=0, S=null, T=0}");
            assertThat(run.pull("SELECT score / 20 AS band, COUNT(*) n FROM players GROUP BY band ORDER BY n, band"))
                    .containsExactly("{BAND=null, N=1}", "{BAND=0, N=2}", "{BAND=1, N=2}");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            WHERE team = 'red' AND id = 1              | Looks up 1 key in the store
            WHERE team IN ('red', 'blue')              | Looks up 2 values in the index BY_TEAM (TEAM, SCORE DESC)
            WHERE team = 'red' ORDER BY score DESC     | Looks up 1 value in the index BY_TEAM (TEAM, SCORE DESC), which gives
            WHERE team = 'red' AND score > 10          | Scans a range of the index BY_TEAM
            WHERE score BETWEEN 10 AND 20              | Scans a range of the index BY_SCORE
            ORDER BY score LIMIT 3                     | Scans the index BY_SCORE (SCORE), which gives the order
            ORDER BY score DESC LIMIT 3                | Scans the store
            WHERE team = 'red' OR score = 1            | Scans the store
            WHERE team = 'red' EMIT CHANGES            | Scans the store
            """)
    void explainShowsWhichIndexFits(String clauses, String access) {
        List<Row> plan = Run.json()
                .execute(LEAGUE + "CREATE INDEX by_team ON players (team, score DESC);"
                        + "CREATE INDEX by_score ON players (score)")
                .describe("EXPLAIN SELECT id FROM players " + clauses);

        assertThat((String) plan.get(plan.size() - 1).get(0)).startsWith(access);
    }

    @Test
    void explainShowsEachStep() {
        Sql sql = Run.json().execute(LEAGUE + "CREATE INDEX by_score ON players (score)");

        assertThat(explain(
                        sql,
                        "SELECT team, COUNT(*) AS n FROM players WHERE score >= 10 GROUP BY team"
                                + " ORDER BY n DESC LIMIT 3"))
                .isEqualTo("""
                        Take 3
                          Sort in memory by n DESC
                            Select TEAM STRING, N BIGINT
                              Aggregate in memory COUNT(*) by team
                                Filter score >= 10
                                  Read table PLAYERS: TEAM, SCORE
                        Scans a range of the index BY_SCORE (SCORE)""");
    }

    @Test
    void anIndexIsFilledWhenItIsAddedAndAgainWhenItsTablesValuesChange() {
        String query = "SELECT team, points FROM teams WHERE points >= 50 ORDER BY points DESC";
        String index = "CREATE INDEX by_points ON teams (points DESC);";
        try (Run run = league("")) {
            run.driver.redeploy(run.sql.execute(index).topology());
            assertThat(explain(run.sql, query)).contains("index BY_POINTS");
            assertThat(run.pull(query)).containsExactly("{TEAM=red, POINTS=80}");

            run.driver.redeploy(run.sql
                    .execute("CREATE OR REPLACE TABLE teams AS SELECT team, SUM(score) * 3 AS points FROM entries"
                            + " GROUP BY team HAVING COUNT(*) > 0")
                    .topology());
            assertThat(explain(run.sql, query)).contains("index BY_POINTS");
            assertThat(run.pull(query)).containsExactly("{TEAM=red, POINTS=120}", "{TEAM=blue, POINTS=60}");

            run.driver.redeploy(run.sql.execute("DROP INDEX by_points").topology());
            assertThat(explain(run.sql, query)).doesNotContain("index");
            run.send("ENTRIES", "1", "{'team':'blue','score':30}");
            run.driver.redeploy(run.sql.execute(index).topology());
            assertThat(run.pull(query)).containsExactly("{TEAM=blue, POINTS=150}");

            for (int factor : List.of(1, 2)) {
                run.driver.redeploy(run.sql
                        .execute("DEFINE f = '" + factor + "'; CREATE OR REPLACE TABLE teams AS SELECT team,"
                                + " SUM(score) * ${f} AS points FROM entries GROUP BY team HAVING COUNT(*) > 0")
                        .topology());
                assertThat(run.pull("SELECT team FROM teams WHERE points = " + 50 * factor))
                        .containsExactly("{TEAM=blue}");
            }
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            STRING        | '' 'a' 'aa' 'b' '\uD83D\uDE00' '\uFF21'
            DOUBLE        | -1.5E0 -0E0 0E0 2.5E0
            DECIMAL(4, 2) | -10.00 -0.01 0 9.99 10
            BIGINT        | -9223372036854775808 -1 0 9223372036854775807
            BOOLEAN       | FALSE TRUE
            TIMESTAMP     | '1969-12-31T23:59' '2026-01-01T00:00' '2026-01-01T00:00:00.001'
            DATE          | '1969-12-31' '2026-01-01'
            """)
    void anIndexGivesWhatAScanDoes(String type, String texts) {
        Sql sql = Run.json().execute("""
                CREATE TABLE given (id INT PRIMARY KEY, v %s);
                CREATE TABLE plain AS SELECT * FROM given;
                CREATE TABLE up AS SELECT * FROM given;
                CREATE TABLE down AS SELECT * FROM given;
                CREATE INDEX up ON up (v, id);
                CREATE INDEX down ON down (v DESC NULLS FIRST, id);
                INSERT INTO given VALUES (99, NULL)""".formatted(type));
        List<String> values = List.of(texts.split(" "));
        values.forEach(value -> sql.execute("INSERT INTO given VALUES (" + values.indexOf(value) + ", " + value + ")"));
        try (Run run = new Run(sql, 2)) {
            sql.sendValues(run.driver.app()).blockLast();
            for (String table : List.of("up", "down")) {
                String order = table.equals("up") ? " ORDER BY v, id" : " ORDER BY v DESC NULLS FIRST, id";
                for (String value : values) {
                    for (String where : List.of("TRUE", "v = " + value, "v >= " + value, "v <= " + value)) {
                        String query = "SELECT id FROM %s WHERE " + where + order;
                        assertThat(explain(sql, query.formatted(table))).endsWith("which gives the order");
                        assertThat(run.pull(query.formatted(table)))
                                .as(query, table)
                                .isNotEmpty()
                                .isEqualTo(run.pull(query.formatted("plain")));
                    }
                }
            }
        }
    }

    @Test
    void aQueryThatWouldHoldTooMuchIsStoppedButOneWithALimitIsNot() {
        try (Run run = new Run("CREATE SOURCE TABLE t (id INT PRIMARY KEY, n INT)")) {
            for (int id = 0; id < 100; id++) {
                run.send("T", String.valueOf(id), "{'n':" + id + "}");
            }
            run.sql.bind("pad", "x".repeat(400_000));
            String wide = "CAST(n AS STRING) + :pad";

            assertThat(run.pull("SELECT id FROM t ORDER BY " + wide + " DESC LIMIT 2"))
                    .containsExactly("{ID=9}", "{ID=99}");
            for (String query : List.of(
                    "SELECT id FROM t ORDER BY #",
                    "SELECT DISTINCT # FROM t",
                    "SELECT COUNT(DISTINCT #) FROM t",
                    "SELECT MAX(#) FROM t GROUP BY id",
                    "SELECT COUNT(*) FROM t GROUP BY #")) {
                assertThatThrownBy(() -> run.sql
                                .query(run.driver.app(), Row.class, query.replace("#", wide))
                                .blockLast())
                        .hasMessageContaining("can hold 64 MiB");
            }
        }
    }

    @Test
    void deletesFromATableThatIsOnlyStored() {
        Session session = new Session();
        session.execute(
                "CREATE TABLE stock (item STRING PRIMARY KEY, n INT) WITH (FORMAT = 'JSON', PARTITIONS = 1)",
                rows -> {});
        session.keep("STOCK");

        session.execute("DELETE FROM stock WHERE item = 'a'", rows -> {});

        assertThat(session.inserts()).hasSize(1);
    }

    @Test
    void deletesByKey() {
        try (Run run = league("""
                CREATE TABLE pairs (a INT PRIMARY KEY, b STRING PRIMARY KEY, n INT);
                DELETE FROM entries WHERE id IN (1, 1 + 1, NULL) OR 5 = entries.id;
                DELETE FROM pairs WHERE a IN (1, 2) AND (b = 'x' AND a = 2 OR b = 'y')""")) {
            run.sql.sendValues(run.driver.app()).blockLast();

            assertThat(run.pull("SELECT id FROM players ORDER BY id")).containsExactly("{ID=3}", "{ID=4}");
            assertThat(run.out("PAIRS"))
                    .containsExactlyInAnyOrder("{A:2,B:x}=null", "{A:1,B:y}=null", "{A:2,B:y}=null");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            DELETE FROM entries                                          | needs the whole primary key
            DELETE FROM entries WHERE id = 1 AND score = 2               | as in WHERE ID = ...
            DELETE FROM entries WHERE id > 1                             | needs the whole primary key
            DELETE FROM entries WHERE id = 1.5                           | does not fit
            DELETE FROM players WHERE id = 1                             | Delete from what it reads
            CREATE INDEX i ON entries (team)                             | is not stored
            CREATE INDEX i ON players (taem)                             | Did you mean TEAM?
            CREATE INDEX i ON players (score + 1)                        | only names of columns
            CREATE INDEX i ON players (id, id)                           | already part of the index
            CREATE INDEX i ON players (id); CREATE INDEX i ON teams (team) | The index I exists
            DROP INDEX IF EXISTS i; DROP INDEX i                         | There is no index I
            EXPLAIN SELECT team, score FROM players GROUP BY team        | can differ within a group
            EXPLAIN SELECT DISTINCT team FROM players ORDER BY score     | only what is selected
            EXPLAIN SELECT team FROM players ORDER BY 2                  | from 1 to 1
            EXPLAIN SELECT team FROM players ORDER BY ARRAY[id]          | have no order
            EXPLAIN SELECT LATEST_BY_OFFSET(team) FROM players           | have no offsets
            """)
    void refuses(String statements, String reason) {
        assertThatThrownBy(() -> Run.json().execute(LEAGUE + statements))
                .isInstanceOf(StatementException.class)
                .hasMessageContaining(reason);
    }

    @Test
    void refusesWhatNeedsAPersistentQuery() {
        try (Run run = league("")) {
            assertThatThrownBy(() -> run.pull("SELECT * FROM players p JOIN teams t ON p.team = t.team"))
                    .hasMessageContaining("can have no JOIN");
            assertThatThrownBy(() -> run.sql.subscribe(run.driver.app(), Row.class, "SELECT COUNT(*) FROM players"))
                    .hasMessageContaining("subscribe to that");
        }
    }

    private static Run league(String more) {
        return new Run(Run.json().execute(LEAGUE + more), 3)
                .send("ENTRIES", "1", "{'team':'red','score':30}")
                .send("ENTRIES", "2", "{'team':'red','score':10}")
                .send("ENTRIES", "3", "{'team':'blue','score':20}")
                .send("ENTRIES", "4", "{'team':'blue'}")
                .send("ENTRIES", "5", "{'score':5}");
    }

    private static String explain(Sql sql, String query) {
        return sql.describe("EXPLAIN " + query).stream()
                .map(row -> (String) row.get(0))
                .collect(Collectors.joining("\n"));
    }
}
