package io.fluxstreams.internal.task;

import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.time.OperatorClock;
import io.fluxstreams.status.Health;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Describes how far time has come in a task, for its health. Used on the task's thread. */
final class WatermarkReport {
    private WatermarkReport() {}

    static List<Health.Watermark> of(Pipeline pipeline) {
        List<Health.Watermark> report = new ArrayList<>();
        int partition = pipeline.id().partition();
        for (SourceReader reader : pipeline.inputs().readers()) {
            if (reader.isOrdered()) {
                String name = reader.topic().source().name() + "-repartition";
                report.add(new Health.Watermark(
                        name,
                        partition,
                        reader.headPosition(),
                        upstream(reader.input().heldBy())));
            }
        }
        for (Node node : pipeline.plan().stageOf(pipeline.id()).nodes()) {
            OperatorClock clock = node.hasClock() ? pipeline.time().clockOf(node.id()) : null;
            if (clock != null) {
                String name = Objects.requireNonNullElseGet(node.displayName(), node::toString);
                report.add(new Health.Watermark(name, partition, clock.now(), upstream(clock.heldBy())));
            }
        }
        return report;
    }

    private static Health.@Nullable Upstream upstream(@Nullable TopicPartition partition) {
        return partition == null ? null : new Health.Upstream(partition.topic(), partition.partition());
    }
}
