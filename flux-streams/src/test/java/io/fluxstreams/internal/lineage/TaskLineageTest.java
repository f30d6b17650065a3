package io.fluxstreams.internal.lineage;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.Blueprints;
import io.fluxstreams.KTable;
import io.fluxstreams.Topology;
import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.format.InputLineage;
import io.fluxstreams.internal.format.PendingWatermarks;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.record.Topic;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.Serdes;
import org.junit.jupiter.api.Test;

class TaskLineageTest {
    @Test
    void theMostStoresThatAreRecordedFitIntoAnOffsetWhileTheyFill() {
        Topology.Builder builder = Topology.builder();
        KTable<String, String> rows = builder.table("rows", Topic.of("in", Serdes.String(), Serdes.String()));
        for (int copy = 1; copy < TaskLineage.MAX_TARGETS; copy++) {
            rows.materialize("copy-" + copy);
        }
        Plan plan = Blueprints.of(builder.build()).plan("app", Map.of("in", 1));
        FillTargets targets = new FillTargets(plan, new FillOptions(Set.of(), true));
        // Half of them are kept, each with one of several pasts, and as many again have been removed.
        Map<String, InputLineage.Entry> before = new LinkedHashMap<>();
        List<FillTarget> all = targets.of(plan.stages().get(0));
        for (int i = 0; i < all.size(); i += 2) {
            before.put(
                    all.get(i).id(), new InputLineage.Entry(all.get(i).shape(), i % 20, 0, 0, InputLineage.FED, null));
            before.put(
                    FillTargets.digest("gone" + i, InputLineage.ID_LENGTH),
                    before.get(all.get(i).id()));
        }
        TopicPartition input = new TopicPartition("in", 0);
        CommittedOffset at = new CommittedOffset(1L << 40, PendingWatermarks.NONE, Uuid.ONE_UUID);
        InputLineage fed = new InputLineage(0, 0, InputLineage.Growth.UNKNOWN, before);
        GroupLineage group = new GroupLineage(targets, Map.of(input, at.withLineage(fed)));
        TaskLineage task = group.tasks().get(plan.tasks().get(0));
        task.advance(task.next(), new InputLineage.Cursor(1, 0, "ff".repeat(192)));

        CommittedOffset next = at.withLineage(task.toCommit().get(input));

        assertThat(group.isRefused()).isFalse();
        assertThat(task.incomplete()).hasSize(TaskLineage.MAX_TARGETS / 2);
        assertThat(next.metadata()).as("with room for the watermarks").hasSizeLessThan(4_096 - 400);
        assertThat(CommittedOffset.parse(input, next.offset(), next.metadata())).isEqualTo(next);
    }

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
