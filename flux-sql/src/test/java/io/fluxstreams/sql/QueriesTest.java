package io.fluxstreams.sql;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.TestDriver;
import io.fluxstreams.record.StreamRecord;
import java.util.List;
import java.util.stream.Collectors;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.junit.jupiter.api.Test;

class QueriesTest {
    private static final String SHOP = """
            CREATE STREAM sales (id INT KEY, shop STRING, item INT, cents BIGINT);
            CREATE STREAM refunds (id INT KEY, cents BIGINT);
            CREATE TABLE items (id INT PRIMARY KEY, name STRING, maker INT);
            CREATE TABLE makers (id INT PRIMARY KEY, name STRING);
            """;

    @Test
    void aProjectionKeepsTheKeyApartAndPassesRecordsWithoutAValue() {
        try (Run run = new Run(SHOP + "CREATE STREAM o AS SELECT cents * 2, id AS k, AS_VALUE(id), shop FROM sales")) {
            run.send("SALES", "1", "{'shop':'a','cents':5}").send("SALES", "2", null);

            assertThat(run.out("O")).containsExactly("1={KSQL_COL_0:10,KSQL_COL_1:1,SHOP:a}", "2=null");
        }
    }

    @Test
    void columnsThatAreNotUsedAreNotDecoded() {
        try (Run run = new Run(SHOP + "CREATE STREAM o AS SELECT id, shop FROM sales")) {
            assertThat(run.send("SALES", "1", "{'shop':'a','cents':'a lot'}").out("O"))
                    .containsExactly("1={SHOP:a}");
        }
    }

    @Test
    void partitionByMovesTheOldKeyIntoTheValue() {
        try (Run run = new Run(SHOP + "CREATE STREAM o AS SELECT * FROM refunds PARTITION BY cents, id + 1")) {
            run.send("REFUNDS", "1", "{'cents':5}").send("REFUNDS", "2", null);

            assertThat(run.out("O")).containsExactly("{CENTS:5,KSQL_COL_0:2}={ID:1}", "{CENTS:null,KSQL_COL_0:3}=null");
        }
    }

    @Test
    void tableFunctionsAreZipped() {
        try (Run run = new Run("""
                CREATE STREAM s (a ARRAY<INT>, b ARRAY<STRUCT<a STRING>>);
                CREATE STREAM o AS SELECT EXPLODE(a) + 1 AS n, EXPLODE(b)->a FROM s""")) {
            run.send("S", null, "{'a':[1,2],'b':[{'a':'x'}]}").send("S", null, "{}");

            assertThat(run.out("O")).containsExactly("null={N:2,A_1:x}", "null={N:3,A_1:null}");
        }
    }

    @Test
    void timestampPseudoAndHeaderColumns() {
        try (Run run = new Run("""
                CREATE STREAM s (at STRING, due BIGINT, trace BYTES HEADER('trace'))
                    WITH (TIMESTAMP = 'at', TIMESTAMP_FORMAT = 'yyyy-MM-dd HH:mm:ssX');
                CREATE STREAM o WITH (TIMESTAMP = 'due') AS SELECT ROWTIME t, ROWOFFSET n, trace, due FROM s""")) {
            run.send("S", null, "{'at':'1970-01-01 00:00:01Z','due':-5}");
            run.driver
                    .input(Run.text("S"))
                    .send(StreamRecord.<String, String>of(null, "{\"at\":\"1970-01-01 00:00:02Z\",\"due\":9}", 0)
                            .withHeaders(new RecordHeaders().add("trace", new byte[] {1})));

            assertThat(run.out("O")).containsExactly("null={T:2000,N:1,TRACE:AQ==,DUE:9}");
            assertThat(run.driver.records(Run.text("O")).get(0).timestamp()).isEqualTo(9);
        }
    }

    @Test
    void havingDeletesAGroupThatCeasesToPass() {
        try (Run run = new Run(
                SHOP + "CREATE TABLE o AS SELECT shop, SUM(cents) s FROM sales GROUP BY shop HAVING SUM(cents) > 5")) {
            for (int cents : new int[] {3, 4, -6}) {
                run.send("SALES", "1", "{'shop':'a','cents':" + cents + "}");
            }
            run.send("SALES", "1", "{'cents':100}");

            assertThat(run.out("O")).containsExactly("a={S:7}", "a=null");
            assertThat(run.pull("SELECT * FROM o")).isEmpty();
        }
    }

    @Test
    void groupingByTheKeyNeedsNoRepartition() {
        Sql sql = Run.json().execute(SHOP + "CREATE TABLE o AS SELECT id, COUNT(*) n FROM sales GROUP BY id");
        try (Run run = new Run(sql, 4)) {
            run.send("SALES", "5", "{}")
                    .send("SALES", "5", null)
                    .send("SALES", null, "{}")
                    .send("SALES", "5", "{}");

            assertThat(run.pull("SELECT * FROM o WHERE id = 5")).containsExactly("{ID=5, N=2}");
            assertThat(sql.describe("EXPLAIN CTAS_O").toString()).doesNotContain("repartition");
        }
    }

    @Test
    void aTablesAggregateTakesBackOldRows() {
        try (Run run = new Run(SHOP + "CREATE TABLE o AS SELECT maker, COUNT(*) n FROM items GROUP BY maker")) {
            run.send("ITEMS", "1", "{'maker':7}")
                    .send("ITEMS", "1", "{'maker':8}")
                    .send("ITEMS", "1", null);

            assertThat(run.out("O")).containsExactly("7={N:1}", "7={N:0}", "8={N:1}", "8={N:0}");
        }
    }

    @Test
    void windows() {
        try (Run run = new Run(SHOP + """
                CREATE TABLE hops AS SELECT shop, COUNT(*) FROM sales
                    WINDOW HOPPING (SIZE 10 MILLISECONDS, ADVANCE BY 5 MILLISECONDS) GROUP BY shop EMIT FINAL;
                CREATE TABLE visits AS SELECT shop, COUNT(*) FROM sales WINDOW SESSION (5 MILLISECONDS) GROUP BY shop;
                CREATE TABLE ends AS SELECT shop, WINDOWEND e FROM sales WINDOW TUMBLING (SIZE 1 SECOND) GROUP BY shop
                """)) {
            for (long time : new long[] {3, 7, 20}) {
                run.send("SALES", "1", "{'shop':'a'}", time);
            }

            assertThat(run.windows("hops")).containsExactly("a@0-10=2", "a@5-15=1");
            assertThat(run.windows("visits")).containsExactly("a@3-3=1", "a@3-3=null", "a@3-7=2", "a@20-20=1");
            assertThat(run.pull("SELECT * FROM ends WHERE shop = 'a' AND WINDOWSTART < '1971'"))
                    .containsExactly("{SHOP=a, WINDOWSTART=0, WINDOWEND=1000, E=1000}");
        }
    }

    @Test
    void aStreamJoinsSeveralTablesAndNamesThatClashGetTheirAlias() {
        try (Run run = new Run(Run.json().execute(SHOP + """
                CREATE STREAM o AS SELECT m.id, i.name, m.name, cents FROM sales
                    JOIN items i ON i.id = item LEFT JOIN makers m ON maker = m.id"""), 3)) {
            run.send("ITEMS", "4", "{'name':'pen','maker':9}").send("SALES", "1", "{'item':4,'cents':1}");
            run.send("MAKERS", "9", "{'name':'Ink'}").send("SALES", "2", "{'item':4,'cents':2}");
            run.send("SALES", "3", "{'item':5}");

            assertThat(run.out("O"))
                    .containsExactly("9={I_NAME:pen,M_NAME:null,CENTS:1}", "9={I_NAME:pen,M_NAME:Ink,CENTS:2}");
        }
    }

    @Test
    void aRightJoinOfStreamsKeepsTheDirectionOfItsWindow() {
        try (Run run = new Run(SHOP + """
                CREATE STREAM o AS SELECT s.id, s.cents, r.cents FROM sales s RIGHT JOIN refunds r
                    WITHIN (0 SECONDS, 10 SECONDS) GRACE PERIOD 0 SECONDS ON s.id = r.id""")) {
            run.send("REFUNDS", "1", "{'cents':1}", 1_000).send("SALES", "1", "{'cents':2}", 2_000);
            run.send("REFUNDS", "1", "{'cents':3}", 9_000);

            assertThat(run.out("O")).containsExactly("1={S_CENTS:null,R_CENTS:1}", "1={S_CENTS:2,R_CENTS:3}");
        }
    }

    @Test
    void aFullJoinHasASyntheticKeyAndAForeignKeyJoinTheLeftOne() {
        try (Run run = new Run(SHOP + """
                CREATE TABLE either AS SELECT ROWKEY, i.id, m.id FROM items i FULL JOIN makers m ON i.id = m.id;
                CREATE TABLE made AS SELECT i.id, m.name FROM items i JOIN makers m ON i.maker = m.id""")) {
            run.send("ITEMS", "1", "{'maker':2}")
                    .send("MAKERS", "2", "{'name':'Ink'}")
                    .send("MAKERS", "2", null);

            assertThat(run.out("EITHER")).containsExactly("1={I_ID:1,M_ID:null}", "2={I_ID:null,M_ID:2}", "2=null");
            assertThat(run.out("MADE")).containsExactly("1={M_NAME:Ink}", "1=null");
        }
    }

    @Test
    void sidesWithDifferentKeyFormatsMeetAcrossPartitions() {
        Sql sql = Run.json().execute(SHOP + """
                CREATE TABLE prices (id INT PRIMARY KEY, cents INT) WITH (KEY_FORMAT = 'KAFKA');
                CREATE TABLE o AS SELECT i.id, cents FROM items i JOIN prices p ON i.id = p.id""");
        try (Run run = new Run(sql, 5)) {
            for (int id = 0; id < 20; id++) {
                run.send("ITEMS", "" + id, "{}");
                run.driver
                        .input(sql.topic("prices", Integer.class, Integer.class))
                        .send(id, id);
            }

            assertThat(run.pull("SELECT i_id FROM o WHERE i_id = cents")).hasSize(20);
        }
    }

    @Test
    void insertsAndReplacedOrDroppedQueries() {
        try (Run run = new Run(SHOP + """
                CREATE STREAM money AS SELECT id, cents FROM sales WHERE cents > 100;
                CREATE OR REPLACE STREAM money AS SELECT id, cents FROM sales;
                INSERT INTO money SELECT id, -cents AS cents FROM refunds;
                CREATE STREAM gone AS SELECT * FROM sales; DROP STREAM gone;
                INSERT INTO sales (id, cents) VALUES (1, 5), (2, '6');
                INSERT INTO refunds VALUES (1, 2 + 1)""")) {
            run.sql.sendValues(run.driver.app()).blockLast();

            assertThat(run.out("MONEY")).containsExactly("1={CENTS:5}", "2={CENTS:6}", "1={CENTS:-3}");
            assertThat(run.out("GONE")).isEmpty();
        }
    }

    @Test
    void pullQueriesByKeyAndRange() {
        Sql sql = Run.json().execute(SHOP + """
                CREATE TABLE o AS SELECT shop, item, SUM(cents) total FROM sales GROUP BY shop, item;
                CREATE SOURCE TABLE known (id INT PRIMARY KEY, name STRING)""");
        try (Run run = new Run(sql, 3)) {
            for (int item = -2; item < 12; item++) {
                run.send("SALES", "1", "{'shop':'a','item':" + item + ",'cents':" + item + "}");
            }
            run.send("KNOWN", "1", "{'name':'x'}", 44);

            assertThat(run.pull("SELECT total FROM o WHERE item IN (3, 4, 99) AND ? = shop", "a"))
                    .containsExactlyInAnyOrder("{TOTAL=3}", "{TOTAL=4}");
            assertThat(run.pull("SELECT total FROM o WHERE shop = ? AND item = 3", "a' OR '1' = '1"))
                    .isEmpty();
            assertThat(run.pull("SELECT item FROM o WHERE item >= -1 AND item < 11"))
                    .hasSize(12);
            assertThat(run.pull("SELECT item FROM o LIMIT 2")).hasSize(2);
            assertThat(run.pull("SELECT *, ROWTIME FROM known WHERE id = 1"))
                    .containsExactly("{ID=1, NAME=x, ROWTIME=44}");
            assertThat(sql.describe("EXPLAIN SELECT * FROM o WHERE shop = 'a' AND (item = 1 OR item = 2)")
                            .toString())
                    .contains("Looks up 2 keys");
        }
    }

    @Test
    void storesAreNamedByWhatTheyHoldAndByNothingElse() {
        String sum = "CREATE TABLE t AS SELECT shop, SUM(cents) s FROM sales GROUP BY shop";
        String stores = stores(SHOP + sum);

        assertThat(stores).isEqualTo("Stores: T-aggregate-50543c18");
        assertThat(
                        stores(
                                SHOP + "CREATE STREAM other AS SELECT * FROM sales;"
                                        + "create table T as select sales.shop, sum( (cents) ) + 1 from sales where item > 0 group by shop"))
                .isEqualTo(stores);
        assertThat(stores(SHOP + sum.replace("SUM", "MAX"))).isNotEqualTo(stores);
    }

    private static String stores(String script) {
        return Run.json().execute(script).describe("EXPLAIN CTAS_T").stream()
                .map(row -> (String) row.get(0))
                .filter(line -> line.startsWith("Stores"))
                .findFirst()
                .orElseThrow();
    }

    @Test
    void aRangeOfKeysGivesWhatAWholeScanDoes() {
        try (Run run = new Run("""
                CREATE STREAM s (n INT);
                CREATE TABLE numbers AS SELECT n AS k, COUNT(*) FROM s GROUP BY n;
                CREATE TABLE longs AS
                    SELECT CAST(n AS BIGINT) AS k, COUNT(*) FROM s WINDOW TUMBLING (SIZE 1 DAY) GROUP BY CAST(n AS BIGINT);
                CREATE TABLE texts AS SELECT CAST(n AS STRING) AS k, COUNT(*) FROM s GROUP BY CAST(n AS STRING)""")) {
            List<Integer> numbers = List.of(Integer.MIN_VALUE, -2, -1, 0, 2, 21, Integer.MAX_VALUE);
            numbers.forEach(n -> run.send("S", null, "{'n':" + n + "}"));
            for (String table : List.of("numbers", "longs", "texts")) {
                String query = "SELECT k FROM " + table + " WHERE ";
                String quote = table.equals("texts") ? "'" : "";
                for (int n : numbers) {
                    for (String form : List.of("k >= #", "# >= k", "k BETWEEN # AND ~2~", "k > ~-2~ AND k <= #")) {
                        String condition = form.replace("#", "~" + n + "~").replace("~", quote);
                        assertThat(run.pull(query + condition))
                                .as(query + condition)
                                .isEqualTo(run.pull(query + "(" + condition + ") OR FALSE"));
                    }
                }
                assertThat(run.sql
                                .describe("EXPLAIN " + query + "k > " + quote + 2 + quote)
                                .toString())
                        .contains("Scans a range of");
            }
        }
    }

    @Test
    void aChangedConditionOnATableLeavesNothingOfTheOld() {
        String script = """
                CREATE TABLE t (id INT PRIMARY KEY, team STRING, n INT);
                CREATE TABLE kept AS SELECT id, n FROM t WHERE n > LEAST;
                CREATE TABLE sums AS SELECT team, SUM(n) AS n FROM t WHERE n > LEAST GROUP BY team""";
        Sql first = Run.json().execute(script.replace("LEAST", "0"));
        Sql changed = Run.json().execute(script.replace("LEAST", "5"));
        String accepted = changed.topology().describe().stages().stream()
                .flatMap(stage -> stage.operators().stream())
                .flatMap(operator -> operator.stores().stream())
                .filter(store -> store.matches("(KEPT-rows|SUMS-aggregate)-\\w+"))
                .collect(Collectors.joining(","));
        try (Run run = new Run(
                first,
                TestDriver.builder(first.topology()).settings(given -> given.set("table.accept.gap", accepted)))) {
            run.send("T", "1", "{'team':'a','n':1}").send("T", "2", "{'team':'a','n':10}");
            run.driver.redeploy(changed.topology());
            run.send("T", "1", null);

            assertThat(changed.query(run.driver.app(), Integer.class, "SELECT n FROM kept")
                            .toIterable())
                    .containsExactly(10);
            assertThat(changed.query(run.driver.app(), Integer.class, "SELECT n FROM sums")
                            .toIterable())
                    .containsExactly(10);
        }
    }

    @Test
    void anAggregateOfNothingIsThatOfTheTime() {
        try (Run run = new Run("""
                CREATE STREAM s (k INT KEY, n INT);
                CREATE TABLE o AS SELECT k, AVG(*) AS mean, MAX() AS most FROM s GROUP BY k""")) {
            run.send("S", "1", "{}", 10).send("S", "1", "{}", 20);
            assertThat(run.pull("SELECT * FROM o")).containsExactly("{K=1, MEAN=15.0, MOST=20}");
        }
    }
}
