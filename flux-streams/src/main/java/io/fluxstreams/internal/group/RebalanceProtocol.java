package io.fluxstreams.internal.group;

import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.group.assignment.AssignmentInfo;
import io.fluxstreams.internal.group.assignment.Assignor;
import io.fluxstreams.internal.group.assignment.GroupLeader;
import io.fluxstreams.internal.group.assignment.StageLayout;
import io.fluxstreams.internal.group.assignment.StickyAssignor;
import io.fluxstreams.internal.group.assignment.SubscriptionInfo;
import io.fluxstreams.internal.kafka.GroupMember.MemberData;
import io.fluxstreams.internal.plan.Plan;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The content of a rebalance: this member's subscription, the leader's assignment, and fencing members that have left. */
final class RebalanceProtocol {
    private static final Logger LOG = LoggerFactory.getLogger(RebalanceProtocol.class);
    private static final Duration MAX_HEARTBEAT_TO_AWAIT = Duration.ofSeconds(1);
    private static final Duration REBALANCE_TIME = Duration.ofMillis(500);

    private final InstanceContext context;
    private final Assignor assignor;

    RebalanceProtocol(InstanceContext context) {
        this.context = context;
        EngineConfig config = context.config();
        assignor = new StickyAssignor(
                config.standbyReplicas(), config.maxWarmupReplicas(), config.acceptableRecoveryLag());
    }

    SubscriptionInfo subscription(Plan plan, boolean leaving) {
        EngineConfig config = context.config();
        return new SubscriptionInfo(
                context.instanceId(),
                Objects.requireNonNullElse(context.address(), ""),
                StageLayout.of(plan),
                context.stores().storeOffsets(config.acceptableRecoveryLag()),
                leaving);
    }

    /**
     * How long a stopping instance waits for the others to join the rebalance that it asks for, which takes them one
     * heartbeat. Null if it should leave at once, or if it is a static member, whose tasks wait for its return.
     */
    @Nullable
    Duration leaveNoticeTimeout(@Nullable AssignmentInfo assignment) {
        Duration heartbeat = context.config().heartbeatInterval();
        boolean worthwhile = assignment != null
                && assignment.members().size() > 1
                && context.config().groupInstanceId() == null
                && context.liveness().isFresh()
                && heartbeat.compareTo(MAX_HEARTBEAT_TO_AWAIT) <= 0;
        return worthwhile ? heartbeat.plus(REBALANCE_TIME) : null;
    }

    Map<String, MemberData> assign(Map<String, MemberData> members) {
        List<String> ids = members.keySet().stream().sorted().toList();
        List<GroupLeader.Subscription> subscriptions = ids.stream()
                .map(id -> Objects.requireNonNull(members.get(id)))
                .map(member ->
                        new GroupLeader.Subscription(SubscriptionInfo.decode(member.data()), member.partitions()))
                .toList();
        if (subscriptions.stream()
                        .map(subscription -> subscription.info().instance())
                        .distinct()
                        .count()
                < subscriptions.size()) {
            LOG.warn("Two instances have the same id, and will keep fencing each other's producers. Was a state"
                    + " directory copied? Delete the file named instance in the copy.");
        }
        List<GroupLeader.Assignment> assignments = GroupLeader.assign(subscriptions, assignor);
        Map<String, MemberData> result = new HashMap<>();
        for (int i = 0; i < ids.size(); i++) {
            result.put(
                    ids.get(i),
                    new MemberData(
                            assignments.get(i).partitions(),
                            assignments.get(i).info().encode()));
        }
        return result;
    }

    /**
     * A dead instance's open transaction would hold up its tasks' new owners until it timed out. Every survivor ends it,
     * since the new owners may be newcomers who never heard of that instance.
     */
    void fenceDeparted(Plan plan, @Nullable AssignmentInfo last, AssignmentInfo next) {
        if (last != null && context.config().exactlyOnce()) {
            Set<String> departed = last.members().stream()
                    .map(AssignmentInfo.MemberStores::instance)
                    .collect(Collectors.toCollection(HashSet::new));
            next.members().forEach(member -> departed.remove(member.instance()));
            if (!departed.isEmpty()) {
                context.admin()
                        .fence(departed.stream()
                                .flatMap(instance -> Lanes.transactionalIds(context.config(), plan, instance).stream())
                                .toList());
            }
        }
    }
}
