package io.fluxstreams.sql;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExpressionsTest {
    private static final String SOURCE = """
            CREATE STREAM s (n INT, nothing INT, days INT, word STRING, list ARRAY<INT>, gaps ARRAY<INT>,
                             tags MAP<STRING, INT>, place STRUCT<city STRING>, born DATE);
            """;
    private static final String ROW = "{'n':7,'days':2,'word':'flux','list':[10,20,30],'gaps':[1,null],"
            + "'tags':{'a':1},'place':{'city':'Oslo'},'born':10}";

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            2 + n * 3 - -1                                        | 24
            -9223372036854775808                                  | -9223372036854775808
            n * 1000000000                                        | null
            9223372036854775807 + n                               | null
            -9223372036854775808 / (6 - n)                        | null
            -(-2147483641 - n)                                    | null
            CAST(n * 1E9 AS INT)                                  | null
            CAST(n * 1E9 AS BIGINT)                               | 7000000000
            CAST(-2147483648.9 AS INT)                            | -2147483648
            CAST(9223372036854775808.0 AS BIGINT)                 | null
            CAST(0E0 / 0E0 AS INT)                                | null
            n / 2.0                                               | 3.500000
            word + '''s'                                          | flux's
            n + nothing                                           | null
            nothing = 1 OR nothing <> 1                           | false
            NOT (nothing = 1)                                     | true
            nothing IS DISTINCT FROM 1                            | true
            CAST(NULL AS BOOLEAN) OR n = 7                        | true
            CAST(NULL AS BOOLEAN) AND n = 7                       | null
            n NOT BETWEEN 1 AND 6.5                               | true
            n IN ('7.0', NULL)                                    | true
            list IN (ARRAY['10', '20', '30'], ARRAY['1', NULL])   | true
            word LIKE 'f_u%' AND '5%' LIKE '5!%' ESCAPE '!'       | true
            CASE WHEN n > 9 THEN 1 WHEN n > 5 THEN 2.5 END        | 2.5
            CASE n WHEN 6 THEN 'six' WHEN 7 THEN 'seven' END      | seven
            CASE WHEN nothing > 0 THEN 1 ELSE 0 END               | 0
            ARRAY[list[1], list[-1], list[0], list[4]]            | [10,30,null,null]
            tags['a'] + LEN(place->city)                          | 5
            MAP('x' := n, 'y' := '8')                             | {x:7,y:8}
            STRUCT(a := n, `b` := 1 / 0)                          | {A:7,b:null}
            TRANSFORM(list, n => REDUCE(list, n, (s, x) => s + x)) | [70,80,90]
            TRANSFORM(gaps, x => x + 1)                           | null
            TRANSFORM(gaps, x => IFNULL(x + 1, 0))                | [2,0]
            DATEADD(DAYS, days, born)                             | 12
            list < ARRAY[10, 20.5] AND list > ARRAY[10, 20]       | true
            gaps > ARRAY[1, 99] AND gaps BETWEEN gaps AND gaps    | true
            STRUCT(a := 1, b := word) < STRUCT(a := 1, b := 'a')  | false
            NULL                                                  | null
            ARRAY[NULL]                                           | [null]
            MAP()                                                 | {}
            STRUCT(a := ARRAY[NULL], b := MAP(), c := MAP('x' := NULL)) | {A:[null],B:{},C:{x:null}}
            CAST(4294967296 + n AS INT)                           | 7
            born < '1970-01-12'                                   | true
            ROWTIME BETWEEN '1970' AND '1970-01-01T00:00:01'      | true
            COALESCE(PARSE_DATE(word, 'yyyy'), born)              | 10
            """)
    void gives(String expression, String expected) {
        try (Run run = new Run(
                SOURCE + "CREATE STREAM o WITH (WRAP_SINGLE_VALUE = false) AS SELECT " + expression + " FROM s")) {
            assertThat(run.send("S", null, ROW).out("O")).containsExactly("null=" + expected);
        }
    }

    @Test
    void aFailureGivesNullAndIsCountedButANullOperandIsNot() {
        SimpleMeterRegistry meters = new SimpleMeterRegistry();
        Sql sql = Run.json().meterRegistry(meters).execute(SOURCE + "CREATE STREAM o AS SELECT n, 1 / n AS q FROM s");
        try (Run run = new Run(sql, 1)) {
            run.send("S", null, "{'n':0}").send("S", null, "{}").send("S", null, "{'n':1}");

            assertThat(run.out("O")).containsExactly("null={N:0,Q:null}", "null={N:null,Q:null}", "null={N:1,Q:1}");
            assertThat(meters.counter("flux.sql.expression.failures", "query", "CSAS_O")
                            .count())
                    .isEqualTo(1);
        }
    }

    @Test
    void aRepeatedCallIsMadeOnceForARowUnlessItVaries() {
        SimpleMeterRegistry meters = new SimpleMeterRegistry();
        Sql sql = Run.json().meterRegistry(meters).execute(SOURCE + """
                CREATE STREAM o AS SELECT PARSE_DATE(word, 'd') AS a, LCASE(UUID()) = LCASE(UUID()) AS same,
                    TRANSFORM(list, n => ABS(n)) AS each, ABS(n) AS b
                FROM s WHERE ABS(n) > 0 OR PARSE_DATE(word, 'd') IS NULL""");
        try (Run run = new Run(sql, 1)) {
            run.send("S", null, "{'n':0,'word':'x'}").send("S", null, "{'n':-5,'word':'3','list':[-1,2]}");

            assertThat(run.out("O"))
                    .containsExactly("null={A:null,SAME:false,EACH:null,B:0}", "null={A:2,SAME:false,EACH:[1,2],B:5}");
            assertThat(meters.counter("flux.sql.expression.failures", "query", "CSAS_O")
                            .count())
                    .isEqualTo(1);
        }
    }

    @Test
    void aFailureInATableOrAGroupIsLoggedWithItsKey() {
        PrintStream original = System.err;
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        System.setErr(new PrintStream(log, true, StandardCharsets.UTF_8));
        try (Run run = new Run("""
                CREATE TABLE t (id STRING PRIMARY KEY, team STRING, n INT);
                CREATE TABLE o AS SELECT id, 1 / n AS q FROM t;
                CREATE TABLE g AS SELECT team, 2 / SUM(n) AS q FROM t GROUP BY team""")) {
            run.send("T", "'ada'", "{'team':'red','n':0}");
        } finally {
            System.setErr(original);
        }
        assertThat(log.toString(StandardCharsets.UTF_8))
                .contains("1 / n on line 2 failed for the row with the key [ada] and gave null")
                .contains("2 / SUM(n) on line 3 failed for the row with the key [red] and gave null");
    }

    @ParameterizedTest
    @CsvSource({"INT, 2147483647", "BIGINT, 9223372036854775807"})
    void aSumIsNullWhileItDoesNotFit(String type, long most) {
        SimpleMeterRegistry meters = new SimpleMeterRegistry();
        Sql sql = Run.json()
                .meterRegistry(meters)
                .execute("CREATE STREAM s (k INT KEY, n " + type + ");"
                        + "CREATE TABLE o AS SELECT k, SUM(n) AS n FROM s GROUP BY k");
        try (Run run = new Run(sql, 1)) {
            run.send("S", "1", "{'n':" + most + "}").send("S", "1", "{'n':1}").send("S", "1", "{'n':-2}");

            assertThat(run.out("O")).containsExactly("1={N:" + most + "}", "1={N:null}", "1={N:" + (most - 1) + "}");
            assertThat(meters.counter("flux.sql.expression.failures", "query", "CTAS_O")
                            .count())
                    .isPositive();
        }
    }
}
