package io.fluxstreams.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.TestDriver;
import io.fluxstreams.sql.error.StatementException;
import io.fluxstreams.sql.function.SqlFunction;
import io.fluxstreams.sql.type.Row;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import reactor.core.publisher.Mono;
import reactor.test.scheduler.VirtualTimeScheduler;

/** The queries that ksqlDB lacks, on several partitions. Expected rows are their columns in order, parted by semicolons. */
class StandardQueriesTest {
    private static final String SOURCES = """
            SET 'sql.semantics' = 'standard';
            CREATE TABLE staff (id INT PRIMARY KEY, team STRING, pay INT, boss INT);
            CREATE TABLE teams (name STRING PRIMARY KEY, city STRING, budget INT) WITH (PARTITIONS = 2);
            CREATE STREAM bids (who STRING KEY, team STRING, price INT);
            """;

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            team, n, low, high | SELECT team, COUNT(*) n, MIN(pay) low, MAX(pay) high FROM staff GROUP BY team | a 2 10 30; b 3 5 30; null 1 20 20
            team, n | SELECT team, COUNT(DISTINCT pay) n FROM staff GROUP BY 1 | a 2; b 2; null 1
            team, n | SELECT team, SUM(pay) FILTER (WHERE pay > 20) n FROM staff GROUP BY team | a 30; b 60; null null
            n, last | SELECT COUNT(*) n, MAX(team) last FROM staff | 6 b
            n, total | SELECT COUNT(*) n, SUM(pay) total FROM staff WHERE pay > 50 | 0 null
            n, total | SELECT COUNT(*) n, SUM(pay) total FROM staff WHERE pay > 500 | 0 null
            most | SELECT MAX(n) most FROM (SELECT team, COUNT(*) n FROM staff GROUP BY team) | 3
            pay | SELECT DISTINCT pay FROM staff | 10; 20; 30; 5
            x | SELECT pay x FROM staff WHERE id < 3 UNION ALL SELECT budget FROM teams | 10; 10; 20; 30; 50
            x | SELECT pay x FROM staff WHERE id < 3 UNION SELECT budget FROM teams | 10; 20; 30; 50
            id | WITH rich AS (SELECT * FROM staff WHERE pay > 20) SELECT id FROM rich WHERE team = 'b' | 3; 7
            id | SELECT id FROM staff WHERE team IN (SELECT name FROM teams WHERE city = 'X') | 1; 2
            id | SELECT id FROM staff WHERE id NOT IN (SELECT boss FROM staff) | ~~
            id | SELECT id FROM staff s WHERE NOT EXISTS (SELECT * FROM staff t WHERE t.boss = s.id) | 2; 4; 5; 7
            id | SELECT id FROM staff WHERE pay > (SELECT AVG(pay) FROM staff) | 2; 3; 7
            id | SELECT id FROM staff WHERE NOT (team = 'a') | 3; 4; 7
            id, up | SELECT s.id, b.pay up FROM staff s JOIN staff b ON s.boss = b.id AND s.pay > b.pay | 2 10; 3 10
            id, city | SELECT id, city FROM staff LEFT JOIN teams ON team = name AND pay > budget WHERE id < 4 | 1 null; 2 X; 3 Y
            x, y | SELECT a.id x, b.id y FROM staff a JOIN staff b ON a.team = b.team AND a.pay = b.pay AND a.id < b.id | 3 7
            id, name | SELECT id, name FROM staff RIGHT JOIN teams ON pay = budget | 1 b; 5 a; null d
            id, name | SELECT id, name FROM staff FULL JOIN teams ON pay = budget AND team < name | 1 b; 2 null; 3 null; 4 null; 5 null; 7 null; null a; null d
            team, n, city | SELECT team, n, city FROM teams JOIN (SELECT team, COUNT(*) n FROM staff GROUP BY team) ON team = name | a 2 X; b 3 Y
            id, t | SELECT id, ROWTIME t FROM staff WHERE pay = 30 | 2 0; 3 0; 7 0
            id | SELECT id, UNIX_TIMESTAMP() seen FROM staff WHERE pay = 30 | 2; 3; 7
            id, name | SELECT id, name FROM staff, teams WHERE pay * 4 < budget | 1 d; 4 d
            id | SELECT id FROM staff ORDER BY pay DESC, id LIMIT 3 OFFSET 1 | 3; 5; 7
            team, id | SELECT team, id FROM staff QUALIFY ROW_NUMBER() OVER (PARTITION BY team ORDER BY pay DESC, id) = 1 | a 2; b 3; null 5
            id, r | SELECT id, RANK() OVER (ORDER BY pay DESC) r FROM staff QUALIFY r <= 2 | 2 1; 3 1; 7 1
            id, r | SELECT id, DENSE_RANK() OVER (ORDER BY pay DESC) r FROM staff QUALIFY r <= 2 | 2 1; 3 1; 5 2; 7 1
            id, x | SELECT id, LAG(pay, 1, 0) OVER (PARTITION BY team ORDER BY id) x FROM staff | 1 0; 2 10; 3 0; 4 30; 5 0; 7 5
            id, x | SELECT id, SUM(pay) OVER (ORDER BY pay) x FROM staff | 1 15; 2 125; 3 125; 4 5; 5 35; 7 125
            id, x | SELECT id, COUNT(*) OVER (ORDER BY id DESC RANGE BETWEEN 1 PRECEDING AND 2 FOLLOWING) x FROM staff | 1 2; 2 3; 3 4; 4 4; 5 3; 7 2
            team, n, m | SELECT team, COUNT(DISTINCT who) n, COUNT(DISTINCT who) FILTER (WHERE price < 6) m FROM bids GROUP BY team | a 3 1; b 1 0
            team, n, last | SELECT team, COUNT(DISTINCT who) n, LATEST_BY_OFFSET(price) last FROM bids GROUP BY team | a 3 2; b 1 7
            who, price | SELECT who, price FROM bids QUALIFY ROW_NUMBER() OVER (PARTITION BY who ORDER BY ROWTIME DESC) = 1 | ada 2; bob 9; cy 9
            team, who | SELECT team, who FROM bids QUALIFY RANK() OVER (PARTITION BY team ORDER BY price DESC) = 1 | a bob; a cy; b ada
            team, n | SELECT team, COUNT(*) n FROM bids WHERE RANDOM() < 2 GROUP BY team HAVING MAX(RANDOM()) < 2 | a 4; b 1
            who, n | SELECT b.who, COUNT(*) n FROM bids b JOIN (SELECT team, ROW_NUMBER() OVER (PARTITION BY who ORDER BY ROWTIME) r FROM bids) f ON b.team = f.team WHERE r = 1 GROUP BY b.who | ada 6; bob 3; cy 3
            price | SELECT price FROM bids ORDER BY price LIMIT 2 | 2; 5
            team, most | SELECT team, MAX(n) most FROM (SELECT team, COUNT(*) n FROM bids WINDOW TUMBLING (SIZE 2 SECONDS) GROUP BY team) GROUP BY team | a 2; b 1
            who, n | SELECT who, n FROM (SELECT who, COUNT(*) n FROM bids WINDOW SESSION (5 SECONDS) GROUP BY who) | ada 1; ada 2; bob 1; cy 1
            n | SELECT COUNT(*) n FROM bids WINDOW TUMBLING (SIZE 10 SECONDS) | 2; 3
            s, n | SELECT WINDOWSTART / 1000 s, COUNT(*) n FROM bids WINDOW TUMBLING (SIZE 10 SECONDS) GROUP BY WINDOWSTART / 1000 | 0 3; 10 2
            e, n | SELECT MAX(WINDOWEND) e, COUNT(*) n FROM bids WINDOW TUMBLING (SIZE 10 SECONDS) HAVING MIN(WINDOWEND) < 15000 | 10000 3
            e | SELECT DISTINCT MAX(WINDOWEND) e FROM bids WINDOW TUMBLING (SIZE 10 SECONDS) GROUP BY who | 10000; 20000
            x, y | SELECT CAST(id * CAST(1500000000 AS BIGINT) AS INT) x, NULL y FROM staff WHERE id < 3 | 1500000000 null; null null
            team, w, r | SELECT team, w, RANK() OVER (PARTITION BY w ORDER BY n DESC) r FROM (SELECT team, WINDOWSTART w, COUNT(*) n FROM bids WINDOW HOPPING (SIZE 3 SECONDS, ADVANCE BY 1 SECOND) GROUP BY team EMIT FINAL) WHERE w < 3000 QUALIFY r = 1 | a 0 1; a 1000 1; a 2000 1; b 2000 1
            team, n | SELECT team, n FROM (SELECT team, COUNT(*) n FROM bids WINDOW TUMBLING (SIZE 10 SECONDS) GROUP BY team EMIT FINAL) ORDER BY n LIMIT 1 | b 1
            n | SELECT COUNT(*) n FROM bids WINDOW CALENDAR (SIZE 1 MONTH, TIME ZONE 'Asia/Tokyo') | 5
            n | SELECT COUNT(*) n FROM bids WINDOW SLIDING (SIZE 1 SECOND) WHERE who = 'ada' GROUP BY who | 1; 1; 1
            who, n, total | SELECT a.who, a.n, b.total FROM (SELECT who, WINDOWSTART w, COUNT(*) n FROM bids WINDOW TUMBLING (SIZE 10 SECONDS) GROUP BY who) a JOIN (SELECT WINDOWSTART w, COUNT(*) total FROM bids WINDOW TUMBLING (SIZE 10 SECONDS)) b ON a.w = b.w | ada 1 2; ada 2 3; bob 1 3; cy 1 2
            """)
    void aTableEqualsItsQueryOfTheFinalRows(String columns, String query, String expected) {
        try (Run run = uneven("CREATE TABLE r AS " + query)) {
            feed(run);
            List<String> rows = rows(run, "SELECT " + columns + " FROM r");
            assertThat(String.join("; ", rows)).isEqualTo(expected);
            Map<String, String> compacted = new HashMap<>();
            run.driver
                    .records(Run.text("R"))
                    .forEach(record -> compacted.compute(record.key(), (key, old) -> record.value()));
            assertThat(compacted).hasSameSizeAs(rows);
            if (!query.contains("bids")) {
                run.driver.redeploy(
                        run.sql.execute("CREATE TABLE added AS " + query).topology());
                assertThat(rows(run, "SELECT " + columns + " FROM added"))
                        .as("a copy that is deployed later")
                        .isEqualTo(rows);
            }
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            SELECT price FROM (SELECT * FROM bids WHERE price > 5) WHERE team = 'b' | ada 7
            SELECT who, price FROM bids WHERE price < 5 UNION ALL SELECT who, -price FROM bids WHERE team = 'b' | ada -7; ada 2
            SELECT budget x FROM bids JOIN teams ON team = name AND price = 7 UNION ALL SELECT pay FROM bids JOIN staff ON price = id | null 10; null 20; null 30; null 30
            SELECT DISTINCT who, team FROM bids | ada a; ada b; bob a; cy a
            SELECT who, price FROM bids WHERE team IN (SELECT name FROM teams WHERE city = 'Y') | ada 7
            SELECT s.team, price, id FROM bids b JOIN staff s ON b.team = s.team AND price = 7 AND id > 3 | b 7 4; b 7 7
            SELECT b.team, city FROM bids b LEFT JOIN teams ON team = name AND price * 2 > budget | a null; a null; a null; a null; b Y
            SELECT a.price, a.who x, b.who y FROM bids a JOIN bids b ON a.price = b.price AND a.who < b.who | 9 bob cy
            SELECT a.who, a.team, b.price FROM bids a JOIN bids b WITHIN 1 HOUR ON a.who = b.who AND a.team = b.team WHERE a.price > b.price | ada a 2
            SELECT who, LAG(price) OVER (PARTITION BY team ORDER BY ROWTIME) x FROM bids | ada 9; ada null; ada null; bob 5; cy 9
            SELECT who, SUM(price) OVER (PARTITION BY who ORDER BY ROWTIME) x FROM bids | ada 12; ada 14; ada 5; bob 9; cy 9
            SELECT who, MAX(price) OVER (ORDER BY ROWTIME RANGE 1 SECOND PRECEDING) x FROM bids | ada 5; ada 9; ada 9; bob 9; cy 9
            SELECT who, SUM(price) OVER (ORDER BY ROWTIME ROWS 1 PRECEDING) x FROM bids | ada 11; ada 16; ada 5; bob 14; cy 16
            SELECT who, price FROM bids QUALIFY ROW_NUMBER() OVER (PARTITION BY who ORDER BY ROWTIME) = 1 | ada 5; bob 9; cy 9
            SELECT who, WINDOWSTART x FROM bids WINDOW HOPPING (SIZE 4 SECONDS, ADVANCE BY 2 SECONDS) WHERE who <> 'ada' | bob 0; bob 2000; cy 10000; cy 12000
            SELECT who, QUOTE(price) x FROM bids WHERE team = 'a' | ada $5; ada null; bob $9; cy $9
            """)
    void aStreamHasEachResultOnce(String query, String expected) {
        try (Run run = uneven("CREATE STREAM r AS " + query)) {
            feed(run);
            assertThat(run.out("R").stream()
                            .map(record -> record.replaceAll("\\w+:|[{}]", "")
                                    .replaceAll("[=,]", " ")
                                    .trim())
                            .sorted()
                            .collect(Collectors.joining("; ")))
                    .isEqualTo(expected);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            CREATE TABLE r AS SELECT id FROM staff ORDER BY pay | Add LIMIT
            CREATE TABLE r AS SELECT id FROM staff ORDER BY pay LIMIT 20000 | at most 10000 rows
            CREATE TABLE r AS SELECT RANK() OVER (ORDER BY price) x FROM bids | only with a limit
            CREATE STREAM r AS SELECT LEAD(price) OVER (ORDER BY ROWTIME) x FROM bids | can only look back
            CREATE STREAM r AS SELECT price FROM bids UNION ALL SELECT pay FROM staff | cannot mix streams and tables
            CREATE STREAM r AS SELECT price FROM bids FULL JOIN teams ON team = name | cannot be FULL
            CREATE TABLE r AS SELECT id FROM staff WHERE EXISTS (SELECT * FROM teams WHERE budget > pay) | only by =
            CREATE TABLE r AS SELECT id, QUOTE(pay) x FROM staff | is asynchronous
            CREATE TABLE r AS SELECT team, LATEST_BY_OFFSET(pay) x FROM staff GROUP BY team | cannot aggregate a table
            CREATE TABLE r WITH (EXPIRE_AFTER = '1 DAY') AS SELECT team, SUM(pay) x FROM staff GROUP BY team | cannot expire
            SET 'ksql.functions.collect_list.limit' = '2'; CREATE TABLE r AS SELECT COLLECT_LIST(pay) x FROM staff | with a limit cannot
            CREATE TABLE r AS SELECT SUM(WINDOWEND) x FROM bids WINDOW TUMBLING (SIZE 1 HOUR) | WINDOW in a subquery
            CREATE SOURCE STREAM s (who STRING KEY, team STRING, price INT); CREATE OR REPLACE STREAM s AS SELECT * FROM bids | no query can write it
            CREATE VIEW v AS SELECT * FROM staff; DROP TABLE staff | is read by the view V
            CREATE VIEW v AS SELECT * FROM staff; CREATE OR REPLACE VIEW v AS SELECT * FROM v | no stream or table V
            CREATE TABLE r AS SELECT COUNT(*) n FROM staff WHERE pay > UNIX_TIMESTAMP() | UNIX_TIMESTAMP() gives another value
            CREATE TABLE r AS SELECT team, SUM(RANDOM()) n FROM staff GROUP BY team | RANDOM() gives another value
            CREATE TABLE r AS SELECT DISTINCT x FROM (SELECT UUID() x FROM staff) | UUID() gives another value
            CREATE TABLE r AS SELECT who FROM bids GROUP BY who HAVING MAX(ROWTIME) > UNIX_TIMESTAMP() - 9 | UNIX_TIMESTAMP() gives another value
            CREATE TABLE r AS SELECT who, COUNT(*) n, RANDOM() x FROM bids GROUP BY who HAVING x < 0.5 | RANDOM() gives another value
            CREATE TABLE r AS SELECT who, COUNT(*) n FROM bids GROUP BY who ORDER BY RANDOM() LIMIT 1 | RANDOM() gives another value
            CREATE VIEW v AS SELECT * FROM staff; CREATE STREAM v (a INT) | There is a view V
            """)
    void whatCannotBeKeptIsRefusedByName(String script, String reason) {
        assertThatThrownBy(() -> sql(script))
                .isInstanceOfSatisfying(
                        StatementException.class, e -> assertThat(e.reason()).contains(reason));
    }

    @Test
    void aTableBecomesASourceAndCeasesToBeOne() {
        String staff = "TABLE staff (id INT PRIMARY KEY, team STRING, pay INT, boss INT)";
        try (Run run = new Run(sql("CREATE OR REPLACE SOURCE " + staff), 1)) {
            assertThat(run.send("STAFF", "1", "{'pay':3}").pull("SELECT pay FROM staff"))
                    .containsExactly("{PAY=3}");
            String delete = "DELETE FROM staff WHERE id = 1";
            assertThatThrownBy(() -> run.sql.execute(delete)).hasMessageContaining("SOURCE");
            assertThat(run.sql
                            .execute("CREATE OR REPLACE " + staff)
                            .execute(delete)
                            .hasValues())
                    .isTrue();
        }
    }

    @Test
    void aHistogramOfATableForgetsNoText() {
        try (Run run = new Run("CREATE TABLE t (id INT PRIMARY KEY, g INT, s STRING);"
                + "CREATE TABLE r AS SELECT g, HISTOGRAM(s) h FROM t GROUP BY g")) {
            run.driver.holdCommits();
            for (int id = 0; id <= 1_000; id++) {
                run.send("T", String.valueOf(id), "{'g':1,'s':'s" + id + "'}");
            }
            run.driver.releaseCommits();
            run.send("T", "0", null);
            assertThat(run.pull("SELECT h['s1000'] n, ARRAY_LENGTH(MAP_KEYS(h)) size FROM r"))
                    .containsExactly("{N=1, SIZE=1000}");
        }
    }

    @Test
    void aQueryKeepsItsCopyOfAView() {
        Sql sql = sql("""
                CREATE VIEW payroll (team, total) AS SELECT team, SUM(pay) FROM staff GROUP BY team;
                CREATE TABLE r AS SELECT city, total FROM payroll JOIN teams ON team = name;
                """);
        assertThat(sql.describe("SHOW VIEWS"))
                .extracting(row -> row.get(0) + " " + row.get(1))
                .containsExactly("PAYROLL TABLE");
        assertThat(sql.describe("DESCRIBE payroll"))
                .extracting(row -> row.get(0))
                .containsExactly("TEAM", "TOTAL");
        try (Run run = new Run(sql.execute("DROP VIEW payroll"), 3)) {
            feed(run);
            assertThat(run.pull("SELECT city, total FROM r"))
                    .containsExactlyInAnyOrder("{CITY=X, TOTAL=40}", "{CITY=Y, TOTAL=65}");
        }
    }

    @Test
    void aStreamJoinsATableAsOfItsTime() {
        try (Run run = new Run(
                sql(
                        "CREATE STREAM r AS SELECT budget FROM bids b JOIN teams FOR SYSTEM_TIME AS OF b.ROWTIME ON team = name"),
                3)) {
            run.send("TEAMS", "'a'", "{'budget':1}", 1_000).send("TEAMS", "'a'", "{'budget':2}", 5_000);
            for (long time : List.of(500L, 4_999L, 5_000L)) {
                run.send("BIDS", "'ada'", "{'team':'a'}", time);
            }
            assertThat(run.out("R")).containsExactly("a={BUDGET:1}", "a={BUDGET:2}");
        }
    }

    @Test
    void aWindowedStreamJoinsAnotherByItsConditionAlone() {
        try (Run run = new Run(sql("""
                CREATE TABLE counts AS SELECT who, COUNT(*) n FROM bids WINDOW TUMBLING (SIZE 1 HOUR) GROUP BY who;
                CREATE STREAM updates (who STRING KEY, n BIGINT)
                    WITH (KAFKA_TOPIC = 'COUNTS', WINDOW_TYPE = 'TUMBLING', WINDOW_SIZE = '1 HOUR');
                CREATE STREAM r AS SELECT n, price FROM updates u JOIN bids b WITHIN 1 SECOND ON u.who = b.who;
                """), 3)) {
            run.send("BIDS", "'ada'", "{'price':5}", 1_000).send("BIDS", "'ada'", "{'price':7}", 9_000);
            assertThat(run.out("R")).containsExactly("ada={N:1,PRICE:5}", "ada={N:2,PRICE:7}");
        }
    }

    @Test
    void rankedRowsCanBeIndexedAndExpire() {
        try (Run run = new Run(sql("""
                CREATE TABLE best WITH (EXPIRE_AFTER = '10 SECONDS') AS SELECT who, price FROM bids
                    QUALIFY ROW_NUMBER() OVER (PARTITION BY who ORDER BY price DESC) = 1 AND price > 1;
                CREATE TABLE two AS SELECT who, price FROM bids ORDER BY price DESC LIMIT 2;
                CREATE INDEX best_price ON best (price);
                CREATE INDEX two_price ON two (price);
                """), 1)) {
            run.send("BIDS", "'cy'", "{'price':1}", 0)
                    .send("BIDS", "'ada'", "{'price':9}", 0)
                    .send("BIDS", "'bob'", "{'price':7}", 11_000)
                    .send("BIDS", "'ada'", "{'price':5}", 12_000);
            assertThat(run.out("BEST"))
                    .containsExactlyInAnyOrder("ada={PRICE:9}", "ada=null", "bob={PRICE:7}", "ada={PRICE:5}");
            assertThat(run.pull("SELECT who FROM best WHERE price = 5")).containsExactly("{WHO=ada}");
            assertThat(run.pull("SELECT who FROM two WHERE price = 7")).containsExactly("{WHO=bob}");
        }
    }

    @Test
    void rowsExpireInResultsAndInTheTablesThatAreRead() {
        try (Run run = new Run(sql("""
                CREATE TABLE r WITH (EXPIRE_AFTER = '10 SECONDS') AS SELECT who, COUNT(*) n FROM bids GROUP BY who;
                CREATE TABLE online (id INT PRIMARY KEY, x INT) WITH (EXPIRE_AFTER = '10 SECONDS');
                CREATE TABLE crowd AS SELECT COUNT(*) n FROM online;
                """), 1)) {
            run.send("BIDS", "'ada'", "{}", 0)
                    .send("BIDS", "'bob'", "{}", 11_000)
                    .send("BIDS", "'ada'", "{}", 12_000);
            assertThat(run.out("R")).containsExactlyInAnyOrder("ada={N:1}", "ada=null", "bob={N:1}", "ada={N:1}");
            run.send("ONLINE", "1", "{}", 0).send("ONLINE", "2", "{}", 5_000).send("ONLINE", "3", "{}", 11_000);
            assertThat(run.pull("SELECT n FROM crowd")).containsExactly("{N=2}");
        }
    }

    @Test
    void windowsOnProcessingTimeIgnoreTimestamps() {
        Sql sql = sql(
                "CREATE TABLE r AS SELECT team, COUNT(*) n FROM bids WINDOW TUMBLING (SIZE 1 MINUTE) ON PROCESSING TIME GROUP BY team");
        VirtualTimeScheduler clock = VirtualTimeScheduler.create();
        try (TestDriver driver = TestDriver.builder(sql.topology())
                .partitions(3)
                .scheduler(clock)
                .create()) {
            driver.input(Run.text("BIDS")).send("\"ada\"", "{\"team\":\"a\"}", 900_000_000);
            driver.input(Run.text("BIDS")).send("\"bob\"", "{\"team\":\"a\"}", 1);
            clock.advanceTimeBy(Duration.ofSeconds(70));
            driver.input(Run.text("BIDS")).send("\"ada\"", "{\"team\":\"a\"}", 2);
            assertThat(sql.query(driver.app(), Row.class, "SELECT WINDOWSTART w, n FROM r")
                            .toStream()
                            .map(Row::toString))
                    .containsExactly("{W=0, N=2}", "{W=60000, N=1}");
        }
    }

    @Test
    void explainMarksStateWithoutBound() {
        assertThat(unbounded("AS SELECT who, COUNT(*) n FROM bids GROUP BY who"))
                .singleElement()
                .asString()
                .endsWith("keeps every group by who");
        assertThat(unbounded("AS SELECT COUNT(*) n FROM bids a JOIN bids b ON a.who = b.who"))
                .singleElement()
                .asString()
                .endsWith("keeps every record of both streams");
        assertThat(unbounded("WITH (EXPIRE_AFTER = '1 DAY') AS SELECT who, COUNT(*) n FROM bids GROUP BY who"))
                .isEmpty();
        assertThat(unbounded("AS SELECT who, COUNT(*) n FROM bids WINDOW TUMBLING (SIZE 1 HOUR) GROUP BY who"))
                .isEmpty();
        assertThat(unbounded("AS SELECT team, MAX(pay) n FROM staff GROUP BY team"))
                .isEmpty();
    }

    @Test
    void theExamplesOfTheManualRun() throws IOException {
        String script = Pattern.compile("```sql(.*?)```", Pattern.DOTALL)
                .matcher(Files.readString(Path.of("../docs/sql-continuous.md")))
                .results()
                .map(block -> block.group(1))
                .collect(Collectors.joining());
        try (Run run = new Run(Sql.create().execute(script), 1)) {
            feed(run);
            assertThat(run.pull("SELECT * FROM over_budget"))
                    .containsExactlyInAnyOrder("{CITY=X, EXCESS=20}", "{CITY=Y, EXCESS=55}");
            assertThat(run.pull("SELECT * FROM overview"))
                    .containsExactly("{ROWKEY=all, TEAMS=2, HIGHEST=30, HEADS=1}");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            SELECT who, SUM(n) x FROM hourly GROUP BY who | ada 3; bob 1; cy 1
            SELECT who, SUM(n) x FROM visits GROUP BY who | ada 3; bob 1; cy 1
            SELECT who, MAX(ROWTIME) x FROM hourly GROUP BY who | ada 13000; bob 2000; cy 12000
            SELECT name, budget + n x FROM teams JOIN sizes ON name = team | a 22; b 13
            SELECT team, n + budget x FROM sizes JOIN teams ON name = team | a 22; b 13
            """)
    void anAddedQueryIsFilled(String query, String expected) {
        try (Run run = uneven("""
                CREATE TABLE hourly AS SELECT who, COUNT(*) n FROM bids WINDOW TUMBLING (SIZE 1 HOUR) GROUP BY who;
                CREATE TABLE visits AS SELECT who, COUNT(*) n FROM bids WINDOW SESSION (5 SECONDS) GROUP BY who;
                CREATE TABLE sizes WITH (KEY_FORMAT = 'KAFKA', PARTITIONS = 3) AS
                    SELECT team, COUNT(*) n FROM staff GROUP BY team;
                CREATE TABLE r AS\s""" + query)) {
            feed(run);
            run.driver.redeploy(
                    run.sql.execute("CREATE TABLE added AS " + query).topology());
            assertThat(String.join("; ", rows(run, "SELECT * FROM added"))).isEqualTo(expected);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            AS SELECT id, pay x FROM staff WHERE pay > 10 | 110
            WITH (TIMESTAMP = 'x') AS SELECT id, CAST(pay AS BIGINT) x FROM staff | 125
            AS SELECT team, COUNT(*) x FROM staff GROUP BY team | 6
            AS SELECT team, SUM(pay) + 1 x FROM staff GROUP BY team HAVING COUNT(*) > 1 | 107
            """)
    void aQueryOfAnAddedTableHasItsRows(String query, String total) {
        try (Run run = uneven("CREATE TABLE r " + query)) {
            feed(run);
            run.driver.redeploy(run.sql.execute("CREATE TABLE added " + query).topology());
            run.driver.redeploy(run.sql
                    .execute("CREATE TABLE total AS SELECT SUM(x) x FROM added")
                    .topology());
            assertThat(rows(run, "SELECT x FROM total")).containsExactly(total);
        }
    }

    @SqlFunction("The price as text, or nothing for a low one.")
    public static Mono<String> quote(int price) {
        return price < 5 ? Mono.empty() : Mono.just("$" + price);
    }

    private static List<String> unbounded(String definition) {
        return sql("").describe("EXPLAIN CREATE TABLE r " + definition).stream()
                .map(row -> String.valueOf(row.get(0)))
                .filter(line -> line.startsWith("Unbounded state: "))
                .toList();
    }

    private static List<String> rows(Run run, String query) {
        return run.sql
                .query(run.driver.app(), Row.class, query)
                .toStream()
                .map(row -> row.values().stream().map(String::valueOf).collect(Collectors.joining(" ")))
                .sorted()
                .toList();
    }

    private static Run uneven(String script) {
        Sql sql = sql(script);
        return new Run(sql, TestDriver.builder(sql.topology()).partitions(3).partitions("TEAMS", 2));
    }

    private static Sql sql(String script) {
        return Run.json().functions(StandardQueriesTest.class).execute(SOURCES + script);
    }

    /** Leaves the staff 1 a 10, 2 a 30, 3 b 30, 4 b 5, 5 null 20 and 7 b 30, and the teams a X 20, b Y 10 and d X 50. */
    private static void feed(Run run) {
        List<String> read = run.sql.topology().describe().stages().stream()
                .flatMap(stage -> stage.operators().stream())
                .map(operator -> String.valueOf(operator.reads()))
                .toList();
        """
        STAFF 1 {'team':'a','pay':10}
        TEAMS 'a' {'city':'Y','budget':30}
        TEAMS 'e' {'city':'X','budget':5}
        STAFF 2 {'team':'a','pay':30,'boss':1}
        STAFF 3 {'team':'b','pay':30,'boss':1}
        STAFF 6 {'team':'c','pay':99,'boss':2}
        STAFF 7 {'team':'a','pay':1,'boss':2}
        TEAMS 'b' {'city':'Y','budget':10}
        STAFF 4 {'team':'b','pay':5,'boss':3}
        crash
        STAFF 5 {'pay':20,'boss':9}
        TEAMS 'd' {'city':'X','budget':50}
        TEAMS 'a' {'city':'X','budget':20}
        STAFF 7 {'team':'b','pay':30,'boss':3}
        STAFF 6 null
        TEAMS 'e' null
        BIDS 'ada' {'team':'a','price':5} 1000
        BIDS 'bob' {'team':'a','price':9} 2000
        BIDS 'ada' {'team':'b','price':7} 3000
        BIDS 'cy' {'team':'a','price':9} 12000
        BIDS 'ada' {'team':'a','price':2} 13000
        """.lines().map(line -> line.split(" ", -1)).forEach(words -> {
            if (words.length == 1) {
                run.driver.crash();
            } else if (read.contains(words[0])) {
                run.send(
                        words[0],
                        words[1],
                        words[2].equals("null") ? null : words[2],
                        words.length > 3 ? Long.parseLong(words[3]) : 0);
            }
        });
    }
}
