package io.fluxstreams.internal.lineage;

import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.format.InputLineage;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Stage;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;

/**
 * A group's lineage without anything that depends on where its offsets stand. Kafka's tools erase the lineage of an
 * offset that they move, and this takes its place.
 *
 * <p>It is not committed with the offsets, and so errs to one side: it is made before any task runs, and takes a store
 * for whole only if both the offsets and the topology that is about to run say so.
 */
public record LineageCopy(Map<TopicPartition, InputLineage> inputs) {
    public static final LineageCopy NONE = new LineageCopy(Map.of());

    /** A fill that was under way may have gone on to later rounds than the copy has, and none may be used twice. */
    private static final int SKIPPED_ROUNDS = 1_000;

    public LineageCopy {
        inputs = Map.copyOf(inputs);
    }

    /** What the offsets say as they are. */
    public static LineageCopy ofCommitted(GroupLineage group) {
        Map<TopicPartition, InputLineage> inputs = new HashMap<>();
        group.committed().forEach((input, at) -> {
            InputLineage lineage = at.lineage();
            if (lineage != null) {
                inputs.put(input, withoutOffsets(lineage));
            }
        });
        return new LineageCopy(inputs);
    }

    /** What they will say once every task has started. */
    public static LineageCopy ofPlanned(GroupLineage group) {
        Map<TopicPartition, InputLineage> inputs = new HashMap<>(ofCommitted(group).inputs);
        group.tasks()
                .values()
                .forEach(task -> task.toCommit().forEach((input, fed) -> inputs.put(input, withoutOffsets(fed))));
        return new LineageCopy(inputs);
    }

    /**
     * Gives a lineage to the offsets of a release that kept none, if the topology has changed since. Such a release had
     * no revisions, and what it had is taken for whole.
     *
     * @param deployed whether a target has its topic on the brokers
     * @param inferAll false to leave alone the inputs that could have recorded a lineage
     */
    public static Map<TopicPartition, CommittedOffset> inferred(
            FillTargets targets,
            Map<TopicPartition, CommittedOffset> offsets,
            Predicate<FillTarget> deployed,
            boolean unrevised,
            boolean inferAll) {
        Map<TopicPartition, CommittedOffset> result = new HashMap<>(offsets);
        for (Stage stage : targets.plan().stages()) {
            for (Stage.Input input : stage.inputs()) {
                List<FillTarget> fed = targets.of(stage).stream()
                        .filter(target -> target.inputs().contains(input))
                        .toList();
                Map<String, InputLineage.Entry> entries = new LinkedHashMap<>();
                boolean changed = false;
                boolean needsFill = false;
                for (FillTarget target : fed) {
                    String shape = unrevised ? shapeWithoutRevisions(target) : target.shape();
                    if (deployed.test(target)) {
                        entries.put(target.id(), new InputLineage.Entry(shape, 0, 0, 0, InputLineage.FED, null));
                    }
                    changed |= !deployed.test(target) || !shape.equals(target.shape());
                    needsFill |= !deployed.test(target)
                            && (!target.kind().isStream() || target.node().fillsFromStart());
                }
                // With too many targets to record, the lineage serves only to have the fill refused.
                if (fed.size() <= TaskLineage.MAX_TARGETS ? changed && inferAll : needsFill) {
                    InputLineage lineage = new InputLineage(0, 0, InputLineage.Growth.UNKNOWN, entries);
                    result.replaceAll((partition, at) -> partition.topic().equals(input.topic()) && at.lineage() == null
                            ? at.withLineage(lineage)
                            : at);
                }
            }
        }
        return result;
    }

    /** What a release that kept no lineage had of these targets: a line for each, with its id, a space and its shape. */
    public static String inherited(FillTargets targets, Predicate<FillTarget> deployed) {
        return targets.plan().stages().stream()
                .flatMap(stage -> targets.of(stage).stream())
                .filter(deployed)
                .map(target -> target.id() + " " + shapeWithoutRevisions(target))
                .collect(Collectors.joining("\n"));
    }

    /** The copy once such a release has run again. It has fed only what was {@link #inherited} from it. */
    public LineageCopy wholeOnly(String inherited) {
        Set<String> fed = inherited.lines().collect(Collectors.toSet());
        Map<TopicPartition, InputLineage> rest = new HashMap<>(inputs);
        rest.replaceAll((input, lineage) -> {
            Map<String, InputLineage.Entry> entries = new LinkedHashMap<>(lineage.entries());
            entries.replaceAll((id, entry) ->
                    fed.contains(id + " " + entry.shape()) ? entry : entry.withStoppedAt(InputLineage.LOST));
            return new InputLineage(lineage.seenRound(), lineage.wantedRound(), lineage.growth(), entries);
        });
        return new LineageCopy(rest);
    }

    /** The offset, with its lineage from this copy if it has lost its own. */
    public CommittedOffset restore(TopicPartition input, CommittedOffset at) {
        InputLineage copy = inputs.get(input);
        if (at.lineage() != null || copy == null) {
            return at;
        }
        int seen = copy.seenRound();
        Map<String, InputLineage.Entry> entries = new LinkedHashMap<>();
        for (Map.Entry<String, InputLineage.Entry> each : copy.entries().entrySet()) {
            InputLineage.Entry entry = each.getValue();
            if (entry.stoppedAt() == InputLineage.LOST && entry.round() > 0) {
                seen = copy.wantedRound() > 0 ? copy.seenRound() + SKIPPED_ROUNDS : seen;
                entry = new InputLineage.Entry(
                        entry.shape(),
                        entry.build(),
                        entry.round() + SKIPPED_ROUNDS,
                        entry.brokenAt(),
                        InputLineage.LOST,
                        null);
            }
            entries.put(each.getKey(), entry);
        }
        // The topic may have been created anew, with offsets that begin again.
        InputLineage.Growth growth = new InputLineage.Growth(
                copy.growth().partitions(),
                Math.min(copy.growth().offset(), at.offset()),
                copy.growth().resized());
        return at.withLineage(new InputLineage(seen, copy.wantedRound(), growth, entries));
    }

    /** The same without the targets of some ids. */
    public LineageCopy without(Predicate<String> ids) {
        Map<TopicPartition, InputLineage> rest = new HashMap<>(inputs);
        rest.replaceAll((input, lineage) -> lineage.without(ids));
        return new LineageCopy(rest);
    }

    private static String shapeWithoutRevisions(FillTarget target) {
        if (target.kind().isStream()) {
            return target.shape().equals(StreamShape.REMOTE)
                    ? target.shape()
                    : StreamShape.of(target.node()).withoutRevision().text();
        }
        boolean revised =
                Node.reachable(List.of(target.node()), Node::parents).stream().anyMatch(node -> node.revision() > 0);
        return revised ? "-" : target.shape();
    }

    private static InputLineage withoutOffsets(InputLineage lineage) {
        Map<String, InputLineage.Entry> entries = new LinkedHashMap<>(lineage.entries());
        entries.keySet().removeIf(id -> id.contains("@"));
        entries.replaceAll((id, entry) -> {
            InputLineage.Cursor cursor = entry.cursor();
            if (cursor != null && TaskOffsets.isMigrating(entry)) {
                return entry.withStoppedAt(InputLineage.FED)
                        .withCursor(new InputLineage.Cursor(cursor.step(), InputLineage.LOST, ""));
            }
            boolean whole = cursor == null && entry.stoppedAt() == InputLineage.FED;
            return whole ? entry : entry.withStoppedAt(InputLineage.LOST).withCursor(null);
        });
        return new InputLineage(
                Math.max(lineage.seenRound(), lineage.wantedRound()), lineage.wantedRound(), lineage.growth(), entries);
    }
}
