package io.fluxstreams.internal.lineage;

import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.format.InputLineage;
import io.fluxstreams.internal.format.InputLineage.Cursor;
import io.fluxstreams.internal.format.InputLineage.Entry;
import io.fluxstreams.internal.lineage.FillTarget.Kind;
import io.fluxstreams.internal.lineage.StoreChange.Action;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.plan.TaskId;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Which of a task's targets are whole, and how far the others are filled. Used by one thread at a time. */
public final class TaskLineage {
    /** An offset's metadata holds 4,096 characters, which a cursor and the pending watermarks share with this. */
    private static final int MAX_LENGTH = 1_600;

    /** Those of a stage with more targets would not fit. */
    static final int MAX_TARGETS = 100;

    private static final int MIGRATING = 1;
    private static final String MOVED = "it was not whole when the offsets were moved";

    private final FillTargets ofPlan;
    private final Stage stage;
    private final int partition;
    private final List<TopicPartition> inputs;
    private final List<FillTarget> targets;
    private final boolean recorded;
    private final Map<TopicPartition, CommittedOffset> committed;
    private final Map<TopicPartition, Long> logStarts;
    private final Map<String, Entry> entries = new HashMap<>();

    /** What each input remembers for other versions of the topology, and for other partitions. */
    private final Map<TopicPartition, Map<String, Entry>> carried = new HashMap<>();

    private final Map<String, Integer> seenRounds = new ConcurrentHashMap<>();
    private final List<StoreChange> changes = new ArrayList<>();

    /** The new stores that have no rows and need none, because they start from now. */
    private final Set<Node> startingEmpty = new HashSet<>();

    private GroupLineage group;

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
        this.stage = group.targets().plan().stageOf(id);
        this.group = group;
        this.ofPlan = group.targets();
        this.partition = id.partition();
        this.inputs = stage.partitionsOf(partition);
        this.targets = group.targets().of(stage).stream()
                .filter(target -> !inputsOf(target).isEmpty())
                .toList();
        this.recorded = inputs.stream()
                .allMatch(input -> targets.stream()
                                .filter(target -> inputsOf(target).contains(input))
                                .count()
                        <= MAX_TARGETS);
        this.committed = committed;
        this.logStarts = logStarts;
        inputs.forEach(input -> carry(input));
        Set<Node> replaced = new HashSet<>();
        for (FillTarget target : targets) {
            if (target.kind().isStream()) {
                resumeStream(target, replaced);
            } else {
                update(target, resumeTable(target), replaced);
            }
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
                .filter(target -> target.isRemote(stage))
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
        updateTables(new HashSet<>());
    }

    /** Fills what derives from a table again, because the table may have lost rows that it once passed on. */
    public void fillDependents(FillTarget table) {
        updateTables(new HashSet<>(Set.of(table.node())));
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
        return logStarts.getOrDefault(input, 0L);
    }

    /** What to commit with each input's offset. */
    public Map<TopicPartition, InputLineage> toCommit() {
        Map<TopicPartition, InputLineage> result = new HashMap<>();
        for (TopicPartition input : recorded ? inputs : List.<TopicPartition>of()) {
            Map<String, Entry> fed = new LinkedHashMap<>();
            int wanted = 0;
            for (FillTarget target : targets) {
                if (inputsOf(target).contains(input)) {
                    fed.put(target.id(), entry(target));
                    if (target.kind() == Kind.RECEIVER && topicOf(target).equals(input.topic())) {
                        wanted = Math.max(wanted, entry(target).round());
                    }
                }
            }
            Map<String, Entry> others = carried.getOrDefault(input, Map.of());
            List<String> droppable = new ArrayList<>(others.keySet());
            others.forEach(fed::putIfAbsent);
            int seen = seenRounds.getOrDefault(input.topic(), 0);
            InputLineage lineage = new InputLineage(seen, wanted, growthOf(input), fed);
            while (!droppable.isEmpty() && lineage.text().length() > MAX_LENGTH) {
                fed.remove(droppable.remove(droppable.size() - 1));
                lineage = new InputLineage(seen, wanted, growthOf(input), fed);
            }
            result.put(input, lineage);
        }
        return result;
    }

    /** What has been decided, and not yet taken. */
    public List<StoreChange> changes() {
        return changes;
    }

    private void updateTables(Set<Node> replaced) {
        targets.stream().filter(target -> !target.kind().isStream()).forEach(target -> update(target, null, replaced));
    }

    private void carry(TopicPartition input) {
        Map<String, Entry> others = new LinkedHashMap<>();
        carried.put(input, others);
        InputLineage lineage = lineageOf(input);
        if (lineage == null) {
            return;
        }
        seenRounds.put(input.topic(), lineage.seenRound());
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

    /** Sets a target's entry to what was committed, and says why it has a gap, if it has. */
    private @Nullable String resumeTable(FillTarget target) {
        Entry latest = null;
        String gap = null;
        for (TopicPartition input : inputsOf(target)) {
            InputLineage lineage = lineageOf(input);
            Entry entry = lineage == null ? null : lineage.entries().get(target.id());
            if (entry != null) {
                latest = latest == null || entry.round() > latest.round() ? entry : latest;
                // Other tables can change while their input stands still, as when a row upstream expires.
                boolean missedNothing = entry.stoppedAt() == InputLineage.FED
                        || (target.kind() == Kind.SOURCE_TABLE && entry.stoppedAt() == offsetOf(input));
                if (!missedNothing) {
                    gap = entry.stoppedAt() == InputLineage.LOST ? MOVED : "a topology without it has run since";
                } else if (!entry.shape().equals(target.shape())) {
                    gap = "what it is made from has changed";
                }
            } else if (lineage != null && (offsetOf(input) > 0 || lineage.wantedRound() > 0)) {
                gap = "its input has been read without it";
            }
        }
        if (gap != null && isNew(target) && startsWithItsWindows(target)) {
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
        if (gap == null && latest != null && latest.cursor() != null) {
            note(target, Action.FILLED, "an earlier fill has not finished");
        }
        return gap;
    }

    private boolean isNew(FillTarget target) {
        return inputsOf(target).stream()
                .map(this::lineageOf)
                .noneMatch(lineage -> lineage == null
                        ? group.build(target.id(), partition) >= 0
                        : lineage.entries().containsKey(target.id()));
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
        // A topic gives the same rows again, unless it has lost some. What could not follow then is refused now.
        if (target.kind() != Kind.SOURCE_TABLE
                || target.node().stores().size() > 1
                || ofPlan.hasUnfillableDependent(target)
                || logStart(inputsOf(target).get(0)) > 0) {
            replaced.add(target.node());
        }
        String reason = gap != null ? gap : "the table upstream of it has changes that it never got";
        String obstacle = target.kind() == Kind.SOURCE_TABLE
                ? growthObstacle(inputsOf(target).get(0), 0)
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

    private void resumeStream(FillTarget target, Set<Node> replaced) {
        Cursor cursor = null;
        for (TopicPartition input : inputsOf(target)) {
            InputLineage lineage = lineageOf(input);
            if (lineage == null) {
                continue;
            }
            Entry entry = lineage.entries().get(target.id());
            long from = entry == null ? startOfNew(target, input) : firstMissed(entry, input);
            if (from >= offsetOf(input)) {
                continue;
            }
            String missed = "it has missed the offsets " + from + " to " + (offsetOf(input) - 1) + " of " + input;
            String obstacle = from < logStart(input) ? "the topic no longer has them" : target.obstacle();
            if (from == InputLineage.LOST) {
                missed = MOVED;
                obstacle = "nothing says which records it lacks";
            } else if (obstacle == null && !target.isRemote(stage)) {
                obstacle = growthObstacle(input, from);
            }
            if (obstacle == null) {
                cursor = new Cursor(0, from, "");
                replaced.add(target.node());
                note(target, Action.FILLED, missed);
            } else if ((entry != null || target.node().fillsFromStart()) && target.kind() == Kind.STREAM_TABLE) {
                note(
                        target,
                        Action.REFUSED,
                        missed + ", and " + obstacle + ". To go on without them, set table.accept.gap="
                                + target.name() + ". Otherwise "
                                + (entry == null ? "" : "give it a new name, which starts it empty, or ")
                                + "reset the application");
            } else {
                note(target, Action.STARTED, missed + ", and " + obstacle);
            }
        }
        Cursor migration = target.isRemote(stage) ? null : resumeMigration(target);
        if (migration != null && cursor != null) {
            note(target, Action.REFUSED, "it has both missed records and a new revision. Deploy the one before first");
        } else if (migration != null) {
            cursor = migration;
            replaced.add(target.node());
            note(
                    target,
                    Action.MIGRATED,
                    "its rows are converted to revision " + target.node().revision());
        }
        if (cursor == null && isNew(target)) {
            startingEmpty.add(target.node());
        }
        int build = Math.max(0, group.build(target.id(), partition));
        entries.put(target.id(), new Entry(target.shape(), build, 0, 0, InputLineage.FED, cursor));
    }

    /** Where the migration of a table's rows stands; null if it needs none, or is refused. */
    private @Nullable Cursor resumeMigration(FillTarget target) {
        int wanted = target.node().revision();
        Entry entry = inputsOf(target).stream()
                .flatMap(input -> Stream.ofNullable(lineageOf(input)))
                .flatMap(lineage -> Stream.ofNullable(lineage.entries().get(target.id())))
                .findFirst()
                .orElse(null);
        if (entry == null) {
            boolean unrecorded =
                    inputsOf(target).stream().anyMatch(input -> lineageOf(input) == null && offsetOf(input) > 0);
            if (target.node().migration() != null && (unrecorded || group.build(target.id(), partition) >= 0)) {
                note(
                        target,
                        Action.REFUSED,
                        "its input has no record of the revision that its rows have. Deploy that revision once, without"
                                + " migrate");
            }
            return null;
        }
        if (isMigrating(entry) && Objects.requireNonNull(entry.cursor()).offset() == InputLineage.LOST) {
            note(
                    target,
                    Action.REFUSED,
                    "the offsets were moved during its migration, so nothing says which rows have been"
                            + " converted. Drop it with DropCommand, or reset the application");
            return null;
        }
        Cursor start = new Cursor(MIGRATING, 0, "");
        String number = isStream(entry) ? entry.shape().substring(FillTargets.STREAM_SHAPE.length()) : "";
        int recorded = number.isEmpty() ? 0 : Integer.parseInt(number);
        boolean begun = isMigrating(entry) && !start.equals(entry.cursor());
        int stored = isMigrating(entry) ? recorded - 1 : recorded;
        if (stored == wanted && !begun) {
            return null;
        }
        String obstacle = stored + 1 == wanted
                ? ofPlan.migrationObstacle(target.node())
                : "rows are migrated only from one revision to the next";
        if (obstacle == null) {
            return begun ? entry.cursor() : start;
        }
        note(
                target,
                Action.REFUSED,
                "it has rows of revision " + (begun ? recorded : stored) + ", the topology has revision " + wanted
                        + ", and " + obstacle + ". Otherwise give it a new name, or reset the application");
        return null;
    }

    /**
     * The offset from which a new store is fed. The first task to get here notes that of every other partition too,
     * because in a rolling deployment those go on without the store for a while.
     */
    private long startOfNew(FillTarget target, TopicPartition input) {
        if (target.node().fillsFromStart()) {
            return logStart(input);
        }
        if (offsetOf(input) > 0 && group.build(target.id(), partition) < 0) {
            note(
                    target,
                    Action.STARTED,
                    "it is new, and is made from a stream. With fromStart() it would have had the earlier records");
        }
        Long noted = group.addedAt(target.id(), input);
        if (noted != null) {
            return noted;
        }
        for (int other = 0;
                target.obstacle() == null && other < target.inputs().get(0).partitions();
                other++) {
            Long offset = group.offsetWithout(target.id(), new TopicPartition(input.topic(), other));
            if (offset != null && other != partition) {
                Objects.requireNonNull(carried.get(input))
                        .put(target.id() + "@" + other, new Entry(FillTargets.STREAM_SHAPE, 0, 0, 0, offset, null));
            }
        }
        return offsetOf(input);
    }

    /** Why a partition cannot be read again from an offset for a store of this task; null if it can, or may. */
    private @Nullable String growthObstacle(TopicPartition input, long from) {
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

    private long firstMissed(Entry entry, TopicPartition input) {
        if (entry.stoppedAt() != InputLineage.FED) {
            return entry.stoppedAt();
        }
        return entry.cursor() != null && isStream(entry) && !isMigrating(entry)
                ? entry.cursor().offset()
                : offsetOf(input);
    }

    private static boolean isStream(Entry entry) {
        return entry.shape().startsWith(FillTargets.STREAM_SHAPE);
    }

    static boolean isMigrating(Entry entry) {
        return isStream(entry) && entry.cursor() != null && entry.cursor().step() == MIGRATING;
    }

    private void note(FillTarget target, Action action, String reason) {
        if (changes.stream().noneMatch(change -> change.store().equals(target.store()) && change.action() == action)) {
            changes.add(new StoreChange(target.store(), action, reason));
        }
    }

    private List<TopicPartition> inputsOf(FillTarget target) {
        return target.inputs().stream()
                .filter(input -> partition < input.partitions())
                .map(input -> new TopicPartition(input.topic(), partition))
                .toList();
    }

    private @Nullable InputLineage lineageOf(TopicPartition input) {
        CommittedOffset at = committed.get(input);
        return at == null ? null : at.lineage();
    }

    private long offsetOf(TopicPartition input) {
        CommittedOffset at = committed.get(input);
        return at == null ? 0 : at.offset();
    }

    private static String topicOf(FillTarget target) {
        return Objects.requireNonNull(target.topic()).topic();
    }
}
