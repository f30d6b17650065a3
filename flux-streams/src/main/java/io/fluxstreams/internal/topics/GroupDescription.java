package io.fluxstreams.internal.topics;

import io.fluxstreams.internal.kafka.GroupAssignor;
import java.util.List;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.errors.GroupIdNotFoundException;

/**
 * Who is in the application's group now.
 *
 * @param members each as its client id and host
 * @param assignor the name of the classic group's assignor, which is empty while the group rebalances; for any other
 *     type of group, the type
 */
record GroupDescription(List<String> members, String assignor) {
    /** For a user who has stopped every instance, and is told that some still run. */
    static final String LINGERING =
            "An instance that was killed, or has a group.instance.id, stays a member for its session.timeout.ms.";

    private static final int MEMBERS_SHOWN = 5;

    static GroupDescription of(AdminCalls cluster) {
        String id = cluster.config().applicationId();
        String what = "describe group " + id;
        ConsumerGroupDescription group = cluster.awaitUnless(
                        GroupIdNotFoundException.class,
                        what,
                        cluster.admin().describeConsumerGroups(List.of(id)).all())
                .map(all -> all.get(id))
                .orElse(null);
        if (group != null) {
            return new GroupDescription(
                    group.members().stream()
                            .map(member -> member.clientId() + " at " + member.host())
                            .sorted()
                            .toList(),
                    group.type() == GroupType.CONSUMER ? "consumer" : group.partitionAssignor());
        }
        boolean streams = cluster
                .await("list the groups", cluster.admin().listGroups().valid())
                .stream()
                .anyMatch(listing -> listing.groupId().equals(id)
                        && listing.type().filter(GroupType.STREAMS::equals).isPresent());
        if (!streams) {
            return new GroupDescription(List.of(), "");
        }
        List<String> members =
                cluster
                        .await(
                                what,
                                cluster.admin()
                                        .describeStreamsGroups(List.of(id))
                                        .all())
                        .values()
                        .stream()
                        .flatMap(description -> description.members().stream())
                        .map(member -> member.clientId() + " at " + member.clientHost())
                        .sorted()
                        .toList();
        return new GroupDescription(members, "streams");
    }

    boolean isLive() {
        return !members.isEmpty();
    }

    /** Whether its members are known to be something other than Flux Streams. */
    boolean isForeign() {
        return isLive() && !assignor.isEmpty() && !assignor.equals(GroupAssignor.NAME);
    }

    String describeMembers() {
        String shown = String.join(", ", members.subList(0, Math.min(MEMBERS_SHOWN, members.size())));
        return members.size() > MEMBERS_SHOWN ? shown + " and " + (members.size() - MEMBERS_SHOWN) + " more" : shown;
    }
}
