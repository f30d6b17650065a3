package io.fluxstreams.internal.topics;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.kafka.GroupAssignor;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.topics.Manifest.Entry;
import io.fluxstreams.internal.topics.Manifest.Note;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Makes sure that what a start has checked still holds once the instance is a member of the group. From then on, whatever
 * needs the application stopped sees that it is not. Thread-safe.
 */
final class Admission {
    /**
     * The second step of a {@link DeploymentFence}.
     *
     * @param earlierAssignor the name that it replaces
     * @param note the text of the pending note
     * @param entries what the manifest is to say of the repartitions
     */
    record Change(String earlierAssignor, String note, Map<String, Entry> entries) {}

    private final AdminCalls cluster;
    private final Plan plan;
    private final String assignor;
    private final Map<String, Entry> topics;
    private final AtomicInteger memberships = new AtomicInteger();
    private int admitted = -1;
    private long manifestEnd;
    private @Nullable Change change;

    /**
     * @param topics the entries of the plan's internal topics, as the start has left them
     * @param manifestEnd where the manifest ends unless someone else has written to it since the start read it; -1
     *     to have it read again anyway
     */
    Admission(
            AdminCalls cluster,
            Plan plan,
            String assignor,
            Map<String, Entry> topics,
            long manifestEnd,
            @Nullable Change change) {
        this.cluster = cluster;
        this.plan = plan;
        this.assignor = assignor;
        this.topics = topics;
        this.manifestEnd = manifestEnd;
        this.change = change;
    }

    /** The name of the assignor to join with, which begins with {@link GroupAssignor#NAME}. */
    String assignor() {
        return assignor;
    }

    /** The instance may have been outside the group. Does not block. */
    void expire() {
        memberships.incrementAndGet();
    }

    /** Throws if the instance may not run. Asks the brokers once for each membership. */
    synchronized void require() {
        int membership = memberships.get();
        if (admitted != membership && (change != null || hasManifestChanged())) {
            check();
        }
        admitted = membership;
    }

    private boolean hasManifestChanged() {
        TopicPartition manifest = new TopicPartition(Manifest.topicOf(plan.applicationId()), 0);
        return !cluster.describe(List.of(manifest.topic())).isEmpty()
                && !cluster.logEndOffsets(List.of(manifest)).equals(Map.of(manifest, manifestEnd));
    }

    private void check() {
        ClusterSnapshot now = new ClusterSnapshot(cluster);
        String id = plan.applicationId();
        if (now.isResizing()
                || now.manifest.containsKey(Manifest.topicOf(id))
                || !topics.keySet().stream().allMatch(topic -> isSameTopic(topic, now))) {
            throw new FluxStreamsException("Application " + id + " was reset or resized, or a table was dropped, while"
                    + " this instance was starting or was cut off from the group. Start it again.");
        }
        String recorded = DeploymentFence.assignorOf(now.note(Note.ASSIGNOR));
        Change begun = change;
        boolean first = begun != null && recorded.equals(begun.earlierAssignor());
        if ((!first && !recorded.equals(assignor)) || DeploymentFence.isContested(now)) {
            throw new FluxStreamsException("Another version of application " + id + ", which cannot run beside this"
                    + " one, was deployed while this instance was starting or was cut off from the group. Start that"
                    + " version in its place.");
        }
        String pending = now.note(Note.PENDING);
        if (begun == null) {
            notePending(pending, DeploymentFence.givingUp(pending, recorded));
        } else {
            if (first) {
                // Before the checks, so that whoever gets in after them gives the change up again.
                notePending(pending, begun.note());
                TopicSetup.checkAgain(cluster, plan, begun.note());
            }
            // Every instance of the change writes these, since its first step may have come after another's second.
            Map<String, Entry> entries = new TreeMap<>(begun.entries());
            entries.entrySet().removeAll(now.manifest.entrySet());
            Manifest.write(
                    cluster, first ? List.of(Manifest.toRecord(id, Note.ASSIGNOR, assignor)) : List.of(), entries);
            change = null;
        }
        manifestEnd = now.manifestEnd;
    }

    private void notePending(String found, String text) {
        if (!text.equals(found)) {
            Manifest.send(cluster, List.of(Manifest.toRecord(plan.applicationId(), Note.PENDING, text)));
        }
    }

    private boolean isSameTopic(String topic, ClusterSnapshot now) {
        Entry before = topics.get(topic);
        Entry entry = now.manifest.get(topic);
        return before != null && entry != null && entry.owns(before.id());
    }
}
