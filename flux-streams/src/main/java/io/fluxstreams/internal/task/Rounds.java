package io.fluxstreams.internal.task;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.RecordBatch;
import io.fluxstreams.internal.format.RepartitionFormat;
import io.fluxstreams.internal.lineage.FillTarget;
import io.fluxstreams.internal.lineage.TaskLineage;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.record.StreamRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Applies the rounds of fills to a task's usual reading and writing of repartitions. */
final class Rounds {
    private final @Nullable TaskLineage lineage;

    Rounds(@Nullable TaskLineage lineage) {
        this.lineage = lineage;
    }

    /** The round to put on the records of a repartition; 0 for none. */
    int toWrite(Stage.Input topic) {
        return targets(FillTarget.Kind.SENDER, topic).stream()
                .mapToInt(this::roundOf)
                .findFirst()
                .orElse(0);
    }

    /** The input without the records of fills, which a {@link ReceiveStep} reads if a store needs them. */
    Task.Input changesOnly(Stage.Input topic, Task.Input input) {
        return targets(FillTarget.Kind.RECEIVER, topic).isEmpty()
                ? input
                : new Task.Input(
                        input.offset(), from -> input.batchesFrom().apply(from).map(this::withoutFills));
    }

    /** The children of an input. A store gets no change from before the round that filled it. */
    Downstream<Object, Object> downstreamOf(Stage.Input topic, Pipeline pipeline) {
        List<FillTarget> receivers = targets(FillTarget.Kind.RECEIVER, topic);
        if (receivers.stream().allMatch(receiver -> roundOf(receiver) == 0)) {
            return pipeline.downstreamOf(topic.source());
        }
        int[] rounds = receivers.stream().mapToInt(this::roundOf).toArray();
        List<Downstream<Object, Object>> edges = new ArrayList<>();
        receivers.forEach(receiver -> edges.add(pipeline.edges(topic.source(), List.of(receiver.node()))));
        return record -> {
            int round = RepartitionFormat.round((InputRecord) Objects.requireNonNull(record.origin()));
            for (int i = 0; i < rounds.length; i++) {
                if (round >= rounds[i]) {
                    edges.get(i).forward(record);
                } else {
                    passOnApplied(receivers.get(i).node(), record, pipeline);
                }
            }
        };
    }

    /** See {@link OperatorContext#fillCount}. */
    int fillCount(String name) {
        return lineage == null
                ? 0
                : lineage.targets().stream()
                        .filter(target -> target.name().equals(name))
                        .map(lineage::entry)
                        .mapToInt(entry -> entry.round() == 0 ? 0 : entry.round() + entry.build())
                        .findFirst()
                        .orElse(0);
    }

    @SuppressWarnings("unchecked")
    private static void passOnApplied(Node receiver, StreamRecord<Object, Object> record, Pipeline pipeline) {
        try {
            ((Operator<Object, Object>) pipeline.operator(receiver)).acceptApplied(record);
        } catch (Exception e) {
            // Without the record, since a replay of its dead letter would apply it a second time.
            pipeline.errors().handle(receiver, null, Phase.PROCESSING, e);
        }
    }

    private RecordBatch withoutFills(RecordBatch batch) {
        int round = 0;
        for (InputRecord record : batch.records()) {
            round = Math.max(round, RepartitionFormat.round(record));
        }
        if (round == 0) {
            return batch;
        }
        Objects.requireNonNull(lineage).onRoundSeen(batch.partition().topic(), round);
        List<InputRecord> changes = batch.records().stream()
                .filter(record -> !RepartitionFormat.isFill(record))
                .toList();
        return new RecordBatch(batch.partition(), changes, batch.position(), batch.lag());
    }

    private int roundOf(FillTarget target) {
        return Objects.requireNonNull(lineage).entry(target).round();
    }

    private List<FillTarget> targets(FillTarget.Kind kind, Stage.Input topic) {
        return lineage == null
                ? List.of()
                : lineage.targets().stream()
                        .filter(target -> target.kind() == kind && topic.equals(target.topic()))
                        .toList();
    }
}
