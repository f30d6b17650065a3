package io.fluxstreams.internal.lineage;

import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.format.InputLineage;
import io.fluxstreams.internal.format.InputLineage.Entry;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.plan.TaskId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** What one task's committed offsets say, and what they must go on saying of the targets that its topology lacks. */
final class TaskOffsets {
    /** An offset's metadata holds 4,096 characters, which the pending watermarks share with this. */
    private static final int MAX_LENGTH = 1_600;

    /** The room for carried entries if a task's own take up more than that, and leave the watermarks little. */
    private static final int MIN_CARRIED_LENGTH = 300;

    /** The step of a stream's cursor while its rows are migrated. */
    static final int MIGRATING = 1;

    static final String MOVED = "it was not whole when the offsets were moved, by a tool or by release 0.1.0";

    final GroupLineage group;
    final Stage stage;
    final int partition;
    final List<TopicPartition> inputs;

    /** Upstream first. */
    final List<FillTarget> targets;

    private final Map<TopicPartition, CommittedOffset> committed;
    private final Map<TopicPartition, Long> logStarts;

    /** What each input remembers for other versions of the topology, and for other partitions. */
    private final Map<TopicPartition, Map<String, Entry>> carried = new HashMap<>();

    TaskOffsets(
            GroupLineage group,
            TaskId id,
            Map<TopicPartition, CommittedOffset> committed,
            Map<TopicPartition, Long> logStarts) {
        this.group = group;
        this.stage = group.targets().plan().stageOf(id);
        this.partition = id.partition();
        this.inputs = stage.partitionsOf(partition);
        this.targets = group.targets().of(stage).stream()
                .filter(target -> !inputsOf(target).isEmpty())
                .toList();
        this.committed = committed;
        this.logStarts = logStarts;
        inputs.forEach(input -> carry(input));
    }

    /** What to commit with an input's offset: these entries, and as many of the carried ones as fit. */
    InputLineage toCommit(TopicPartition input, int seenRound, int wantedRound, Map<String, Entry> own) {
        Map<String, Entry> fed = new LinkedHashMap<>(own);
        Map<String, Entry> others = carried.getOrDefault(input, Map.of());
        List<String> droppable = new ArrayList<>(others.keySet());
        InputLineage lineage = new InputLineage(seenRound, wantedRound, growthOf(input), fed);
        if (others.isEmpty()) {
            return lineage;
        }
        int room = Math.max(MAX_LENGTH, lineage.text().length() + MIN_CARRIED_LENGTH);
        others.forEach(fed::putIfAbsent);
        lineage = new InputLineage(seenRound, wantedRound, growthOf(input), fed);
        while (!droppable.isEmpty() && lineage.text().length() > room) {
            fed.remove(droppable.remove(droppable.size() - 1));
            lineage = new InputLineage(seenRound, wantedRound, growthOf(input), fed);
        }
        return lineage;
    }

    /** Remembers with an input where another partition of its topic stood when a target was added. */
    void noteStart(TopicPartition input, FillTarget target, int other, long offset) {
        Objects.requireNonNull(carried.get(input))
                .put(target.id() + "@" + other, new Entry(StreamShape.MARK, 0, 0, 0, offset, null));
    }

    long logStart(TopicPartition input) {
        return logStarts.getOrDefault(input, 0L);
    }

    boolean isNew(FillTarget target) {
        return inputsOf(target).stream()
                .map(this::lineageOf)
                .noneMatch(lineage -> lineage == null
                        ? group.build(target.id(), partition) >= 0
                        : lineage.entries().containsKey(target.id()));
    }

    /** Why a partition cannot be read again from an offset for a store of this task; null if it can, or may. */
    @Nullable
    String growthObstacle(TopicPartition input, long from) {
        long grownAt = growthOf(input).offset();
        Long start = logStarts.get(input);
        return start == null || Math.max(from, start) >= grownAt
                ? null
                : "topic " + input.topic() + " has gained partitions, so the records before offset " + grownAt
                        + " of partition "
                        + partition
                        + " may lie apart from their keys. Write them again, or to a new topic, and delete the"
                        + " old ones with kafka-delete-records";
    }

    private InputLineage.Growth growthOf(TopicPartition input) {
        int partitions = stage.inputs().stream()
                .filter(own -> !own.repartition() && own.topic().equals(input.topic()))
                .mapToInt(Stage.Input::partitions)
                .findFirst()
                .orElse(0);
        InputLineage lineage = lineageOf(input);
        return (lineage == null ? InputLineage.Growth.UNKNOWN : lineage.growth()).to(partitions, offsetOf(input));
    }

    long firstMissed(Entry entry, TopicPartition input) {
        if (entry.stoppedAt() != InputLineage.FED) {
            return entry.stoppedAt();
        }
        return entry.cursor() != null && isStream(entry) && !isMigrating(entry)
                ? entry.cursor().offset()
                : offsetOf(input);
    }

    /** Whether an input has fed a store of this shape, which the topology lacks, all the way to its offset. */
    boolean hasJustLost(TopicPartition input, String shape) {
        InputLineage lineage = lineageOf(input);
        return lineage != null
                && lineage.entries().entrySet().stream()
                        .filter(other ->
                                targets.stream().noneMatch(target -> target.id().equals(other.getKey())))
                        .map(Map.Entry::getValue)
                        .anyMatch(entry -> entry.shape().equals(shape)
                                && entry.cursor() == null
                                && firstMissed(entry, input) == offsetOf(input));
    }

    static boolean isStream(Entry entry) {
        return entry.shape().startsWith(StreamShape.MARK);
    }

    static boolean isMigrating(Entry entry) {
        return isStream(entry) && entry.cursor() != null && entry.cursor().step() == MIGRATING;
    }

    List<TopicPartition> inputsOf(FillTarget target) {
        return target.inputs().stream()
                .filter(input -> partition < input.partitions())
                .map(input -> new TopicPartition(input.topic(), partition))
                .toList();
    }

    @Nullable
    InputLineage lineageOf(TopicPartition input) {
        CommittedOffset at = committed.get(input);
        return at == null ? null : at.lineage();
    }

    long offsetOf(TopicPartition input) {
        CommittedOffset at = committed.get(input);
        return at == null ? 0 : at.offset();
    }

    private void carry(TopicPartition input) {
        Map<String, Entry> others = new LinkedHashMap<>();
        carried.put(input, others);
        InputLineage lineage = lineageOf(input);
        if (lineage == null) {
            return;
        }
        lineage.entries().forEach((id, entry) -> {
            int at = id.indexOf('@');
            if (at >= 0) {
                TopicPartition other = new TopicPartition(input.topic(), Integer.parseInt(id.substring(at + 1)));
                if (group.offsetWithout(id.substring(0, at), other) != null) {
                    others.put(id, entry);
                }
            } else if (targets.stream()
                    .noneMatch(
                            target -> target.id().equals(id) && inputsOf(target).contains(input))) {
                // An unfinished fill counts as a gap from the start, unless it is a stream's.
                boolean unfinished = entry.cursor() != null && !isStream(entry);
                others.put(
                        id,
                        entry.withStoppedAt(unfinished ? 0 : firstMissed(entry, input))
                                .withCursor(isMigrating(entry) ? entry.cursor() : null));
            }
        });
    }
}
