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
import org.apache.kafka.common.TopicPartition;

/**
 * The leader's side of a rebalance: turns the members' subscriptions into assignments. Two rules keep that safe,
 * whatever the {@link Assignor} chooses.
 *
 * <ul>
 *   <li>Members may run different plans. Stages that share a topic or a store in any member's plan are treated as one,
 *       so two members never write the same changelog partition.
 *   <li>A task is not assigned to a member while another still owns it. It is withheld for one rebalance, in which its
 *       owner commits and releases it. A leaving member keeps its tasks until it has left, and gets no new ones.
 * </ul>
 */
public final class GroupLeader {
    /** What a member sends when it joins. */
    public record Subscription(SubscriptionInfo info, Set<TopicPartition> owned) {}

    /** What a member gets. */
    public record Assignment(Set<TopicPartition> partitions, AssignmentInfo info) {}

    /** A task's input partitions and stores, according to one member's plan. */
    private record TaskLayout(Set<TopicPartition> partitions, Set<StorePartition> stores) {}

    private final List<Subscription> subscriptions;
    private final Map<String, Integer> stageOfTopic = new HashMap<>();
    private final Map<StorePartition, Long> highestOffsets = new HashMap<>();
    private final Map<TaskId, Set<Integer>> owners = new HashMap<>();
    private final List<Map<TaskId, TaskLayout>> tasksByMember = new ArrayList<>();

    private GroupLeader(List<Subscription> subscriptions) {
        this.subscriptions = subscriptions;
        numberStages();
        for (int member = 0; member < subscriptions.size(); member++) {
            SubscriptionInfo info = subscriptions.get(member).info();
            tasksByMember.add(tasksOf(info));
            info.storeOffsets().forEach(local -> highestOffsets.merge(local.store(), local.offset(), Math::max));
            for (TopicPartition partition : subscriptions.get(member).owned()) {
                Integer stage = stageOfTopic.get(partition.topic());
                if (stage != null) {
                    owners.computeIfAbsent(new TaskId(stage, partition.partition()), task -> new HashSet<>())
                            .add(member);
                }
            }
        }
    }

    /** Returns an assignment for each subscription, in order. */
    public static List<Assignment> assign(List<Subscription> subscriptions, Assignor assignor) {
        return new GroupLeader(subscriptions).assign(assignor);
    }

    private List<Assignment> assign(Assignor assignor) {
        List<Assignor.Candidate> candidates = new ArrayList<>();
        Set<TaskId> stateful = new HashSet<>();
        for (int member = 0; member < subscriptions.size(); member++) {
            candidates.add(candidate(member));
            tasksByMember.get(member).forEach((task, layout) -> {
                if (!layout.stores().isEmpty()) {
                    stateful.add(task);
                }
            });
        }
        List<Assignor.Placement> placements = assignor.assign(candidates, stateful);

        boolean settled = true;
        List<Set<TopicPartition>> partitions = new ArrayList<>();
        List<AssignmentInfo.MemberStores> members = new ArrayList<>();
        for (int member = 0; member < subscriptions.size(); member++) {
            Assignor.Placement placement = placements.get(member);
            Set<TaskId> active = new HashSet<>();
            Set<TaskId> standby = new HashSet<>(placement.standby());
            for (TaskId task : placement.active()) {
                boolean free = Set.of(member).containsAll(owners.getOrDefault(task, Set.of()));
                (free ? active : standby).add(task);
                settled &= free;
            }
            SubscriptionInfo info = subscriptions.get(member).info();
            if (info.leaving()) {
                active.addAll(ownedBy(member));
            }
            partitions.add(collect(member, active, TaskLayout::partitions));
            members.add(new AssignmentInfo.MemberStores(
                    info.instance(),
                    info.address(),
                    info.fingerprint(),
                    collect(member, active, TaskLayout::stores),
                    collect(member, standby, TaskLayout::stores),
                    collect(member, placement.warming(), TaskLayout::stores)));
        }
        List<Assignment> assignments = new ArrayList<>();
        for (int member = 0; member < subscriptions.size(); member++) {
            assignments.add(new Assignment(partitions.get(member), new AssignmentInfo(settled, member, members)));
        }
        return assignments;
    }

    private Assignor.Candidate candidate(int member) {
        SubscriptionInfo info = subscriptions.get(member).info();
        if (info.leaving()) {
            return new Assignor.Candidate(Map.of(), Set.of());
        }
        Map<StorePartition, SubscriptionInfo.StoreOffset> storeOffsets = new HashMap<>();
        info.storeOffsets().forEach(local -> storeOffsets.put(local.store(), local));
        Map<TaskId, Long> lags = new HashMap<>();
        tasksByMember.get(member).forEach((task, layout) -> {
            long lag = 0;
            for (StorePartition store : layout.stores()) {
                SubscriptionInfo.StoreOffset local =
                        storeOffsets.getOrDefault(store, new SubscriptionInfo.StoreOffset(store, 0, false));
                lag += local.caughtUp() ? 0 : highestOffsets.getOrDefault(store, 0L) - local.offset();
            }
            lags.put(task, lag);
        });
        return new Assignor.Candidate(lags, ownedBy(member));
    }

    private Set<TaskId> ownedBy(int member) {
        return tasksByMember.get(member).keySet().stream()
                .filter(task -> Set.of(member).equals(owners.get(task)))
                .collect(Collectors.toSet());
    }

    /** Gives each topic the number of its stage. Stages that share a topic or a store get the same number. */
    private void numberStages() {
        List<Set<String>> merged = new ArrayList<>();
        subscriptions.stream()
                .flatMap(subscription -> subscription.info().stages().stream())
                .distinct()
                .forEach(stage -> {
                    // Topic names have no spaces, so a store's entry cannot collide with one.
                    Set<String> names = new HashSet<>(stage.inputs().keySet());
                    stage.stores().forEach(store -> names.add("store " + store));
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

    private Map<TaskId, TaskLayout> tasksOf(SubscriptionInfo info) {
        Map<TaskId, TaskLayout> tasks = new TreeMap<>();
        for (StageLayout stage : info.stages()) {
            stage.inputs().forEach((topic, count) -> {
                for (int partition = 0; partition < count; partition++) {
                    TaskLayout layout = tasks.computeIfAbsent(
                            new TaskId(stageOfTopic.getOrDefault(topic, -1), partition),
                            task -> new TaskLayout(new HashSet<>(), new HashSet<>()));
                    layout.partitions().add(new TopicPartition(topic, partition));
                    for (String store : stage.stores()) {
                        layout.stores().add(new StorePartition(store, partition));
                    }
                }
            });
        }
        return tasks;
    }

    private <T> Set<T> collect(int member, Collection<TaskId> tasks, Function<TaskLayout, Set<T>> part) {
        return tasksByMember.get(member).entrySet().stream()
                .filter(task -> tasks.contains(task.getKey()))
                .flatMap(task -> part.apply(task.getValue()).stream())
                .collect(Collectors.toUnmodifiableSet());
    }
}
