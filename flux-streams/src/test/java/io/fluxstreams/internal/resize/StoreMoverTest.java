package io.fluxstreams.internal.resize;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.Blueprints;
import io.fluxstreams.Topology;
import io.fluxstreams.aggregate.Aggregations;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.ValueFormat;
import io.fluxstreams.record.Topic;
import io.fluxstreams.window.Windows;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;

class StoreMoverTest {
    @Test
    void whatHasExpiredFromATimelineStaysExpiredThoughAnotherPartitionWasBusier() {
        Topology.Builder builder = Topology.builder();
        builder.stream(Topic.of("in", Serdes.String(), Serdes.Long()))
                .groupByKey()
                .windowedBy(Windows.tumbling(Duration.ofSeconds(1)))
                .attach("recent", Aggregations.<Long>counting(), (value, count) -> count);
        StoreUse timeline = StoreUse.of(Blueprints.of(builder.build()).plan("app", Map.of("in", 3))).stream()
                .filter(use -> use.layout() == StoreUse.Layout.TIMELINE)
                .findFirst()
                .orElseThrow();
        List<byte[]> moved = new ArrayList<>();
        StoreMover mover = new StoreMover(timeline, 2, (partition, key, value, timestamp) -> moved.add(value));

        mover.accept(header(0, progress(9_000, 3)));
        mover.accept(header(1, progress(2_000, 70)));
        mover.finish();

        assertThat(moved).containsExactly(progress(9_000, 70), progress(9_000, 70), progress(9_000, 70));
    }

    private static InputRecord header(int partition, byte[] value) {
        return new InputRecord(new TopicPartition("changelog", partition), 0, 0, new byte[] {0}, value, null);
    }

    private static byte[] progress(long expired, long sequence) {
        return ValueFormat.TIMELINE.wrap(ByteBuffer.allocate(2 * Long.BYTES)
                .putLong(expired)
                .putLong(sequence)
                .array());
    }
}
