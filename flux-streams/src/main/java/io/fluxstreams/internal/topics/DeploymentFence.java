package io.fluxstreams.internal.topics;

import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.kafka.GroupAssignor;
import io.fluxstreams.internal.topics.Manifest.Note;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;

/**
 * Keeps two versions apart when a change is safe only because the earlier one has stopped. An instance that is starting,
 * or is cut off, is no member of the group, so no check can see it.
 *
 * <p>Such a change gives the group's assignor a new name. The brokers refuse a member whose assignor differs from that of
 * the others, so the two versions are never in the group together, whatever their releases. The change takes two steps:
 *
 * <ol>
 *   <li>The start notes the name as <b>pending</b>. The manifest goes on describing the earlier version, which can still
 *       run.
 *   <li>Once it is a member, and before any task runs, the {@link Admission} makes the checks again. Only then does the
 *       manifest get the name, and describe the new version.
 * </ol>
 *
 * <p>Later rolling deployments keep the name.
 *
 * <p>As text, a pending name is followed by a space and the number of offsets that had no lineage.
 */
final class DeploymentFence {
    private final GroupDescription group;
    private final String current;
    private final String next;
    private final String[] pending;
    private boolean required;

    DeploymentFence(ClusterSnapshot snapshot, Collection<TopicSpec> topics) {
        group = snapshot.group;
        current = assignorOf(snapshot.note(Note.ASSIGNOR));
        pending = snapshot.note(Note.PENDING).split(" ", -1);
        // Instances of one version that start together must come to the same name.
        String change = topics.stream()
                .map(topic -> topic.name() + " " + topic.contents().text())
                .collect(Collectors.joining("\n", current + "\n", ""));
        next = GroupAssignor.NAME + "-" + UUID.nameUUIDFromBytes(change.getBytes(StandardCharsets.UTF_8));
    }

    /** The name that the manifest's note stands for. */
    static String assignorOf(String note) {
        return note.isEmpty() ? GroupAssignor.NAME : note;
    }

    /** Notes that the change is safe only while no earlier version runs. */
    void require() {
        required = true;
    }

    /** Whether the group may have a member of an earlier version that the brokers would let this one join. */
    boolean earlierVersionRuns() {
        return group.isLive()
                && (group.assignor().isEmpty() ? !hasBegun() : !group.assignor().equals(next));
    }

    /** Whether this start changes the name. */
    boolean isRaised() {
        return required || hasBegun();
    }

    /** The name that the manifest has. */
    String current() {
        return current;
    }

    /** The name to join with. */
    String assignor() {
        return isRaised() ? next : current;
    }

    /** Whether the brokers would refuse this instance for its assignor. */
    boolean excludesThis() {
        return group.isLive()
                && !group.assignor().isEmpty()
                && !group.assignor().equals(assignor());
    }

    /** Whether offsets have lost their lineage since the name became pending, as they do when release 0.1.0 commits. */
    boolean lostLineage(Map<TopicPartition, CommittedOffset> offsets) {
        return hasBegun() && withoutLineage(offsets) > Long.parseLong(pending[1]);
    }

    /** The text of the pending note after this start. Another version gives up a change that was begun. */
    String pendingNote(Map<TopicPartition, CommittedOffset> offsets) {
        if (isRaised()) {
            return next + " " + withoutLineage(offsets);
        }
        return pending[0].equals(current) ? String.join(" ", pending) : "";
    }

    private boolean hasBegun() {
        return pending[0].equals(next);
    }

    private static long withoutLineage(Map<TopicPartition, CommittedOffset> offsets) {
        return offsets.values().stream()
                .filter(at -> at.offset() > 0 && at.lineage() == null)
                .count();
    }
}
