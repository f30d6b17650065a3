package io.fluxstreams.benchmarks;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** The checks of the fanout and latency workloads notice what they are there to notice. */
@Tag("slow")
class LiveChecksTest {
    @Test
    void aSubscribersRowsAreCheckedHoweverTheyAreSplitOrOrdered() {
        String stream = "{\"value\":\"#2\"} {\"value\":\"#0\"} id: 77 {\"value\":\"#1\"}";
        for (int split = 0; split <= stream.length(); split++) {
            assertThat(hasThreeRows(stream.substring(0, split), stream.substring(split)))
                    .isTrue();
        }
        assertThat(hasThreeRows("#0\"#1\"")).isFalse();
        assertThat(hasThreeRows("#0\"#1\"#1\"")).isFalse();
        assertThat(hasThreeRows("#0\"#1\"#2\"#2\"")).isFalse();
    }

    @Test
    void aDelayCountsFromWhenItsRecordWasDue() {
        Latency.Arrivals arrivals = new Latency.Arrivals(102);
        for (int index = 0; index < 102; index++) {
            assertThat(arrivals.correct()).isFalse();
            arrivals.note(Integer.toString(index), 1, 5 + index * 2_000_000L);
        }
        assertThat(arrivals.correct()).isTrue();
        assertThat(arrivals.percentileMillis(50, 5, 1)).isEqualTo(51.0);
        assertThat(arrivals.percentileMillis(99, 5, 1)).isEqualTo(100.0);

        arrivals.note("7", 1, 9);
        assertThat(arrivals.correct()).isFalse();
    }

    @Test
    void aJoinedRecordMustHaveItsOwnAccountAndRow() {
        String card = RekeyJoin.card(0);
        String other = RekeyJoin.card(1);
        assertThat(isJoinedRight(RekeyJoin.accountOf(card), RekeyJoin.expected(card, "0")))
                .isTrue();
        assertThat(isJoinedRight(RekeyJoin.accountOf(other), RekeyJoin.expected(card, "0")))
                .isFalse();
        assertThat(isJoinedRight(RekeyJoin.accountOf(card), RekeyJoin.expected(other, "0")))
                .isFalse();
    }

    @Test
    void theLatencyRatioIsTheMedianOfThePairs() {
        JsonNode line = Latency.summarize(
                Bench.line("w", Guarantee.EXACTLY_ONCE_V2),
                Map.of("flux_p50_ms", List.of(90.0, 40.0, 60.0), "peer_p50_ms", List.of(10.0, 20.0, 12.0)));
        assertThat(List.of("flux_p50_ms", "peer_p50_ms", "p50_ratio", "p50_ratio_min", "p50_ratio_max"))
                .extracting(name -> line.get(name).asDouble())
                .containsExactly(60.0, 12.0, 5.0, 2.0, 9.0);
    }

    private static boolean isJoinedRight(String key, String value) {
        Latency.Arrivals arrivals = new Latency.Arrivals(1);
        new Latency.Joining().note(Event.bytes(key), Event.bytes(value), arrivals, 1);
        return arrivals.correct();
    }

    private static boolean hasThreeRows(String... reads) {
        Crowd.Seen seen = new Crowd.Seen();
        for (String read : reads) {
            seen.scan(read.getBytes(US_ASCII), read.length());
        }
        return seen.isExactly(3, Crowd.checksumBelow(3));
    }
}
