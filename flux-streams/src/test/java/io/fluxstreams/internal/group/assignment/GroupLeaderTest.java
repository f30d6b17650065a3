package io.fluxstreams.internal.group.assignment;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.internal.store.StorePartition;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Simulates whole rebalances, encoding and decoding every message. */
@Tag("slow")
class GroupLeaderTest {
    private static final long ACCEPTABLE_LAG = 100;

    private static final class Member {
        final String id;
        final Map<StorePartition, Long> offsets = new HashMap<>();
        List<StageLayout> stages;
        Set<TopicPartition> owned = Set.of();
        AssignmentInfo assignment;
        boolean leaving;

        Member(String id, List<StageLayout> stages) {
            this.id = id;
            this.stages = stages;
        }

        SubscriptionInfo subscription() {
            List<SubscriptionInfo.StoreOffset> copies = offsets.entrySet().stream()
                    .map(copy -> new SubscriptionInfo.StoreOffset(copy.getKey(), copy.getValue(), false))
                    .toList();
            return new SubscriptionInfo(id, id + ":80", stages, copies, leaving);
        }

        int tasksOf(StageLayout stage) {
            return (int) owned.stream()
                    .filter(partition -> stage.inputs().containsKey(partition.topic()))
                    .map(TopicPartition::partition)
                    .distinct()
                    .count();
        }
    }

    private static final class Group {
        final List<Member> members = new ArrayList<>();
        final List<StageLayout> stages;
        final Assignor assignor;
        final long growth;
        long end;
        int joined;
        int revocations;

        Group(List<StageLayout> stages, int standbys, long growth) {
            this.stages = stages;
            this.assignor = new StickyAssignor(standbys, 2, ACCEPTABLE_LAG);
            this.growth = growth;
        }

        Member join() {
            Member member = new Member("m" + joined++, stages);
            members.add(member);
            return member;
        }

        /** One generation. Returns whether somebody would ask for another. */
        boolean rebalance() {
            List<GroupLeader.Assignment> results = GroupLeader.assign(
                    members.stream()
                            .map(member -> new GroupLeader.Subscription(
                                    SubscriptionInfo.decode(
                                            member.subscription().encode()),
                                    member.owned))
                            .toList(),
                    assignor);
            Set<StorePartition> written = new HashSet<>();
            Set<TopicPartition> read = new HashSet<>();
            for (int i = 0; i < members.size(); i++) {
                for (TopicPartition partition : results.get(i).partitions()) {
                    assertThat(read.add(partition)).as("one owner").isTrue();
                    for (int other = 0; other < members.size(); other++) {
                        assertThat(other == i || !members.get(other).owned.contains(partition))
                                .as("let go before it is given")
                                .isTrue();
                    }
                }
                for (StorePartition storePartition : results.get(i).info().own().active()) {
                    assertThat(written.add(storePartition)).as("one writer").isTrue();
                }
            }
            boolean again = false;
            for (int i = 0; i < members.size(); i++) {
                Member member = members.get(i);
                Set<TopicPartition> next = results.get(i).partitions();
                revocations += (int)
                        member.owned.stream().filter(p -> !next.contains(p)).count();
                member.owned = next;
                member.assignment = AssignmentInfo.decode(results.get(i).info().encode());
                again |= !member.assignment.settled()
                        || !member.assignment.own().warming().isEmpty();
            }
            return again;
        }

        /** Time passes: changelogs grow, and whoever follows one catches up. */
        void advance() {
            end += growth;
            for (Member member : members) {
                member.assignment.own().active().forEach(storePartition -> member.offsets.put(storePartition, end));
                member.assignment.own().standby().forEach(storePartition -> member.offsets.put(storePartition, end));
            }
        }

        void settle() {
            for (int round = 0; rebalance(); round++) {
                assertThat(round).as("rebalances").isLessThan(100);
                if (members.get(0).assignment.settled()) {
                    advance();
                }
            }
            advance();
        }

        int spread(ToIntFunction<Member> load) {
            IntSummaryStatistics loads = members.stream().mapToInt(load).summaryStatistics();
            return loads.getMax() - loads.getMin();
        }
    }

    @Test
    void anyHistoryOfJoinsAndLeavesSettlesCompleteBalancedAndStill() {
        for (int seed = 0; seed < 150; seed++) {
            Random random = new Random(seed);
            List<StageLayout> stages = new ArrayList<>();
            for (int stage = random.nextInt(4); stage >= 0; stage--) {
                int partitions = 1 + random.nextInt(9);
                stages.add(new StageLayout(
                        Map.of("a" + stage, partitions, "b" + stage, 1 + random.nextInt(partitions)),
                        random.nextBoolean() ? List.of("s" + stage, "t" + stage) : List.of()));
            }
            int standbys = random.nextInt(3);
            Group group = new Group(stages, standbys, random.nextBoolean() ? 1 : 10_000);
            for (int step = 0; step < 8; step++) {
                if (group.members.size() > 1 && random.nextInt(3) == 0) {
                    group.members.remove(random.nextInt(group.members.size()));
                } else {
                    group.join();
                }
                group.settle();
                assertSettled(group, standbys, "seed " + seed + " step " + step);
            }
        }
    }

    private static void assertSettled(Group group, int standbys, String when) {
        for (StageLayout stage : group.stages) {
            assertThat(group.spread(member -> member.tasksOf(stage))).as(when).isLessThanOrEqualTo(1);
            int tasks = stage.inputs().values().stream().max(Integer::compare).orElseThrow();
            assertThat(group.members.stream()
                            .mapToInt(member -> member.tasksOf(stage))
                            .sum())
                    .as("co-partitioned inputs are together, " + when)
                    .isEqualTo(tasks);
            for (String store : stage.stores()) {
                StorePartition storePartition = new StorePartition(store, tasks - 1);
                assertThat(group.members)
                        .as(when)
                        .filteredOn(member -> member.assignment.own().standby().contains(storePartition))
                        .noneMatch(member -> member.assignment.own().active().contains(storePartition))
                        .hasSize(Math.min(standbys, group.members.size() - 1));
            }
        }
        assertThat(group.members.stream()
                        .mapToInt(member -> member.owned.size())
                        .sum())
                .as(when)
                .isEqualTo(group.stages.stream()
                        .flatMap(stage -> stage.inputs().values().stream())
                        .mapToInt(Integer::intValue)
                        .sum());
        assertThat(group.spread(member ->
                        group.stages.stream().mapToInt(member::tasksOf).sum()))
                .as(when)
                .isLessThanOrEqualTo(1);
        int revocations = group.revocations;
        assertThat(group.rebalance()).as(when).isFalse();
        assertThat(group.revocations).as("nothing moves, " + when).isEqualTo(revocations);
    }

    @Test
    void aJoinMovesOnlyTheNewMembersShareAndALeaveOnlyTheLeaversTasks() {
        Group group = new Group(List.of(new StageLayout(Map.of("in", 12), List.of("s"))), 0, 1);
        group.join();
        group.join();
        group.join();
        group.settle();

        group.join();
        group.settle();
        assertThat(group.revocations).isEqualTo(3);

        group.members.remove(0);
        group.settle();
        assertThat(group.revocations).isEqualTo(3);
    }

    @Test
    void aTaskWithLargeStateMovesOnlyAfterItsNewOwnerHasWarmedUp() {
        Group group = new Group(List.of(new StageLayout(Map.of("in", 8), List.of("s"))), 0, 10_000);
        Member old = group.join();
        group.settle();
        Member fresh = group.join();

        group.rebalance();
        group.rebalance();
        Set<StorePartition> warming = fresh.assignment.own().warming();
        assertThat(old.owned).hasSize(8);
        assertThat(warming).hasSize(2);

        group.advance();
        group.rebalance();
        group.rebalance();
        assertThat(fresh.assignment.own().active()).isEqualTo(warming);
    }

    @Test
    void aLeavingMemberKeepsItsTasksWhileTheirNextOwnersFollowThem() {
        Group group = new Group(List.of(new StageLayout(Map.of("in", 6), List.of("s"))), 0, 10_000);
        Member going = group.join();
        Member first = group.join();
        Member second = group.join();
        group.settle();
        Set<StorePartition> moving = going.assignment.own().active();

        going.leaving = true;
        group.rebalance();
        assertThat(group.revocations).isZero();
        assertThat(first.assignment.settled()).isFalse();
        Set<StorePartition> followed = first.assignment.own().standby();
        assertThat(followed).hasSize(1).isSubsetOf(moving);
        assertThat(second.assignment.own().standby())
                .hasSize(1)
                .isSubsetOf(moving)
                .isNotEqualTo(followed);

        group.advance();
        group.members.remove(going);
        group.rebalance();
        assertThat(first.assignment.settled()).isTrue();
        assertThat(first.assignment.own().active()).hasSize(3).containsAll(followed);

        first.leaving = true;
        second.leaving = true;
        group.rebalance();
        assertThat(group.revocations).isZero();
    }

    @Test
    void aLostTaskGoesToItsStandby() {
        Group group = new Group(List.of(new StageLayout(Map.of("in", 6), List.of("s"))), 1, 10_000);
        for (int i = 0; i < 3; i++) {
            group.join();
        }
        group.settle();
        group.members.remove(0);
        Map<Member, Set<StorePartition>> held = group.members.stream()
                .collect(Collectors.toMap(member -> member, member -> {
                    Set<StorePartition> storePartitions =
                            new HashSet<>(member.assignment.own().active());
                    storePartitions.addAll(member.assignment.own().standby());
                    return storePartitions;
                }));

        group.rebalance();

        held.forEach((member, storePartitions) ->
                assertThat(storePartitions).containsAll(member.assignment.own().active()));
    }

    @Test
    void membersThatRestartGetBackTheTasksWhoseStateTheyHold() {
        Group group = new Group(List.of(new StageLayout(Map.of("in", 6), List.of("s"))), 0, 10_000);
        for (int i = 0; i < 3; i++) {
            group.join();
        }
        group.settle();
        Map<Member, Set<TopicPartition>> before =
                group.members.stream().collect(Collectors.toMap(member -> member, member -> member.owned));
        group.members.forEach(member -> member.owned = Set.of());
        group.members.add(group.members.remove(0));

        assertThat(group.rebalance()).isFalse();
        before.forEach((member, owned) -> assertThat(member.owned).isEqualTo(owned));
    }

    @Test
    void membersWithDifferentPlansNeverShareAStore() {
        Group group = new Group(List.of(new StageLayout(Map.of("monday", 2), List.of("s"))), 0, 1);
        Member old = group.join();
        group.settle();
        Member next = group.join();
        next.stages = List.of(
                new StageLayout(Map.of("other", 1), List.of()), new StageLayout(Map.of("tuesday", 2), List.of("s")));

        group.settle();

        assertThat(old.owned).extracting(TopicPartition::topic).containsExactly("monday");
        assertThat(next.owned).extracting(TopicPartition::topic).containsExactlyInAnyOrder("other", "tuesday");
    }

    @Test
    void everyMemberLearnsEveryAddress() {
        Group group = new Group(List.of(new StageLayout(Map.of("in", 1), List.of())), 0, 1);
        group.join();
        Member spare = group.join();
        group.settle();

        assertThat(spare.owned).isEmpty();
        assertThat(spare.assignment.members())
                .extracting(AssignmentInfo.MemberStores::address)
                .containsExactly("m0:80", "m1:80");
        assertThat(spare.assignment.own().fingerprint())
                .isEqualTo(spare.subscription().fingerprint());
    }

    @Test
    void aLargeGroupsMessagesFitTheOneRecordInWhichTheBrokersKeepThem() {
        List<String> stores = List.of("orders-by-customer", "orders-by-customer-time", "revenue", "revenue-expiry");
        Group group = new Group(List.of(new StageLayout(Map.of("orders", 256), stores)), 1, 1);
        for (int i = 0; i < 50; i++) {
            group.members.add(
                    new Member(new UUID(i * 0x9e3779b97f4a7c15L, i * 0xbf58476d1ce4e5b9L).toString(), group.stages));
        }
        group.settle();

        assertThat(group.members.stream()
                        .mapToInt(member -> member.subscription().encode().length + member.assignment.encode().length)
                        .sum())
                .isLessThan(700_000);
    }

    @Test
    void newerAndForeignMessagesAreRefusedByName() {
        byte[] subscription = new SubscriptionInfo("a", "", List.of(), List.of(), false).encode();
        byte[] assignment = new AssignmentInfo(true, 0, List.of()).encode();
        assertThatThrownBy(() -> AssignmentInfo.decode(subscription)).hasMessageContaining("did not write");
        assertThatThrownBy(() -> SubscriptionInfo.decode(new byte[0])).hasMessageContaining("did not write");

        subscription[4] = 2;
        assignment[4] = 2;
        assertThatThrownBy(() -> SubscriptionInfo.decode(subscription))
                .hasMessageContainingAll("subscription", "format 2", "Upgrade");
        assertThatThrownBy(() -> AssignmentInfo.decode(assignment))
                .hasMessageContainingAll("assignment", "format 2", "Upgrade");
    }
}
