package io.fluxstreams.internal.lineage;

import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.format.InputLineage;
import io.fluxstreams.internal.plan.TaskId;
import io.fluxstreams.internal.store.StorePartition;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** What the committed offsets of a whole group mean for a plan. A pure function of the two, and then immutable. */
public final class GroupLineage {
    private final FillTargets targets;
    private final Map<TopicPartition, CommittedOffset> committed;
    private final Map<TaskId, TaskLineage> tasks = new LinkedHashMap<>();
    private final Set<StorePartition> filling = new HashSet<>();
    private final Set<String> awaited = new HashSet<>();
    private final Map<String, Integer> rounds = new HashMap<>();
    private final Map<String, Integer> brokenAt = new HashMap<>();
    private final Map<String, Integer> builds = new HashMap<>();
    private final Map<String, Long> addedAt = new HashMap<>();

    public GroupLineage(FillTargets targets, Map<TopicPartition, CommittedOffset> committed) {
        this(targets, committed, Map.of());
    }

    /** @param logStarts the first offsets of the source topics, as far as they are known */
    public GroupLineage(
            FillTargets targets, Map<TopicPartition, CommittedOffset> committed, Map<TopicPartition, Long> logStarts) {
        this.targets = targets;
        this.committed = Map.copyOf(committed);
        committed.forEach(this::index);
        // A new round in one stage can cause one in the next, so this repeats until none does.
        for (boolean raised = true; raised; ) {
            raised = false;
            for (TaskId id : targets.plan().tasks()) {
                TaskLineage task = new TaskLineage(this, id, committed, logStarts);
                tasks.put(id, task);
                for (FillTarget target : task.targets()) {
                    if (target.topic() != null && target.topic().repartition()) {
                        InputLineage.Entry entry = task.entry(target);
                        raised |= raise(rounds, target.topic().topic(), entry.round());
                        raised |= raise(brokenAt, target.topic().topic(), entry.brokenAt());
                    }
                }
            }
        }
        tasks.values().forEach(task -> awaited.addAll(task.fillingElsewhere()));
        tasks.forEach((id, task) ->
                task.filling().forEach(name -> filling.add(new StorePartition(name, id.partition()))));
    }

    /** Whether any task has something to fill. */
    public boolean isFilling() {
        return !filling.isEmpty();
    }

    public FillTargets targets() {
        return targets;
    }

    /** Whether a partition of a store has yet to be filled. */
    public boolean isFilling(String store, int partition) {
        return filling.contains(new StorePartition(store, partition));
    }

    /** Whether a table lacks records that a task upstream of it has yet to send again. */
    public boolean awaitsRecords(String table) {
        return awaited.contains(table);
    }

    /** The tables that {@linkplain TaskLineage#racingCompaction race compaction} in any task. */
    public List<FillTarget> racingCompaction() {
        return tasks.values().stream()
                .flatMap(task -> task.racingCompaction().stream())
                .distinct()
                .toList();
    }

    /** The offsets that this was worked out from. */
    Map<TopicPartition, CommittedOffset> committed() {
        return committed;
    }

    /** Whether a start would be refused. */
    public boolean isRefused() {
        return tasks.values().stream()
                .flatMap(task -> task.changes().stream())
                .anyMatch(change -> change.action() == StoreChange.Action.REFUSED);
    }

    /** Each task as it would start now. */
    Map<TaskId, TaskLineage> tasks() {
        return tasks;
    }

    /** The round that every writer of a repartition topic must come to. */
    int round(String topic) {
        return rounds.getOrDefault(topic, 0);
    }

    /** A store that was filled from an earlier round of the topic than this has missed changes. */
    int brokenAt(String topic) {
        return brokenAt.getOrDefault(topic, 0);
    }

    /** The latest build of a store's partition that any input has fed; -1 if none has. */
    int build(String id, int partition) {
        return builds.getOrDefault(id + "@" + partition, -1);
    }

    /** Where an input stood when the first task of its topic began to feed a new target. */
    @Nullable
    Long addedAt(String id, TopicPartition input) {
        return addedAt.get(input.topic() + "/" + id + "@" + input.partition());
    }

    /** The offset of an input that has never fed a target, though it has a lineage; otherwise null. */
    @Nullable
    Long offsetWithout(String id, TopicPartition input) {
        CommittedOffset at = committed.get(input);
        return at == null || at.lineage() == null || at.lineage().entries().containsKey(id) ? null : at.offset();
    }

    private void index(TopicPartition input, CommittedOffset at) {
        InputLineage lineage = at.lineage();
        if (lineage == null) {
            return;
        }
        raise(rounds, input.topic(), Math.max(lineage.seenRound(), lineage.wantedRound()));
        lineage.entries().forEach((id, entry) -> {
            if (id.contains("@")) {
                addedAt.merge(input.topic() + "/" + id, entry.stoppedAt(), Math::min);
            } else {
                builds.merge(id + "@" + input.partition(), entry.build(), Math::max);
            }
        });
    }

    private static boolean raise(Map<String, Integer> values, String topic, int value) {
        boolean higher = value > values.getOrDefault(topic, 0);
        if (higher) {
            values.put(topic, value);
        }
        return higher;
    }
}
