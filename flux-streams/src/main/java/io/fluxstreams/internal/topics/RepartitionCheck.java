package io.fluxstreams.internal.topics;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.config.catalog.SettingCatalog;
import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.RepartitionFormat;
import io.fluxstreams.internal.lineage.FillTarget;
import io.fluxstreams.internal.lineage.OvertakenChanges;
import io.fluxstreams.internal.plan.Effects;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.Stage;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * Finds where a new topology would lose the records that are on their way through a repartition topic. While the group
 * is live, such records can appear at any moment. Once it has stopped, only those that are unread count.
 */
final class RepartitionCheck {
    private static final String DRAIN =
            "Stop the input, run the previous topology until its lag is zero, and stop all its instances.";
    private static final String CONTESTED = "may hold the records of either of two versions that started at once";

    private final AdminCalls cluster;
    private final ClusterSnapshot snapshot;
    private final DeploymentFence fence;
    private final Effects effects;
    private final Predicate<String> required;
    private final List<String> problems;
    private final Map<String, String> acceptedLosses = new TreeMap<>();
    private final Set<String> toSkip = new TreeSet<>();
    private final List<String> warnings = new ArrayList<>();

    /**
     * @param effects those of the new topology
     * @param required whether it has a store
     * @param problems is added to
     */
    RepartitionCheck(
            AdminCalls cluster,
            ClusterSnapshot snapshot,
            DeploymentFence fence,
            Effects effects,
            Predicate<String> required,
            List<String> problems) {
        this.cluster = cluster;
        this.snapshot = snapshot;
        this.fence = fence;
        this.effects = effects;
        this.required = required;
        this.problems = problems;
    }

    /** What would have been refused without the user's consent, by topic. */
    Map<String, String> acceptedLosses() {
        return acceptedLosses;
    }

    /** The topics whose unread records are to be passed over. */
    Set<String> toSkip() {
        return toSkip;
    }

    /** What could not be checked. */
    List<String> warnings() {
        return warnings;
    }

    void checkNew(TopicSpec spec) {
        checkKept(spec, spec.contents().without(store -> true));
    }

    void checkKept(TopicSpec spec, RepartitionContents before) {
        RepartitionContents now = spec.contents();
        List<String> moves = now.movesSince(before, this::isKept);
        if (now.movesKeysOf(before, snapshot::hasStore) && !snapshot.committed.isEmpty()) {
            problems.add(
                    describe(spec.name(), moves) + ", so keys would part from their state. Reset the application.");
            return;
        }
        if (before.effects() != null && now.effects() != null) {
            Set<String> moved = new TreeSet<>(before.effects().outputs());
            moved.removeAll(now.effects().outputs());
            moved.retainAll(effects.outputs());
            moved.forEach(output -> moves.add("no longer feeds topic " + output));
        }
        if (moves.isEmpty()) {
            moves.addAll(now.sides().movesSince(before.sides()));
        }
        if (spec.role() == Manifest.Role.REPARTITION && DeploymentFence.isContested(snapshot)) {
            moves.add(CONTESTED);
        }
        if (!moves.isEmpty()) {
            requireDrained(spec.name(), describe(spec.name(), moves), "");
        } else if (before.effects() == null && !now.sides().steps().isEmpty()) {
            // To refuse would be to refuse a plain upgrade under traffic, which looks just the same.
            warnings.add("Release 0.1.0 did not record the operators around repartition topic " + spec.name()
                    + ". If one has moved across it, drain it first, or upgrade with the topology unchanged and change"
                    + " it afterwards.");
        }
        checkKind(spec.name(), now, before);
    }

    /** Its records matter only if they were on their way to something that the new topology still has. */
    void checkDropped(TopicDescription topic, RepartitionContents before) {
        String name = topic.name();
        List<String> changes = before.without(required).movesSince(before, this::isKept);
        Effects earlier = before.effects();
        if (earlier != null) {
            earlier.sharedWith(effects).forEach(effect -> changes.add("no longer feeds " + effect));
        }
        if (DeploymentFence.isContested(snapshot)) {
            changes.add(CONTESTED);
        }
        String keep = " To keep the topic instead, call repartition(\"" + snapshot.operatorName(name) + "\", "
                + topic.partitions().size() + ") where it was.";
        if (!changes.isEmpty()) {
            requireDrained(name, describe(name, changes), keep);
        } else if (earlier == null && snapshot.hasUnread(topic, RepartitionCheck::isData)) {
            refuseLoss(
                    name,
                    "Repartition topic " + name + " has unread records, but the topology no longer reads it.",
                    DRAIN + keep);
        }
    }

    /** Refuses to begin a fill that would {@linkplain OvertakenChanges overtake} changes whose output is then lost. */
    void checkFill(FillTarget target, Plan plan, Map<TopicPartition, CommittedOffset> offsets) {
        Set<Node> missing = OvertakenChanges.missedBy(target.node());
        Stage.Input topic = target.topic();
        Manifest.Entry entry = topic == null ? null : snapshot.manifest.get(topic.topic());
        if (topic == null || entry == null || missing.isEmpty() || !beginsRefill(target, missing, entry.contents())) {
            return;
        }
        String change =
                "Store '" + target.name() + "' must be filled again, and the topics and streams further down would"
                        + " miss the changes that are on their way to it";
        if (!requireStopped(topic.topic())) {
            refuseLoss(topic.topic(), stillRuns(change), DRAIN + " " + GroupDescription.SESSION_TIMEOUT_HINT);
            return;
        }
        Set<Node> upstream = target.node().ancestors(unused -> false);
        plan.stages().stream()
                .flatMap(stage -> stage.inputs().stream())
                .filter(input -> upstream.contains(input.source()) && hasUnfinished(input, offsets))
                .findFirst()
                .ifPresent(input -> refuseLoss(
                        topic.topic(), change + ", but topic " + input.topic() + " has unfinished records.", DRAIN));
    }

    /** Refuses to begin a migration while values that may have the earlier type are on their way to the table. */
    void checkMigration(Node table, Plan plan) {
        String store = table.stores().get(0).name();
        Set<Node> upstream = table.ancestors(unused -> false);
        plan.stages().stream()
                .flatMap(stage -> stage.inputs().stream())
                .filter(input -> input.repartition() && upstream.contains(input.source()))
                .map(Stage.Input::topic)
                .forEach(topic -> {
                    Manifest.Entry entry = snapshot.manifest.get(topic);
                    if (entry != null
                            && !RepartitionContents.revisionOf(table)
                                    .equals(entry.contents().origins().get(store))) {
                        String change = "Repartition topic " + topic + " feeds '" + store
                                + "', which is migrated, and may now carry values of another type";
                        requireDrained(topic, change, "");
                    }
                });
    }

    /** False if an instance of this topology has started already, or the last topology had no such output to lose. */
    private boolean beginsRefill(FillTarget target, Set<Node> missing, RepartitionContents before) {
        String origin = before.origins().get(target.name());
        if (origin != null) {
            return !origin.equals(OvertakenChanges.origin(target.node()));
        }
        Effects earlier = before.effects();
        return earlier == null
                ? snapshot.hasStore(target.name())
                : missing.stream()
                        .anyMatch(node ->
                                !Collections.disjoint(Effects.after(node).outputs(), earlier.outputs()));
    }

    /** Whether a record is unread in a repartition, or has been read and has left work, such as a join's fan-out. */
    private boolean hasUnfinished(Stage.Input input, Map<TopicPartition, CommittedOffset> offsets) {
        TopicDescription topic = input.repartition() ? snapshot.candidates.get(input.topic()) : null;
        return CommittedOffset.hasUnfinished(input.topic(), offsets)
                || (topic != null && snapshot.hasUnread(topic, RepartitionCheck::isData));
    }

    private void checkKind(String name, RepartitionContents now, RepartitionContents before) {
        boolean switched = now.accumulators() != before.accumulators();
        String change = "Repartition topic " + name
                + (switched
                        ? " now carries " + now.kind() + " rather than " + before.kind()
                        : " is now read only for " + now.kind());
        TopicDescription topic = snapshot.candidates.get(name);
        boolean needsStop = switched && !(now.readsBoth() && before.readsBoth());
        if (needsStop) {
            fence.require();
        }
        if (needsStop && fence.earlierVersionRuns()) {
            problems.add(stillRuns(change) + " "
                    + (now.reads(before.accumulators()) ? "Stop all its instances first. The input can go on." : DRAIN)
                    + " " + GroupDescription.SESSION_TIMEOUT_HINT);
        } else if (topic != null
                && !now.readsBoth()
                && (switched || before.readsBoth())
                && snapshot.hasUnread(topic, record -> isData(record) && !now.reads(isAccumulator(record)))) {
            String problem = change + ", but it has unread records of the other kind.";
            if (snapshot.group.isLive()) {
                problems.add(problem + " Wait until the running instances have read them.");
            } else if (!refuseLoss(name, problem, DRAIN)) {
                toSkip.add(name);
            }
        }
    }

    private void requireDrained(String name, String change, String otherRemedy) {
        TopicDescription topic = snapshot.candidates.get(name);
        if (!requireStopped(name)) {
            refuseLoss(name, stillRuns(change), DRAIN + " " + GroupDescription.SESSION_TIMEOUT_HINT + otherRemedy);
        } else if (topic != null && snapshot.hasUnread(topic, RepartitionCheck::isData)) {
            refuseLoss(name, change + ", but it has unread records.", DRAIN + otherRemedy);
        }
    }

    /** Returns false if the earlier version runs. Keeps it out from now on, unless the user accepts the topic's loss. */
    private boolean requireStopped(String topic) {
        if (!cluster.config().acceptedLosses().contains(topic)) {
            fence.require();
        }
        return !fence.earlierVersionRuns();
    }

    /** Returns false if the user has accepted the loss. */
    private boolean refuseLoss(String name, String problem, String remedy) {
        if (cluster.config().acceptedLosses().contains(name)) {
            acceptedLosses.put(name, problem);
            return false;
        }
        problems.add(problem + " " + remedy + " To accept that the records on their way through it are lost or counted"
                + " twice, set " + SettingCatalog.ACCEPTED_LOSSES.name() + "=" + name + " for this deployment.");
        return true;
    }

    private boolean isKept(String store) {
        return required.test(store) && snapshot.hasStore(store);
    }

    private String stillRuns(String change) {
        return change + ", but the previous topology still runs on " + snapshot.group.describeMembers() + ".";
    }

    private static String describe(String name, List<String> changes) {
        return "Repartition topic " + name + " " + String.join(" and ", changes);
    }

    /** Whether a repartition record is anything but a watermark. */
    static boolean isData(ConsumerRecord<byte[], byte[]> record) {
        try {
            return RepartitionFormat.watermark(input(record)) == null;
        } catch (FluxStreamsException unknownFormat) {
            return true;
        }
    }

    private static boolean isAccumulator(ConsumerRecord<byte[], byte[]> record) {
        return RepartitionFormat.isAccumulator(input(record));
    }

    private static InputRecord input(ConsumerRecord<byte[], byte[]> record) {
        TopicPartition partition = new TopicPartition(record.topic(), record.partition());
        return new InputRecord(partition, record.offset(), 0, null, record.value(), null);
    }
}
