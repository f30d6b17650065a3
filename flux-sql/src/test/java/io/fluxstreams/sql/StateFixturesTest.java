package io.fluxstreams.sql;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.record.TopicDefinition;
import io.fluxstreams.testsupport.ReleaseFixtures;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import reactor.core.publisher.Flux;

/**
 * Queries go on from the changelogs that each release wrote, as if they had never stopped. The fixtures were made from
 * this script and the first records, so those must stay as they are.
 */
class StateFixturesTest {
    private static final String FILE = "changelogs.txt";
    private static final List<String> SOURCES = List.of("STAFF", "TEAMS", "BIDS", "ASKS", "KINDS");

    private static final String SCRIPT = """
            CREATE TABLE staff (id INT PRIMARY KEY, team STRING, pay INT, boss INT);
            CREATE TABLE teams (name STRING PRIMARY KEY, city STRING, budget INT);
            CREATE STREAM bids (who STRING KEY, team STRING, price INT);
            CREATE STREAM asks (who STRING KEY, price INT);
            CREATE STREAM kinds (id INT KEY, b BOOLEAN, l BIGINT, d DOUBLE, n DECIMAL(9, 2), y BYTES, dt DATE, tm TIME,
                ts TIMESTAMP, a ARRAY<INT>, m MAP<STRING, INT>, s STRUCT<x INT, z STRING>);

            CREATE TABLE numbers AS SELECT who, COUNT(*) n, SUM(price) total, SUM(price / 3e0) thirds,
                SUM(CAST(price AS DECIMAL(9, 2))) exact, AVG(price) mean, AVG(price / 3e0) mean_third,
                STDDEV_SAMP(price) variance, STDDEV_SAMPLE(price) deviation, CORRELATION(price, price * price) r,
                SUM_LIST(ARRAY[price, 1]) listed, MIN(price) least, MAX(price) most FROM bids GROUP BY who;
            CREATE TABLE choices AS SELECT who, COUNT_DISTINCT(price) n, ATTR(team) only_team,
                EARLIEST_BY_OFFSET(price) earliest, LATEST_BY_OFFSET(price, 3) latest, TOPK(price, 2) best,
                TOPK(price, team, 2) best_teams, TOPKDISTINCT(price, 2) best_different, COLLECT_LIST(price) prices,
                COLLECT_SET(team) all_teams, HISTOGRAM(team) counts FROM bids GROUP BY who;
            CREATE TABLE by_value AS SELECT b, l, d, n, y, dt, tm, ts, a, s, COUNT(*) seen, EARLIEST_BY_OFFSET(m) m
                FROM kinds GROUP BY b, l, d, n, y, dt, tm, ts, a, s;
            CREATE TABLE by_price AS SELECT price, COUNT(*) n FROM bids GROUP BY price;
            CREATE TABLE hopping AS SELECT who, SUM(price) total FROM bids
                WINDOW HOPPING (SIZE 2 SECONDS, ADVANCE BY 1 SECOND) GROUP BY who;
            CREATE TABLE sessions AS SELECT who, COUNT(*) n FROM bids WINDOW SESSION (5 SECONDS) GROUP BY who;
            CREATE TABLE visits AS
                SELECT who, LATEST_BY_OFFSET(price, 2) latest FROM bids WINDOW SESSION (5 SECONDS) GROUP BY who;
            CREATE TABLE payroll AS SELECT team, SUM(pay) total FROM staff GROUP BY team;
            CREATE TABLE located AS SELECT id, city FROM staff JOIN teams ON team = name;
            CREATE STREAM placed AS SELECT who, team, city FROM bids JOIN teams ON team = name;
            CREATE STREAM matched AS SELECT b.who, b.price - a.price gap FROM bids b
                JOIN asks a WITHIN 1 MINUTE GRACE PERIOD 1 MINUTE ON b.who = a.who;

            SET 'sql.semantics' = 'standard';
            CREATE TABLE extremes AS
                SELECT team, MIN(pay) least, MAX(pay) most, COUNT(DISTINCT pay) n FROM staff GROUP BY team;
            CREATE TABLE bidders AS SELECT team, COUNT(DISTINCT who) n,
                COUNT(DISTINCT price) FILTER (WHERE price < 6) cheap FROM bids GROUP BY team;
            CREATE TABLE colleagues AS
                SELECT a.id x, b.id y FROM staff a JOIN staff b ON a.team = b.team AND a.id < b.id;
            CREATE TABLE names AS SELECT team FROM staff UNION SELECT name FROM teams;
            CREATE TABLE above_average AS SELECT id FROM staff WHERE pay > (SELECT AVG(pay) FROM staff);
            CREATE TABLE top_earners AS SELECT id, pay FROM staff ORDER BY pay DESC LIMIT 2;
            CREATE TABLE lagging AS SELECT id, LAG(pay, 1, 0) OVER (PARTITION BY team ORDER BY id) x FROM staff;
            CREATE TABLE best_bids AS SELECT team, who, RANK() OVER (PARTITION BY team ORDER BY price DESC) place
                FROM bids QUALIFY place <= 2;
            CREATE TABLE lowest_bids AS
                SELECT * FROM bids QUALIFY ROW_NUMBER() OVER (PARTITION BY who ORDER BY price) = 1;
            CREATE STREAM first_bids AS
                SELECT * FROM bids QUALIFY ROW_NUMBER() OVER (PARTITION BY who ORDER BY ROWTIME) = 1;
            CREATE STREAM trends AS SELECT who, price - LAG(price) OVER (PARTITION BY who ORDER BY ROWTIME) rise,
                SUM(price) OVER (PARTITION BY who ORDER BY ROWTIME RANGE 10 MINUTES PRECEDING) recent FROM bids;
            """;

    private static final String EVERY_KIND = "{'b':true,'l':-1099511627776,'d':-1.5,'n':12.34,'y':'AP8=','dt':19000,"
            + "'tm':3600001,'ts':1700000000123,'a':[1,null],'m':{'k':%d},'s':{'x':null,'z':'é'}}";

    static List<Path> releases() {
        return ReleaseFixtures.having(FILE);
    }

    @ParameterizedTest
    @MethodSource("releases")
    void queriesGoOnFromTheirChangelogs(Path release) throws IOException {
        try (Run unbroken = new Run(SCRIPT);
                Run empty = new Run(SCRIPT);
                Run restored = new Run(SCRIPT)) {
            sendFirstRecords(unbroken);
            for (String line : Files.readAllLines(release.resolve(FILE))) {
                String[] words = line.split(" ", -1);
                var row = StreamRecord.of(bytes(words[2]), bytes(words[3]), Long.parseLong(words[1]));
                restored.driver.app().send(topic(words[0]), Flux.just(row)).blockLast();
            }
            restored.driver.crashAndRestore();

            Map<String, List<String>> expected = furtherResults(unbroken);
            assertThat(furtherResults(restored)).isEqualTo(expected);
            assertThat(furtherResults(empty))
                    .as("what each query would give if it had lost its state")
                    .isNotEmpty()
                    .allSatisfy((name, results) -> assertThat(results).as(name).isNotEqualTo(expected.get(name)));
        }
    }

    /** The clocks are left out: they are the engine's format, and hold offsets of topics that are not kept. */
    @Test
    @EnabledIfSystemProperty(named = ReleaseFixtures.PROPERTY, matches = ".+")
    void write() throws IOException {
        try (Run run = new Run(SCRIPT)) {
            sendFirstRecords(run);
            List<String> lines = new ArrayList<>();
            run.driver.app().topology().describe().stages().stream()
                    .flatMap(stage -> stage.operators().stream())
                    .flatMap(operator -> operator.stores().stream())
                    .filter(store -> !store.endsWith("-time"))
                    .distinct()
                    .sorted()
                    .forEach(store -> run.driver
                            .records(topic(store))
                            .forEach(row -> lines.add(
                                    store + " " + row.timestamp() + " " + hex(row.key()) + " " + hex(row.value()))));
            ReleaseFixtures.write(FILE, lines);
        }
    }

    private static void sendFirstRecords(Run run) {
        run.send("TEAMS", "'a'", "{'city':'Oslo','budget':50}", 1000)
                .send("TEAMS", "'b'", "{'city':'Rome','budget':10}", 1000)
                .send("STAFF", "1", "{'team':'a','pay':10}", 1000)
                .send("STAFF", "2", "{'team':'a','pay':30,'boss':1}", 1000)
                .send("STAFF", "3", "{'team':'b','pay':20,'boss':1}", 1000)
                .send("STAFF", "5", "{'team':'c','pay':5}", 1000)
                .send("BIDS", "'ada'", "{'team':'a','price':2}", 1100)
                .send("BIDS", "'bob'", "{'team':'a','price':9}", 1200)
                .send("BIDS", "'ada'", "{'team':'a','price':7}", 1300)
                .send("ASKS", "'ada'", "{'price':1}", 1400)
                .send("KINDS", "1", EVERY_KIND.formatted(1), 1400);
    }

    /** Sends more records, and gives what each query writes because of them. */
    private static Map<String, List<String>> furtherResults(Run run) {
        Map<String, Integer> before = new TreeMap<>();
        run.sql.topics().stream()
                .map(TopicDefinition::name)
                .filter(name -> !SOURCES.contains(name))
                .forEach(name -> before.put(name, run.out(name).size()));
        run.send("BIDS", "'ada'", "{'team':'a','price':7}", 1500)
                .send("BIDS", "'cy'", "{'team':'a','price':8}", 1500)
                .send("ASKS", "'bob'", "{'price':4}", 1600)
                .send("STAFF", "2", null, 1700)
                .send("STAFF", "4", "{'team':'a','pay':15,'boss':1}", 1700)
                .send("STAFF", "5", null, 1700)
                .send("TEAMS", "'b'", "{'city':'Milan','budget':10}", 1800)
                .send("KINDS", "2", EVERY_KIND.formatted(2), 1900);
        Map<String, List<String>> results = new TreeMap<>();
        before.forEach((name, count) ->
                results.put(name, run.out(name).stream().skip(count).toList()));
        return results;
    }

    private static Topic<byte[], byte[]> topic(String store) {
        return Topic.of("test-" + store + "-changelog", Serdes.ByteArray(), Serdes.ByteArray());
    }

    private static String hex(byte[] bytes) {
        return bytes == null ? "null" : "0x" + HexFormat.of().formatHex(bytes);
    }

    private static byte[] bytes(String hex) {
        return hex.equals("null") ? null : HexFormat.of().parseHex(hex.substring(2));
    }
}
