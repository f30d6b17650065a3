package io.fluxstreams.internal.topics;

import io.fluxstreams.internal.kafka.GroupAssignor;
import java.util.List;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.common.GroupType;
import org.apache.kafka.common.errors.GroupIdNotFoundException;

/**
 * The current members of the application's group.
 *
 * @param members the client id and host of each
 * @param assignor a classic group's assignor, which is empty during a rebalance; for any other group, its type
 */
record GroupDescription(List<String> members, String assignor) {
    /** Explains why the group can have members after every instance has been stopped. */
    static final String SESSION_TIMEOUT_HINT =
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
        Admin admin = cluster.admin();
        boolean streams = cluster.groups().stream()
                .anyMatch(listing -> listing.groupId().equals(id)
                        && listing.type().filter(GroupType.STREAMS::equals).isPresent());
        if (!streams) {
            return new GroupDescription(List.of(), "");
        }
        var groups =
                cluster.await(what, admin.describeStreamsGroups(List.of(id)).all());
        List<String> members = groups.values().stream()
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
        return isLive() && !assignor.isEmpty() && !assignor.startsWith(GroupAssignor.NAME);
    }

    String describeMembers() {
        String shown = String.join(", ", members.subList(0, Math.min(MEMBERS_SHOWN, members.size())));
        return members.size() > MEMBERS_SHOWN ? shown + " and " + (members.size() - MEMBERS_SHOWN) + " more" : shown;
    }
}
