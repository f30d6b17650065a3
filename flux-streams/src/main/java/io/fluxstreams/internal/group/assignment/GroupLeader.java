package io.fluxstreams.internal.group.assignment;

import io.fluxstreams.internal.plan.TaskId;
import io.fluxstreams.internal.store.StorePartition;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;

/**
 * The leader's part in a rebalance: from what members offer and own to what each gets. Two rules make it safe whatever
 * the {@link Assignor} wants.
 *
 * <ul>
 *   <li>Members may hold different plans. Stages that share a topic or a store in anybody's plan count as one, so no two
 *       members ever write one changelog partition.
 *   <li>A task that a member still owns goes to no other. It is withheld for one rebalance, in which its owner commits
 *       and lets go. A member that is leaving keeps its tasks until it has left, and gets no others.
 * </ul>
 */
public final class GroupLeader {
    /** A member as it joins. */
    public record Claim(SubscriptionInfo offer, Set<TopicPartition> owned) {}

    /** What a member gets. */
    public record Grant(Set<TopicPartition> partitions, AssignmentInfo roster) {}

    /** A task as one member's plan has it. */
    private record Work(Set<TopicPartition> partitions, Set<StorePartition> shards) {}

    private final List<Claim> claims;
    private final Map<String, Integer> stageOfTopic = new HashMap<>();
    private final Map<StorePartition, Long> bestOffsets = new HashMap<>();
    private final Map<TaskId, Set<Integer>> claimants = new HashMap<>();
    private final List<Map<TaskId, Work>> work = new ArrayList<>();

    private GroupLeader(List<Claim> claims) {
        this.claims = claims;
        numberStages();
        for (int member = 0; member < claims.size(); member++) {
            Claim claim = claims.get(member);
            work.add(workOf(claim.offer()));
            claim.offer().copies().forEach(copy -> bestOffsets.merge(copy.shard(), copy.offset(), Math::max));
            for (TopicPartition partition : claim.owned()) {
                Integer stage = stageOfTopic.get(partition.topic());
                if (stage != null) {
                    claimants
                            .computeIfAbsent(new TaskId(stage, partition.partition()), task -> new HashSet<>())
                            .add(member);
                }
            }
        }
    }

    /** Returns a grant for each claim, in order. */
    public static List<Grant> assign(List<Claim> claims, Assignor assignor) {
        return new GroupLeader(claims).assign(assignor);
    }

    private List<Grant> assign(Assignor assignor) {
        List<Assignor.Candidate> candidates = new ArrayList<>();
        Set<TaskId> stateful = new HashSet<>();
        for (int member = 0; member < claims.size(); member++) {
            candidates.add(candidate(member));
            work.get(member).forEach((task, its) -> {
                if (!its.shards().isEmpty()) {
                    stateful.add(task);
                }
            });
        }
        List<Assignor.Placement> placements = assignor.assign(candidates, stateful);

        boolean settled = true;
        List<Set<TopicPartition>> partitions = new ArrayList<>();
        List<AssignmentInfo.Seat> seats = new ArrayList<>();
        for (int member = 0; member < claims.size(); member++) {
            Assignor.Placement placement = placements.get(member);
            Set<TaskId> active = new HashSet<>();
            Set<TaskId> standby = new HashSet<>(placement.standby());
            for (TaskId task : placement.active()) {
                boolean free = Set.of(member).containsAll(claimants.getOrDefault(task, Set.of()));
                (free ? active : standby).add(task);
                settled &= free;
            }
            SubscriptionInfo offer = claims.get(member).offer();
            if (offer.leaving()) {
                active.addAll(ownedBy(member));
            }
            partitions.add(collect(member, active, Work::partitions));
            seats.add(new AssignmentInfo.Seat(
                    offer.instance(),
                    offer.address(),
                    offer.fingerprint(),
                    collect(member, active, Work::shards),
                    collect(member, standby, Work::shards),
                    collect(member, placement.warming(), Work::shards)));
        }
        List<Grant> grants = new ArrayList<>();
        for (int member = 0; member < claims.size(); member++) {
            grants.add(new Grant(partitions.get(member), new AssignmentInfo(settled, member, seats)));
        }
        return grants;
    }

    private Assignor.Candidate candidate(int member) {
        if (claims.get(member).offer().leaving()) {
            return new Assignor.Candidate(Map.of(), Set.of());
        }
        Map<StorePartition, SubscriptionInfo.Copy> copies = new HashMap<>();
        claims.get(member).offer().copies().forEach(copy -> copies.put(copy.shard(), copy));
        Map<TaskId, Long> lags = new HashMap<>();
        work.get(member).forEach((task, its) -> {
            long lag = 0;
            for (StorePartition shard : its.shards()) {
                SubscriptionInfo.Copy copy = copies.getOrDefault(shard, new SubscriptionInfo.Copy(shard, 0, false));
                lag += copy.keepsUp() ? 0 : bestOffsets.getOrDefault(shard, 0L) - copy.offset();
            }
            lags.put(task, lag);
        });
        return new Assignor.Candidate(lags, ownedBy(member));
    }

    private Set<TaskId> ownedBy(int member) {
        return work.get(member).keySet().stream()
                .filter(task -> Set.of(member).equals(claimants.get(task)))
                .collect(Collectors.toSet());
    }

    /** Gives each topic the number of its stage, merging stages that share a name. */
    private void numberStages() {
        List<Set<String>> merged = new ArrayList<>();
        claims.stream()
                .flatMap(claim -> claim.offer().stages().stream())
                .distinct()
                .forEach(stage -> {
                    // No topic has a space in its name.
                    Set<String> names = Stream.concat(
                                    stage.inputs().keySet().stream(),
                                    stage.stores().stream().map(store -> "store " + store))
                            .collect(Collectors.toCollection(HashSet::new));
                    List<Set<String>> linked = merged.stream()
                            .filter(other -> other.stream().anyMatch(names::contains))
                            .toList();
                    merged.removeAll(linked);
                    linked.forEach(names::addAll);
                    merged.add(names);
                });
        for (int stage = 0; stage < merged.size(); stage++) {
            for (String name : merged.get(stage)) {
                stageOfTopic.put(name, stage);
            }
        }
    }

    private Map<TaskId, Work> workOf(SubscriptionInfo offer) {
        Map<TaskId, Work> tasks = new TreeMap<>();
        for (StageLayout stage : offer.stages()) {
            stage.inputs().forEach((topic, count) -> {
                for (int partition = 0; partition < count; partition++) {
                    Work its = tasks.computeIfAbsent(
                            new TaskId(stageOfTopic.getOrDefault(topic, -1), partition),
                            task -> new Work(new HashSet<>(), new HashSet<>()));
                    its.partitions().add(new TopicPartition(topic, partition));
                    for (String store : stage.stores()) {
                        its.shards().add(new StorePartition(store, partition));
                    }
                }
            });
        }
        return tasks;
    }

    private <T> Set<T> collect(int member, Collection<TaskId> tasks, Function<Work, Set<T>> part) {
        return work.get(member).entrySet().stream()
                .filter(task -> tasks.contains(task.getKey()))
                .flatMap(task -> part.apply(task.getValue()).stream())
                .collect(Collectors.toUnmodifiableSet());
    }
}
