package io.fluxstreams.internal.lineage;

import io.fluxstreams.internal.format.InputLineage;
import io.fluxstreams.internal.format.InputLineage.Cursor;
import io.fluxstreams.internal.format.InputLineage.Entry;
import io.fluxstreams.internal.lineage.FillTarget.Kind;
import io.fluxstreams.internal.lineage.StoreChange.Action;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Decides what becomes of a task's stores that are made from a stream, and so can never be emptied and made anew. */
final class StreamGaps {
    private final TaskOffsets offsets;
    private final GroupLineage group;
    private final int partition;
    private final Consumer<StoreChange> changes;

    /** @param changes is told of each decision */
    StreamGaps(TaskOffsets offsets, Consumer<StoreChange> changes) {
        this.offsets = offsets;
        this.group = offsets.group;
        this.partition = offsets.partition;
        this.changes = changes;
    }

    /** The entry to start with. It has a cursor if the store has records to take in or rows to migrate. */
    Entry resume(FillTarget target) {
        Cursor cursor = null;
        boolean startedLate = false;
        for (TopicPartition input : offsets.inputsOf(target)) {
            InputLineage lineage = offsets.lineageOf(input);
            if (lineage == null) {
                continue;
            }
            Entry entry = lineage.entries().get(target.id());
            long from = entry == null ? startOfNew(target, input) : offsets.firstMissed(entry, input);
            startedLate |= entry == null ? from > 0 && !target.node().fillsFromStart() : entry.brokenAt() > 0;
            if (from >= offsets.offsetOf(input)) {
                continue;
            }
            String missed =
                    "it has missed the offsets " + from + " to " + (offsets.offsetOf(input) - 1) + " of " + input;
            String obstacle = from < offsets.logStart(input) ? "the topic no longer has them" : target.obstacle();
            if (from == InputLineage.LOST) {
                missed = TaskOffsets.MOVED;
                obstacle = "nothing says which records it lacks";
            } else if (obstacle == null && !target.isRemote(offsets.stage)) {
                obstacle = offsets.growthObstacle(input, from);
            }
            if (obstacle == null && wouldRepeatOutput(target, input)) {
                note(
                        target,
                        Action.REFUSED,
                        missed
                                + ", and seems to take the place of another table. Its keys have a schema, so those records would reach the"
                                + " topics and streams after it a second time. To allow that, call fromStart() on it, or set table.accept.gap="
                                + target.name());
            } else if (obstacle == null) {
                cursor = new Cursor(0, from, "");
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
        if (startedLate && target.node().fillsFromStart() && target.kind() == Kind.STREAM_TABLE) {
            note(
                    target,
                    Action.REFUSED,
                    "it was added without fromStart(), and cannot take in the earlier records now. Give it a new"
                            + " name, drop it with DropCommand, or remove the call");
        }
        Cursor migration = target.isRemote(offsets.stage) ? null : resumeMigration(target);
        if (migration != null && cursor != null) {
            note(target, Action.REFUSED, "it has both missed records and a new revision. Deploy the one before first");
        } else if (migration != null) {
            cursor = migration;
            note(
                    target,
                    Action.MIGRATED,
                    "its rows are converted to revision " + target.node().revision());
        }
        int build = Math.max(0, group.build(target.id(), partition));
        return new Entry(target.shape(), build, 0, startedLate ? 1 : 0, InputLineage.FED, cursor);
    }

    private boolean wouldRepeatOutput(FillTarget target, TopicPartition input) {
        return target.node().fillsUnasked()
                && target.kind() == Kind.STREAM_TABLE
                && offsets.hasJustLost(input, StreamShape.REMOTE)
                && OvertakenChanges.isObserved(target.node());
    }

    /** Where the migration of a table's rows stands; null if it needs none, or is refused. */
    private @Nullable Cursor resumeMigration(FillTarget target) {
        int wanted = target.node().revision();
        Entry entry = offsets.inputsOf(target).stream()
                .flatMap(input -> Stream.ofNullable(offsets.lineageOf(input)))
                .flatMap(lineage -> Stream.ofNullable(lineage.entries().get(target.id())))
                .filter(found -> !found.shape().equals(StreamShape.REMOTE))
                .findFirst()
                .orElse(null);
        if (entry == null) {
            boolean unrecorded = offsets.inputsOf(target).stream()
                    .anyMatch(input -> offsets.lineageOf(input) == null && offsets.offsetOf(input) > 0);
            if (target.node().migration() != null && (unrecorded || group.build(target.id(), partition) >= 0)) {
                note(
                        target,
                        Action.REFUSED,
                        "its input has no record of the revision that its rows have. Deploy that revision once, without"
                                + " migrate");
            }
            return null;
        }
        if (TaskOffsets.isMigrating(entry)
                && Objects.requireNonNull(entry.cursor()).offset() == InputLineage.LOST) {
            note(
                    target,
                    Action.REFUSED,
                    "the offsets were moved during its migration, so nothing says which rows have been"
                            + " converted. Drop it with DropCommand, or reset the application");
            return null;
        }
        Cursor start = new Cursor(TaskOffsets.MIGRATING, 0, "");
        StreamShape shape = StreamShape.parse(entry.shape());
        int recorded = shape.revision();
        if (recorded == wanted && !shape.equals(StreamShape.of(target.node()))) {
            note(
                    target,
                    Action.REFUSED,
                    "its rows were made with another minOf, maxOf or countingDistinct, or in another sort order."
                            + " Undo that change, give it a new name, or drop it with DropCommand");
            return null;
        }
        boolean begun = TaskOffsets.isMigrating(entry) && !start.equals(entry.cursor());
        int stored = TaskOffsets.isMigrating(entry) ? recorded - 1 : recorded;
        if (stored == wanted && !begun) {
            return null;
        }
        String obstacle = stored + 1 == wanted
                ? group.targets().migrationObstacle(target.node())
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
            return offsets.logStart(input);
        }
        if (offsets.offsetOf(input) > 0 && group.build(target.id(), partition) < 0) {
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
                offsets.noteStart(input, target, other, offset);
            }
        }
        return offsets.offsetOf(input);
    }

    private void note(FillTarget target, Action action, String reason) {
        changes.accept(new StoreChange(target.store(), action, reason));
    }
}
