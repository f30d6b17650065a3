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
import org.junit.jupiter.api.Test;

/** Plays whole rebalances between simulated members, through the wire formats. */
class AssignmentTest {
    private static final long ACCEPTABLE_LAG = 100;

    private static final class Member {
        final String id;
        final Map<StorePartition, Long> offsets = new HashMap<>();
        List<StageLayout> stages;
        Set<TopicPartition> owned = Set.of();
        AssignmentInfo roster;
        boolean leaving;

        Member(String id, List<StageLayout> stages) {
            this.id = id;
            this.stages = stages;
        }

        SubscriptionInfo offer() {
            List<SubscriptionInfo.Copy> copies = offsets.entrySet().stream()
                    .map(copy -> new SubscriptionInfo.Copy(copy.getKey(), copy.getValue(), false))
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
            List<GroupLeader.Grant> grants = GroupLeader.assign(
                    members.stream()
                            .map(member -> new GroupLeader.Claim(
                                    SubscriptionInfo.decode(member.offer().encode()), member.owned))
                            .toList(),
                    assignor);
            Set<StorePartition> written = new HashSet<>();
            Set<TopicPartition> read = new HashSet<>();
            for (int i = 0; i < members.size(); i++) {
                for (TopicPartition partition : grants.get(i).partitions()) {
                    assertThat(read.add(partition)).as("one owner").isTrue();
                    for (int other = 0; other < members.size(); other++) {
                        assertThat(other == i || !members.get(other).owned.contains(partition))
                                .as("let go before it is given")
                                .isTrue();
                    }
                }
                for (StorePartition shard : grants.get(i).roster().own().active()) {
                    assertThat(written.add(shard)).as("one writer").isTrue();
                }
            }
            boolean again = false;
            for (int i = 0; i < members.size(); i++) {
                Member member = members.get(i);
                Set<TopicPartition> next = grants.get(i).partitions();
                revocations += (int)
                        member.owned.stream().filter(p -> !next.contains(p)).count();
                member.owned = next;
                member.roster = AssignmentInfo.decode(grants.get(i).roster().encode());
                again |= !member.roster.settled()
                        || !member.roster.own().warming().isEmpty();
            }
            return again;
        }

        /** Time passes: changelogs grow, and whoever follows one catches up. */
        void work() {
            end += growth;
            for (Member member : members) {
                member.roster.own().active().forEach(shard -> member.offsets.put(shard, end));
                member.roster.own().standby().forEach(shard -> member.offsets.put(shard, end));
            }
        }

        void settle() {
            for (int round = 0; rebalance(); round++) {
                assertThat(round).as("rebalances").isLessThan(100);
                if (members.get(0).roster.settled()) {
                    work();
                }
            }
            work();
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
                StorePartition shard = new StorePartition(store, tasks - 1);
                assertThat(group.members)
                        .as(when)
                        .filteredOn(member -> member.roster.own().standby().contains(shard))
                        .noneMatch(member -> member.roster.own().active().contains(shard))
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
        Set<StorePartition> warming = fresh.roster.own().warming();
        assertThat(old.owned).hasSize(8);
        assertThat(warming).hasSize(2);

        group.work();
        group.rebalance();
        group.rebalance();
        assertThat(fresh.roster.own().active()).isEqualTo(warming);
    }

    @Test
    void aLeavingMemberKeepsItsTasksWhileTheirNextOwnersFollowThem() {
        Group group = new Group(List.of(new StageLayout(Map.of("in", 6), List.of("s"))), 0, 10_000);
        Member going = group.join();
        Member first = group.join();
        Member second = group.join();
        group.settle();
        Set<StorePartition> moving = going.roster.own().active();

        going.leaving = true;
        group.rebalance();
        assertThat(group.revocations).isZero();
        assertThat(first.roster.settled()).isFalse();
        Set<StorePartition> followed = first.roster.own().standby();
        assertThat(followed).hasSize(1).isSubsetOf(moving);
        assertThat(second.roster.own().standby()).hasSize(1).isSubsetOf(moving).isNotEqualTo(followed);

        group.work();
        group.members.remove(going);
        group.rebalance();
        assertThat(first.roster.settled()).isTrue();
        assertThat(first.roster.own().active()).hasSize(3).containsAll(followed);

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
                    Set<StorePartition> shards =
                            new HashSet<>(member.roster.own().active());
                    shards.addAll(member.roster.own().standby());
                    return shards;
                }));

        group.rebalance();

        held.forEach((member, shards) ->
                assertThat(shards).containsAll(member.roster.own().active()));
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
        assertThat(spare.roster.seats())
                .extracting(AssignmentInfo.Seat::address)
                .containsExactly("m0:80", "m1:80");
        assertThat(spare.roster.own().fingerprint()).isEqualTo(spare.offer().fingerprint());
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
                        .mapToInt(member -> member.offer().encode().length + member.roster.encode().length)
                        .sum())
                .isLessThan(700_000);
    }

    @Test
    void newerAndForeignMessagesAreRefusedByName() {
        byte[] offer = new SubscriptionInfo("a", "", List.of(), List.of(), false).encode();
        byte[] roster = new AssignmentInfo(true, 0, List.of()).encode();
        assertThatThrownBy(() -> AssignmentInfo.decode(offer)).hasMessageContaining("did not write");
        assertThatThrownBy(() -> SubscriptionInfo.decode(new byte[0])).hasMessageContaining("did not write");

        offer[4] = 2;
        roster[4] = 2;
        assertThatThrownBy(() -> SubscriptionInfo.decode(offer))
                .hasMessageContainingAll("subscription", "format 2", "Upgrade");
        assertThatThrownBy(() -> AssignmentInfo.decode(roster))
                .hasMessageContainingAll("assignment", "format 2", "Upgrade");
    }
}
