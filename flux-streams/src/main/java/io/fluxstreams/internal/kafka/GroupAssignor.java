package io.fluxstreams.internal.kafka;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.Configurable;
import org.jspecify.annotations.Nullable;

/** Connects the classic group protocol to a {@link GroupMember}. The client creates it by reflection. */
public final class GroupAssignor implements ConsumerPartitionAssignor, Configurable {
    /** Members with no assignor name in common cannot share a group. A deployment that must prevent that adds to this. */
    public static final String NAME = "flux-streams";

    static final String MEMBER_CONFIG = "flux.streams.group.member";

    private @Nullable GroupMember member;

    @Override
    public void configure(Map<String, ?> properties) {
        member = (GroupMember) properties.get(MEMBER_CONFIG);
    }

    @Override
    public String name() {
        return member().listener().assignorName();
    }

    @Override
    public List<RebalanceProtocol> supportedProtocols() {
        return List.of(RebalanceProtocol.COOPERATIVE);
    }

    @Override
    public ByteBuffer subscriptionUserData(Set<String> topics) {
        return ByteBuffer.wrap(member().subscriptionUserData());
    }

    @Override
    public GroupAssignment assign(Cluster cluster, GroupSubscription group) {
        Map<String, GroupMember.MemberData> subscriptions = new HashMap<>();
        group.groupSubscription()
                .forEach((id, subscription) -> subscriptions.put(
                        id,
                        new GroupMember.MemberData(
                                Set.copyOf(subscription.ownedPartitions()), bytes(subscription.userData()))));
        Map<String, Assignment> assignments = new HashMap<>();
        member().listener()
                .assign(subscriptions)
                .forEach((id, data) -> assignments.put(
                        id, new Assignment(List.copyOf(data.partitions()), ByteBuffer.wrap(data.data()))));
        return new GroupAssignment(assignments);
    }

    @Override
    public void onAssignment(Assignment assignment, ConsumerGroupMetadata metadata) {
        member().onAssignment(bytes(assignment.userData()));
    }

    private GroupMember member() {
        return Objects.requireNonNull(member);
    }

    private static byte[] bytes(@Nullable ByteBuffer buffer) {
        if (buffer == null) {
            return new byte[0];
        }
        byte[] bytes = new byte[buffer.remaining()];
        buffer.duplicate().get(bytes);
        return bytes;
    }
}
