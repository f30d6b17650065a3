package io.fluxstreams.internal.lineage;

import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.format.InputLineage;
import io.fluxstreams.internal.format.InputLineage.Cursor;
import io.fluxstreams.internal.format.InputLineage.Entry;
import io.fluxstreams.internal.lineage.FillTarget.Kind;
import io.fluxstreams.internal.lineage.StoreChange.Action;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.TaskId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Which of a task's targets are whole, and how far the others are filled. Used by one thread at a time. */
public final class TaskLineage {
    /** The entries of an input with more targets would not fit into its offset's metadata. */
    static final int MAX_TARGETS = 200;

    private static final String UNRECORDED =
            "one input of its stage feeds over " + MAX_TARGETS + " stores, which is too"
                    + " many to record a fill or a revision. Move some of them to another application, or reset this one and"
                    + " give no revisions";

    private final FillTargets ofPlan;
    private final TaskOffsets offsets;
    private final int partition;
    private final List<FillTarget> targets;
    private final boolean recorded;
    private final Map<String, Entry> entries = new HashMap<>();
    private final Map<String, Integer> seenRounds = new ConcurrentHashMap<>();
    private final List<StoreChange> changes = new ArrayList<>();

    /** The new stores that have no rows and need none, because they start from now. */
    private final Set<Node> startingEmpty = new HashSet<>();

    /** By compacted topic, for how many milliseconds its records are safe from compaction. */
    private final Map<String, Long> compactionLags = new HashMap<>();

    private GroupLineage group;
    private @Nullable Committed last;

    /** Every epoch asks for the lineage, which seldom changes. */
    private record Committed(
            Map<String, Entry> entries, Map<String, Integer> seenRounds, Map<TopicPartition, InputLineage> lineage) {}

    /**
     * Compares what a task's offsets have fed with what its stage feeds now.
     *
     * @param committed the task's offsets, as it will start from them
     * @param logStarts the first offsets of the source topics, as far as they are known
     */
    public TaskLineage(
            GroupLineage group,
            TaskId id,
            Map<TopicPartition, CommittedOffset> committed,
            Map<TopicPartition, Long> logStarts) {
        this.group = group;
        this.ofPlan = group.targets();
        this.offsets = new TaskOffsets(group, id, committed, logStarts);
        this.partition = id.partition();
        this.targets = offsets.targets;
        this.recorded =
                offsets.inputs.stream().allMatch(input -> targetsOf(input).size() <= MAX_TARGETS);
        for (TopicPartition input : offsets.inputs) {
            InputLineage lineage = offsets.lineageOf(input);
            if (lineage != null) {
                seenRounds.put(input.topic(), lineage.seenRound());
            }
        }
        StreamGaps streams = new StreamGaps(offsets, this::note);
        Set<Node> replaced = new HashSet<>();
        for (FillTarget target : targets) {
            if (target.kind().isStream()) {
                Entry entry = streams.resume(target);
                entries.put(target.id(), entry);
                if (entry.cursor() != null) {
                    replaced.add(target.node());
                } else if (offsets.isNew(target)) {
                    startingEmpty.add(target.node());
                }
            } else {
                update(target, resumeTable(target), replaced);
            }
        }
        if (!recorded) {
            refuseUnrecorded();
        }
    }

    /** Upstream first. */
    public List<FillTarget> targets() {
        return targets;
    }

    /** False if the stage has too many stores to record, so that no later topology can tell what it lacks. */
    public boolean isRecorded() {
        return recorded;
    }

    public Entry entry(FillTarget target) {
        return Objects.requireNonNull(entries.get(target.id()));
    }

    /** The target to fill now; null if all are whole. */
    public @Nullable FillTarget next() {
        return incomplete().stream().findFirst().orElse(null);
    }

    /** The targets that are not whole, upstream first. */
    public List<FillTarget> incomplete() {
        return targets.stream().filter(target -> entry(target).cursor() != null).toList();
    }

    /** The tables of later stages that this task has yet to send records which they have missed. */
    public Set<String> fillingElsewhere() {
        return incomplete().stream()
                .filter(target -> target.isRemote(offsets.stage))
                .map(FillTarget::name)
                .collect(Collectors.toUnmodifiableSet());
    }

    /** The names of the targets that are not whole. */
    public Set<String> filling() {
        return incomplete().stream().map(FillTarget::name).collect(Collectors.toUnmodifiableSet());
    }

    /** What has been decided since this was last asked. Throws if something that cannot be filled has to be. */
    public List<StoreChange> takeChanges() {
        List<StoreChange> taken = List.copyOf(changes);
        StoreChange.requireNoneRefused(taken);
        changes.clear();
        return taken;
    }

    /** Whether other tasks have begun a round that this one must join. */
    public boolean isBehind(GroupLineage latest) {
        return targets.stream().anyMatch(target -> isBehind(latest, target));
    }

    /** Joins those rounds. */
    public void catchUp(GroupLineage latest) {
        group = latest;
        Set<Node> replaced = new HashSet<>();
        tables().forEach(target -> update(target, null, replaced));
    }

    /** Fills what derives from a table again, because the table may have lost rows that it once passed on. */
    public void fillDependents(FillTarget table) {
        Set<Node> replaced = new HashSet<>(Set.of(table.node()));
        // A fill that has yet to begin will see the table as it is. Another round would overtake other tasks' changes.
        tables().filter(target -> !Cursor.START.equals(entry(target).cursor()))
                .forEach(target -> update(target, null, replaced));
    }

    /** Notes the progress of an epoch that is being sealed. The cursor is null when the target is whole. */
    public void advance(FillTarget target, @Nullable Cursor cursor) {
        entries.put(target.id(), entry(target).withCursor(cursor));
    }

    /** Starts a receiver again, because a writer has gone on to a later round. */
    public void restart(FillTarget receiver, int round) {
        Entry entry = entry(receiver);
        entries.put(receiver.id(), new Entry(entry.shape(), entry.build(), round, 0, InputLineage.FED, Cursor.START));
    }

    /** Notes a round that the task's offset is about to pass into. Any thread may call this. */
    public void onRoundSeen(String topic, int round) {
        seenRounds.merge(topic, round, Math::max);
    }

    /** How many tasks write the repartition that a target reads. */
    public int writersOf(FillTarget receiver) {
        return ofPlan.writersOf(receiver);
    }

    /** The first offset of a source partition. */
    public long logStart(TopicPartition input) {
        return offsets.logStart(input);
    }

    /**
     * The source tables that take the place of one which was whole, and whose output further down would miss a change if
     * compaction had already acted on the unread records.
     */
    public List<FillTarget> racingCompaction() {
        return incomplete().stream()
                .filter(target ->
                        target.kind() == Kind.SOURCE_TABLE && !ofPlan.acceptsGap(target) && replacesTable(target))
                .filter(target ->
                        !OvertakenChanges.missedByCompaction(target.node()).isEmpty())
                .toList();
    }

    /** Asks for the {@code min.compaction.lag.ms} of those tables' topics, which is empty for one that is not compacted. */
    public void learnCompactionLags(Function<String, Optional<Long>> ofTopic) {
        for (FillTarget table : racingCompaction()) {
            String topic = table.inputs().get(0).topic();
            ofTopic.apply(topic).ifPresent(lag -> compactionLags.put(topic, lag));
        }
    }

    /** Null unless a table's fill must end before compaction can reach the first unread record. */
    public @Nullable Long compactionLag(FillTarget table) {
        return racingCompaction().contains(table)
                ? compactionLags.get(table.inputs().get(0).topic())
                : null;
    }

    /** What to commit with each input's offset. */
    public Map<TopicPartition, InputLineage> toCommit() {
        Map<String, Integer> seen = Map.copyOf(seenRounds);
        Committed known = last;
        if (known == null
                || !known.entries().equals(entries)
                || !known.seenRounds().equals(seen)) {
            known = new Committed(Map.copyOf(entries), seen, Map.copyOf(lineageOfInputs(seen)));
            last = known;
        }
        return known.lineage();
    }

    private Map<TopicPartition, InputLineage> lineageOfInputs(Map<String, Integer> seen) {
        Map<TopicPartition, InputLineage> result = new HashMap<>();
        for (TopicPartition input : recorded ? offsets.inputs : List.<TopicPartition>of()) {
            Map<String, Entry> fed = new LinkedHashMap<>();
            int wanted = 0;
            for (FillTarget target : targetsOf(input)) {
                fed.put(target.id(), entry(target));
                if (target.kind() == Kind.RECEIVER && topicOf(target).equals(input.topic())) {
                    wanted = Math.max(wanted, entry(target).round());
                }
            }
            result.put(input, offsets.toCommit(input, seen.getOrDefault(input.topic(), 0), wanted, fed));
        }
        return result;
    }

    /** What has been decided, and not yet taken. */
    public List<StoreChange> changes() {
        return changes;
    }

    /** Without a record, a fill that a crash cuts short would pass for whole, and a new revision would go unnoticed. */
    private void refuseUnrecorded() {
        for (FillTarget target : targets) {
            if (entry(target).cursor() != null || target.node().revision() > 0) {
                note(target, Action.REFUSED, UNRECORDED);
            }
        }
    }

    private boolean replacesTable(FillTarget table) {
        return offsets.hasJustLost(offsets.inputsOf(table).get(0), table.shape())
                || (table.node().revision() > 0 && entry(table).build() > 0);
    }

    private Stream<FillTarget> tables() {
        return targets.stream().filter(target -> !target.kind().isStream());
    }

    /** Sets a target's entry to what was committed, and says why it has a gap, if it has. */
    private @Nullable String resumeTable(FillTarget target) {
        Entry latest = null;
        String gap = null;
        for (TopicPartition input : offsets.inputsOf(target)) {
            InputLineage lineage = offsets.lineageOf(input);
            Entry entry = lineage == null ? null : lineage.entries().get(target.id());
            if (entry != null) {
                latest = latest == null || entry.round() > latest.round() ? entry : latest;
                // Other tables can change while their input stands still, as when a row upstream expires.
                boolean missedNothing = entry.stoppedAt() == InputLineage.FED
                        || (target.kind() == Kind.SOURCE_TABLE && entry.stoppedAt() == offsets.offsetOf(input));
                if (!missedNothing) {
                    gap = entry.stoppedAt() == InputLineage.LOST
                            ? TaskOffsets.MOVED
                            : "a topology without it has run since";
                } else if (!entry.shape().equals(target.shape())) {
                    gap = "what it is made from has changed";
                }
            } else if (lineage != null
                    && target.kind() != Kind.OUTPUT
                    && (offsets.offsetOf(input) > 0
                            || lineage.wantedRound() > 0
                            || lineage.growth().resized())) {
                gap = "its input has been read without it";
            }
        }
        if (gap != null && offsets.isNew(target) && startsWithItsWindows(target)) {
            startingEmpty.add(target.node());
            gap = null;
        }
        int build = group.build(target.id(), partition);
        // A source table whose offsets a tool has set keeps its rows: that is how it moves to another topic.
        boolean fedElsewhere = latest != null
                ? target.isStore() && latest.build() < build
                : build >= 0 && target.kind() == Kind.DERIVED_TABLE;
        if (gap == null && fedElsewhere) {
            gap = "it has been made from another input since";
        }
        entries.put(
                target.id(),
                new Entry(
                        target.shape(),
                        latest == null || gap != null ? build + 1 : latest.build(),
                        latest == null ? 0 : latest.round(),
                        latest == null ? 0 : latest.brokenAt(),
                        InputLineage.FED,
                        latest == null ? null : latest.cursor()));
        if (gap == null && latest != null && latest.cursor() != null && target.kind() != Kind.OUTPUT) {
            note(target, Action.FILLED, "an earlier fill has not finished");
        }
        return gap;
    }

    /** What derives from a windowed table can be whole only if it has been there as long as that. */
    private boolean startsWithItsWindows(FillTarget target) {
        return target.tables().stream().anyMatch(ofPlan::isWindowed)
                && target.tables().stream()
                        .allMatch(table -> table.equals(target.node()) || startingEmpty.contains(table));
    }

    /** @param replaced the tables that may come out of their fill with other rows than they have passed on */
    private void update(FillTarget target, @Nullable String ownGap, Set<Node> replaced) {
        String gap = ownGap == null && !Collections.disjoint(target.tables(), replaced)
                ? "a table that it derives from is filled"
                : ownGap;
        if (gap == null && !isBehind(group, target)) {
            return;
        }
        Entry entry = entry(target);
        int round = 0;
        int brokenAt = 0;
        if (target.kind() == Kind.SENDER) {
            brokenAt = gap == null ? entry.brokenAt() : entry.round() + 1;
            round = Math.max(brokenAt, group.round(topicOf(target)));
        } else if (target.kind() == Kind.RECEIVER) {
            round = Math.max(seenRounds.getOrDefault(topicOf(target), 0) + 1, group.round(topicOf(target)));
        }
        entries.put(
                target.id(), new Entry(entry.shape(), entry.build(), round, brokenAt, InputLineage.FED, Cursor.START));
        if (target.kind() == Kind.OUTPUT) {
            return;
        }
        // A topic gives the same rows again, unless it has lost some. What could not follow then does so now.
        if (target.kind() != Kind.SOURCE_TABLE
                || target.node().stores().size() > 1
                || ofPlan.hasDependentThatCannotFollow(target)
                || offsets.logStart(offsets.inputsOf(target).get(0)) > 0) {
            replaced.add(target.node());
        }
        String reason = gap != null ? gap : "the table upstream of it has changes that it never got";
        String obstacle = target.kind() == Kind.SOURCE_TABLE
                ? offsets.growthObstacle(offsets.inputsOf(target).get(0), 0)
                : target.obstacle();
        if (obstacle != null) {
            note(target, Action.REFUSED, reason + ", but " + obstacle + ". Otherwise reset the application");
        } else if (target.isStore()) {
            note(target, Action.FILLED, reason);
        }
    }

    private boolean isBehind(GroupLineage latest, FillTarget target) {
        return target.kind() == Kind.SENDER
                ? entry(target).round() < latest.round(topicOf(target))
                : target.kind() == Kind.RECEIVER && entry(target).round() < latest.brokenAt(topicOf(target));
    }

    private void note(FillTarget target, Action action, String reason) {
        note(new StoreChange(target.store(), action, reason));
    }

    private void note(StoreChange next) {
        if (changes.stream()
                .noneMatch(change -> change.store().equals(next.store()) && change.action() == next.action())) {
            changes.add(next);
        }
    }

    private List<FillTarget> targetsOf(TopicPartition input) {
        return targets.stream()
                .filter(target -> offsets.inputsOf(target).contains(input))
                .toList();
    }

    private static String topicOf(FillTarget target) {
        return Objects.requireNonNull(target.topic()).topic();
    }
}
