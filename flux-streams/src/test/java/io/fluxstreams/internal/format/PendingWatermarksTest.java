package io.fluxstreams.internal.format;

import static io.fluxstreams.internal.format.PendingWatermarks.NONE;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PendingWatermarksTest {
    private static final TopicPartition INPUT = new TopicPartition("in", 0);

    @ParameterizedTest
    @ValueSource(strings = {"", "AgAAAAAAAAAq", "moved by a tool a-repartition=5", "FXOM 1 a=9223372036854775808 b=-1"})
    void metadataOfOthersSaysNothing(String metadata) {
        assertThat(PendingWatermarks.parse(INPUT, metadata)).isEqualTo(NONE);
    }

    @Test
    void timesFitIfTheBrokersWouldTakeTheirLongestForm() {
        List<String> topics =
                IntStream.range(10, 18).mapToObj(i -> "x".repeat(247) + i).toList();

        assertThat(PendingWatermarks.fit(topics.subList(0, 7), 8)).isTrue();
        assertThat(PendingWatermarks.fit(topics, 8)).isFalse();
        assertThat(PendingWatermarks.fit(topics.subList(0, 7), 200)).isFalse();
    }

    @Test
    void timesSurviveANewInputOrAMovedOffset() {
        PendingWatermarks times = new PendingWatermarks(Map.of("a-repartition", 5L));
        CommittedOffset kept = new CommittedOffset(9, times);

        assertThat(PendingWatermarks.latestOf(List.of(kept, new CommittedOffset(2, times))))
                .isEqualTo(times);
        assertThat(PendingWatermarks.latestOf(List.of(kept, new CommittedOffset(0, NONE), kept)))
                .isEqualTo(times);
    }
}
