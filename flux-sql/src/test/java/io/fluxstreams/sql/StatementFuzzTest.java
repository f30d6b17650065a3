package io.fluxstreams.sql;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.sql.error.StatementException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Whatever the text, it is refused with a place or gives a topology that runs. For more, set -Dfuzz.rounds. */
class StatementFuzzTest {
    private static final int ROUNDS = Integer.getInteger("fuzz.rounds", 500);
    private static final String SOURCES = """
            CREATE STREAM s (k INT KEY, a INT, b STRING, l ARRAY<INT>, m MAP<STRING, DOUBLE>, r STRUCT<a DECIMAL(4, 2)>);
            CREATE STREAM u (k INT KEY, a INT);
            CREATE STREAM w (k INT KEY, a INT) WITH (WINDOW_TYPE = 'SESSION');
            CREATE TABLE t (k INT PRIMARY KEY, a INT, b STRING);
            """;
    private static final List<String> SEEDS = List.of(
            "CREATE STREAM o AS SELECT k , a + 1 , l [ 1 ] , r -> a , r -> * FROM s WHERE b LIKE 'x%' AND a IN ( 1 , 2 )",
            "CREATE STREAM o AS SELECT * , EXPLODE ( l ) , TRANSFORM ( l , x => x * a ) FROM s PARTITION BY b , k",
            "CREATE STREAM o AS SELECT k , CASE WHEN a BETWEEN 1 AND 2 THEN MAP ( b := 1.5 ) ELSE m END FROM s",
            "CREATE STREAM o WITH ( TIMESTAMP = 'z' , PARTITIONS = 2 ) AS SELECT k , CAST ( a AS BIGINT ) z FROM u",
            "CREATE TABLE o AS SELECT b , SUM ( a ) , WINDOWEND e FROM s WINDOW HOPPING ( SIZE 2 SECONDS , ADVANCE BY 1 SECOND ) GROUP BY b HAVING COUNT ( * ) > 0 EMIT FINAL",
            "CREATE TABLE o AS SELECT a , STRUCT ( n := COLLECT_LIST ( b ) ) FROM t WHERE a IS NOT NULL GROUP BY a",
            "CREATE STREAM o AS SELECT * FROM s FULL JOIN u WITHIN 1 HOUR ON s . k = u . a LEFT JOIN t ON s . a = t . k",
            "CREATE TABLE o AS SELECT * FROM t x LEFT JOIN t y ON x . a = y . k JOIN t ON x . k = t . k",
            "CREATE TABLE o AS SELECT * FROM t x FULL JOIN t y ON x . k = y . k JOIN t ON x . k = t . k",
            "INSERT INTO u SELECT k , a FROM s ; INSERT INTO t ( k , b ) VALUES ( 1 , 'x' ) ; EXPLAIN SELECT * FROM w",
            "CREATE TYPE p AS STRUCT < a ARRAY < INT > > ; ALTER STREAM u ADD COLUMN c p ; DROP TABLE t ; SHOW TYPES");
    private static final List<String> WORDS = Stream.concat(
                    SEEDS.stream().flatMap(seed -> Stream.of(seed.split(" "))),
                    Stream.of(
                            "NULL",
                            "ROWTIME",
                            "ROWKEY",
                            "''",
                            "'",
                            "`",
                            "/*",
                            "--",
                            "${v}",
                            "?",
                            "\0",
                            "\uD83D\uDE00",
                            "\uD83D",
                            "\n",
                            "0",
                            "1e999",
                            "99999999999999999",
                            "DAYS",
                            "RIGHT",
                            "SESSION",
                            "w",
                            "-"))
            .distinct()
            .toList();

    @Test
    void changedStatements() {
        Random random = new Random(Long.getLong("fuzz.seed", 19));
        int accepted = 0;
        for (int round = 0; round < ROUNDS; round++) {
            List<String> words = new ArrayList<>(List.of(pick(SEEDS, random).split(" ")));
            for (int edits = 1 + random.nextInt(4) / 3; edits > 0; edits--) {
                int at = random.nextInt(words.size());
                switch (random.nextInt(6)) {
                    case 0 -> words.remove(at);
                    case 1 -> words.add(at, pick(WORDS, random));
                    case 2 -> words.set(at, pick(WORDS, random));
                    default -> rename(words, random);
                }
            }
            accepted += runs(String.join(" ", words)) ? 1 : 0;
        }
        assertThat(accepted).isBetween(ROUNDS / 20, ROUNDS / 2);
    }

    @Test
    void randomCharacters() {
        Random random = new Random(Long.getLong("fuzz.seed", 19));
        for (int round = 0; round < ROUNDS / 5; round++) {
            StringBuilder text = new StringBuilder(pick(SEEDS, random));
            text.insert(random.nextInt(text.length()), (char) random.nextInt(random.nextBoolean() ? 128 : 65_536));
            text.setLength(random.nextInt(text.length()));
            runs(text.toString());
        }
    }

    /** Changes a name or a digit, which gets past the parser to the planner. */
    private static void rename(List<String> words, Random random) {
        int[] places = IntStream.range(0, words.size())
                .filter(i -> words.get(i).matches("[a-z0-9]"))
                .toArray();
        words.set(
                places[random.nextInt(places.length)],
                pick(List.of("k", "a", "b", "l", "m", "r", "s", "t", "u", "w", "1", "NULL", "ROWTIME"), random));
    }

    private static boolean runs(String script) {
        Sql sql = Run.json().execute(SOURCES + "CREATE STREAM idle AS SELECT * FROM u;");
        try {
            sql.execute(script);
            try (Run run = new Run(sql, 1)) {
                for (String topic : List.of("T", "U", "S")) {
                    for (String value : Arrays.asList("{'a':1,'b':'x','l':[1,null],'r':{}}", "{}", null)) {
                        run.driver
                                .app()
                                .send(Run.text(topic), "1", value == null ? null : value.replace('\'', '"'))
                                .block();
                    }
                }
                run.driver.commit();
            }
            return true;
        } catch (StatementException e) {
            assertThat(e.getMessage().lines())
                    .as(script)
                    .hasSize(3)
                    .last()
                    .asString()
                    .endsWith("^");
            return false;
        } catch (RuntimeException e) {
            throw new AssertionError(script, e);
        }
    }

    private static String pick(List<String> choices, Random random) {
        return choices.get(random.nextInt(choices.size()));
    }
}
