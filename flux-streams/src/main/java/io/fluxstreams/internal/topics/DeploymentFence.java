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
 * <p>Nothing fences the second step's write, which comes late if its instance stalls and loses its membership. So another
 * version marks the name as <b>given up</b> once it is a member, before it runs. A manifest that then gets that name all
 * the same is <b>contested</b>: it may not describe the version that ran last, and no version starts on unread records.
 *
 * <p>As text, a pending name is followed by a space and the number of offsets that had no lineage, or {@value #GIVEN_UP}.
 */
final class DeploymentFence {
    private static final String GIVEN_UP = "given-up";

    private final GroupDescription group;
    private final boolean contested;
    private final String current;
    private final String next;
    private final String[] pending;
    private boolean required;

    DeploymentFence(ClusterSnapshot snapshot, Collection<TopicSpec> topics) {
        group = snapshot.group;
        current = assignorOf(snapshot.note(Note.ASSIGNOR));
        pending = snapshot.note(Note.PENDING).split(" ", -1);
        contested = isContested(snapshot);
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

    static boolean isContested(ClusterSnapshot snapshot) {
        return snapshot.note(Note.PENDING).equals(snapshot.note(Note.ASSIGNOR) + " " + GIVEN_UP);
    }

    /** The pending note as a version leaves it that runs under the manifest's name. */
    static String givingUp(String pending, String current) {
        String name = pending.split(" ", -1)[0];
        return name.isEmpty() || name.equals(current) ? pending : name + " " + GIVEN_UP;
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

    /** The text of the pending note after this start. Only a member gives a change up, since a start may never get in. */
    String pendingNote(Map<TopicPartition, CommittedOffset> offsets) {
        if (isRaised()) {
            return next + " " + withoutLineage(offsets);
        }
        // A start on a contested manifest that raises no fence has accepted the loss.
        return contested ? "" : String.join(" ", pending);
    }

    private boolean hasBegun() {
        return pending[0].equals(next) && !pending[1].equals(GIVEN_UP);
    }

    private static long withoutLineage(Map<TopicPartition, CommittedOffset> offsets) {
        return offsets.values().stream()
                .filter(at -> at.offset() > 0 && at.lineage() == null)
                .count();
    }
}
