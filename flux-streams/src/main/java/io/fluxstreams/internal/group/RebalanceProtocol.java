package io.fluxstreams.internal.group;

import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.group.assignment.AssignmentInfo;
import io.fluxstreams.internal.group.assignment.Assignor;
import io.fluxstreams.internal.group.assignment.GroupLeader;
import io.fluxstreams.internal.group.assignment.StageLayout;
import io.fluxstreams.internal.group.assignment.StickyAssignor;
import io.fluxstreams.internal.group.assignment.SubscriptionInfo;
import io.fluxstreams.internal.kafka.GroupMember.Share;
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

/** This instance's dealings with the others: what it offers them, how it leads them, and what it does when one is gone. */
final class RebalanceProtocol {
    private static final Logger LOG = LoggerFactory.getLogger(RebalanceProtocol.class);
    private static final Duration MAX_HEARTBEAT_TO_AWAIT = Duration.ofSeconds(1);
    private static final Duration REBALANCE_TIME = Duration.ofMillis(500);

    private final InstanceContext services;
    private final Assignor assignor;

    RebalanceProtocol(InstanceContext services) {
        this.services = services;
        EngineConfig config = services.config();
        assignor = new StickyAssignor(
                config.standbyReplicas(), config.maxWarmupReplicas(), config.acceptableRecoveryLag());
    }

    SubscriptionInfo offer(Plan plan, boolean leaving) {
        EngineConfig config = services.config();
        return new SubscriptionInfo(
                services.instanceId(),
                Objects.requireNonNullElse(services.address(), ""),
                StageLayout.of(plan),
                services.stores().copies(config.acceptableRecoveryLag()),
                leaving);
    }

    /**
     * How long a stopping instance may wait for the others to hear of it, which they do by their next heartbeat. Null if
     * it is better to leave at once, or if its tasks are to wait for it.
     */
    @Nullable
    Duration noticePeriod(@Nullable AssignmentInfo roster) {
        Duration heartbeat = services.config().heartbeatInterval();
        boolean worthwhile = roster != null
                && roster.members().size() > 1
                && services.config().groupInstanceId() == null
                && services.liveness().isFresh()
                && heartbeat.compareTo(MAX_HEARTBEAT_TO_AWAIT) <= 0;
        return worthwhile ? heartbeat.plus(REBALANCE_TIME) : null;
    }

    Map<String, Share> lead(Map<String, Share> members) {
        List<String> ids = members.keySet().stream().sorted().toList();
        List<GroupLeader.Subscription> claims = ids.stream()
                .map(id -> Objects.requireNonNull(members.get(id)))
                .map(share -> new GroupLeader.Subscription(SubscriptionInfo.decode(share.data()), share.partitions()))
                .toList();
        if (claims.stream().map(claim -> claim.info().instance()).distinct().count() < claims.size()) {
            LOG.warn("Two instances have the same id, and will keep fencing each other's producers. Was a state"
                    + " directory copied? Delete the file named instance in the copy.");
        }
        List<GroupLeader.Assignment> grants = GroupLeader.assign(claims, assignor);
        Map<String, Share> shares = new HashMap<>();
        for (int i = 0; i < ids.size(); i++) {
            shares.put(
                    ids.get(i),
                    new Share(grants.get(i).partitions(), grants.get(i).info().encode()));
        }
        return shares;
    }

    /**
     * A dead instance's open transaction would hold up its tasks' new owners until it timed out. Every survivor ends it,
     * since the new owners may be newcomers who never heard of that instance.
     */
    void fenceDeparted(@Nullable AssignmentInfo last, AssignmentInfo next) {
        if (last != null && services.config().exactlyOnce()) {
            Set<String> departed = last.members().stream()
                    .map(AssignmentInfo.MemberStores::instance)
                    .collect(Collectors.toCollection(HashSet::new));
            next.members().forEach(seat -> departed.remove(seat.instance()));
            if (!departed.isEmpty()) {
                services.admin()
                        .fence(departed.stream().map(services::transactionalId).toList());
            }
        }
    }
}
