package io.fluxstreams.internal.lineage;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.Blueprints;
import io.fluxstreams.Topology;
import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.format.InputLineage;
import io.fluxstreams.internal.format.PendingWatermarks;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.record.Topic;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;

class TaskLineageTest {
    @Test
    void aSourceThatMayLackRowsBeginsAnotherRoundOnlyIfRowsHaveBeenSent() {
        Topology.Builder builder = Topology.builder();
        builder.table("rows", Topic.of("in", Serdes.String(), Serdes.String()))
                .groupBy((key, value) -> value, Serdes.String())
                .count("sizes");
        Plan plan = Blueprints.of(builder.build()).plan("app", Map.of("in", 1));
        InputLineage fedNothing = new InputLineage(0, 0, InputLineage.Growth.UNKNOWN, Map.of());
        GroupLineage group = new GroupLineage(
                new FillTargets(plan, new FillOptions(Set.of(), true)),
                Map.of(
                        new TopicPartition("in", 0),
                        new CommittedOffset(5, PendingWatermarks.NONE, Uuid.ZERO_UUID, fedNothing)));
        TaskLineage task = group.tasks().get(plan.tasks().get(0));
        FillTarget source = task.targets().get(0);
        FillTarget sender = task.targets().get(1);

        task.fillDependents(source);
        assertThat(task.entry(sender).round()).isEqualTo(1);

        task.advance(sender, new InputLineage.Cursor(0, 0, "61"));
        task.fillDependents(source);
        assertThat(task.entry(sender).round()).isEqualTo(2);
        assertThat(task.entry(sender).cursor()).isEqualTo(InputLineage.Cursor.START);
    }
}
