package io.fluxstreams.internal.format;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.Test;

class CommittedOffsetTest {
    private static final TopicPartition ORDERS = new TopicPartition("orders", 0);
    private static final Uuid ID = Uuid.fromString("q1Sh-9_ISia_zwGINzRvyQ");
    private static final PendingWatermarks TIMES = new PendingWatermarks(Map.of("app-sum-repartition", 7L));

    @Test
    void theIdFollowsTheTimesAsAWordThatIsNotATime() {
        CommittedOffset offset = new CommittedOffset(3, TIMES, ID);

        assertThat(offset.metadata()).isEqualTo("FXOM 1 app-sum-repartition=7 id:q1Sh-9_ISia_zwGINzRvyQ");
        assertThat(CommittedOffset.parse(ORDERS, 3, offset.metadata())).isEqualTo(offset);
    }

    @Test
    void withoutAnIdTheMetadataIsThatOfTheFirstRelease() {
        assertThat(new CommittedOffset(3, PendingWatermarks.NONE).metadata()).isEmpty();
        assertThat(CommittedOffset.parse(ORDERS, 3, "FXOM 1 app-sum-repartition=7"))
                .isEqualTo(new CommittedOffset(3, TIMES, Uuid.ZERO_UUID));
    }

    @Test
    void anotherApplicationsMetadataHasNoId() {
        assertThat(CommittedOffset.parse(ORDERS, 3, "other id:" + ID).topicId()).isEqualTo(Uuid.ZERO_UUID);
    }
}
