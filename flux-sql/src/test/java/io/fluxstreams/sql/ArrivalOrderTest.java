package io.fluxstreams.sql;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.record.Topic;
import java.util.HexFormat;
import java.util.List;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The order of EARLIEST_BY_OFFSET and LATEST_BY_OFFSET where sessions merge, with and without a repartition. */
class ArrivalOrderTest {
    @ParameterizedTest
    @ValueSource(strings = {"who", "team"})
    void mergedSessionsKeepTheOrderOfArrivalThroughRestores(String group) {
        try (Run run = mergeSessions(group)) {
            assertThat(run.pull("SELECT oldest, newest, odd FROM visits"))
                    .containsExactly("{OLDEST=[1, 2, 3], NEWEST=[3, 4, 5], ODD=[1, 3, 5]}");
        }
    }

    /** Whichever instance stores a session, and whenever, it is the same. So no clock can decide a merge. */
    @ParameterizedTest
    @ValueSource(strings = {"who", "team"})
    void theStoredOrderFollowsFromTheRecordsAlone(String group) {
        try (Run one = mergeSessions(group);
                Run other = mergeSessions(group)) {
            assertThat(stored(one)).isNotEmpty().isEqualTo(stored(other));
        }
    }

    /** Values go by turns to a later session and an earlier one. Then a record without a value joins the two. */
    private static Run mergeSessions(String group) {
        Run run = new Run("""
                CREATE STREAM bids (who STRING KEY, team STRING, n INT);
                CREATE TABLE visits AS SELECT %1$s, EARLIEST_BY_OFFSET(n, 3) oldest, LATEST_BY_OFFSET(n, 3) newest,
                    LATEST_BY_OFFSET(n, 3) FILTER (WHERE n <> 2 AND n <> 4) odd
                    FROM bids WINDOW SESSION (5 SECONDS, GRACE PERIOD 1 MINUTE) GROUP BY %1$s""".formatted(group));
        for (int n = 1; n <= 5; n++) {
            run.send("BIDS", "'ada'", "{'team':'a','n':" + n + "}", n % 2 == 1 ? 9000 : 1000);
            run.driver.crashAndRestore();
        }
        return run.send("BIDS", "'ada'", "{'team':'a'}", 5000);
    }

    private static List<String> stored(Run run) {
        return run.driver.app().topology().describe().stages().stream()
                .flatMap(stage -> stage.operators().stream())
                .flatMap(operator -> operator.stores().stream())
                .filter(store -> store.matches("VISITS-aggregate-\\p{XDigit}+"))
                .map(store -> Topic.of("test-" + store + "-changelog", Serdes.ByteArray(), Serdes.ByteArray()))
                .flatMap(changelog -> run.driver.records(changelog).stream())
                .filter(row -> row.value() != null)
                .map(row -> HexFormat.of().formatHex(row.value()))
                .toList();
    }
}
