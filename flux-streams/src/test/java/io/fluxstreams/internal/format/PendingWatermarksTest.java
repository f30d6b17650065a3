package io.fluxstreams.internal.format;

import static io.fluxstreams.internal.format.PendingWatermarks.NONE;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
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
    void whatTheBrokersWouldRefuseIsLeftOut() {
        Map<String, Long> many = new HashMap<>();
        for (int i = 10; i < 30; i++) {
            many.put("x".repeat(247) + i, Long.MAX_VALUE);
        }
        String metadata = new PendingWatermarks(many).metadata();

        assertThat(metadata).hasSizeLessThanOrEqualTo(4096);
        assertThat(PendingWatermarks.parse(INPUT, metadata).byTopic())
                .hasSize(15)
                .allSatisfy((topic, time) -> assertThat(many).containsEntry(topic, time));
    }

    @Test
    void timesAreForgottenIfAnyOffsetOfTheTaskWasMoved() {
        PendingWatermarks times = new PendingWatermarks(Map.of("a-repartition", 5L));
        CommittedOffset kept = new CommittedOffset(9, times);

        assertThat(PendingWatermarks.latestOf(List.of(kept, new CommittedOffset(2, times))))
                .isEqualTo(times);
        assertThat(PendingWatermarks.latestOf(List.of(kept, new CommittedOffset(0, NONE), kept)))
                .isEqualTo(NONE);
    }
}
