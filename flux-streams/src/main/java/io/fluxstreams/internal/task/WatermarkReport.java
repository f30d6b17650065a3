package io.fluxstreams.internal.task;

import java.util.ArrayList;
import io.fluxstreams.status.Health;
import java.util.List;
import io.fluxstreams.internal.plan.Node;
import org.jspecify.annotations.Nullable;
import java.util.Objects;
import io.fluxstreams.internal.time.OperatorClock;
import org.apache.kafka.common.TopicPartition;
/** Describes how far time has come in a task, for its health. Used on the task's thread. */
final class WatermarkReport {
    private WatermarkReport() {}

    static List<Health.Watermark> of(Pipeline pipeline) {
        List<Health.Watermark> report = new ArrayList<>();
        int partition = pipeline.id().partition();
        for (SourceReader reader : pipeline.inputs().readers()) {
            if (reader.isOrdered()) {
                String name = reader.topic().source().name() + "-repartition";
                report.add(new Health.Watermark(name, partition, reader.headPosition(), upstream(reader.input().heldBy())));
            }
        }
        for (Node node : pipeline.plan().stageOf(pipeline.id()).nodes()) {
            OperatorClock clock = node.hasClock() ? pipeline.time().clockOf(node.id()) : null;
            if (clock != null) {
                String name = Objects.requireNonNullElseGet(node.name(), node::toString);
                report.add(new Health.Watermark(name, partition, clock.now(), upstream(clock.heldBy())));
            }
        }
        return report;
    }

    private static Health.@Nullable Upstream upstream(@Nullable TopicPartition partition) {
        return partition == null ? null : new Health.Upstream(partition.topic(), partition.partition());
    }
}
