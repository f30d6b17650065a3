package io.fluxstreams.benchmarks;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** The checks of the fanout and latency workloads notice what they are there to notice. */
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

    private static boolean hasThreeRows(String... reads) {
        Crowd.Seen seen = new Crowd.Seen();
        for (String read : reads) {
            seen.scan(read.getBytes(US_ASCII), read.length());
        }
        return seen.isExactly(3, Crowd.checksumBelow(3));
    }
}
