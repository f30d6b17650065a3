package io.fluxstreams.internal.group.assignment;

import io.fluxstreams.internal.plan.TaskId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Balances the tasks of each stage, and then the members' totals, with the fewest and cheapest moves.
 *
 * <p>Each task starts on its current owner, or else where its state is. The cheapest move that improves the balance is
 * then repeated until none is left. If a task's new member is too far behind, the task stays with a member that has the
 * state, and the new one warms up a standby. Once caught up it asks for a rebalance, in which the move costs nothing.
 *
 * @param standbys the number of standbys for each stateful task
 * @param maxWarmups how many tasks may be warming up in the whole group
 * @param acceptableLag how many offsets behind a member may be and still take a task at once
 */
public record StickyAssignor(int standbys, int maxWarmups, long acceptableLag) implements Assignor {
    @Override
    public List<Placement> assign(List<Candidate> candidates, Set<TaskId> stateful) {
        List<Member> members =
                candidates.stream().map(each -> new Member(each, acceptableLag)).toList();
        Map<TaskId, List<Member>> eligible = new TreeMap<>();
        for (Member member : members) {
            for (TaskId task : member.candidate.lags().keySet()) {
                eligible.computeIfAbsent(task, unused -> new ArrayList<>()).add(member);
            }
        }
        Map<TaskId, Member> activeOn = new TreeMap<>();
        eligible.forEach((task, choices) -> owner(choices, task).ifPresent(owner -> move(activeOn, task, owner)));
        eligible.forEach((task, choices) -> {
            if (!activeOn.containsKey(task)) {
                move(activeOn, task, bestMember(choices, task));
            }
        });
        for (Move next = cheapestMove(activeOn, eligible); next != null; next = cheapestMove(activeOn, eligible)) {
            move(activeOn, next.task(), next.to());
        }
        deferMovesUntilWarm(activeOn, eligible);
        placeStandbys(eligible, stateful, members.size());
        members.forEach(member -> member.standby.addAll(member.warming));
        return members.stream()
                .map(member -> new Placement(member.active, member.standby, member.warming))
                .toList();
    }

    private static Optional<Member> owner(List<Member> choices, TaskId task) {
        return choices.stream().filter(member -> member.owns(task)).findFirst();
    }

    private static Member bestMember(List<Member> choices, TaskId task) {
        return choices.stream()
                .min(Comparator.comparingLong((Member member) -> member.lag(task))
                        .thenComparingInt(member -> member.stageLoad(task))
                        .thenComparingInt(member -> member.active.size()))
                .orElseThrow();
    }

    private static void move(Map<TaskId, Member> activeOn, TaskId task, Member to) {
        Member from = activeOn.put(task, to);
        if (from != null) {
            from.active.remove(task);
            from.stageLoads.merge(task.stage(), -1, Integer::sum);
        }
        to.active.add(task);
        to.stageLoads.merge(task.stage(), 1, Integer::sum);
    }

    /**
     * Returns null when balanced. That point is always reached: each move lowers the sum of the squared stage loads, or
     * keeps it and lowers the sum of the squared totals.
     */
    private static @Nullable Move cheapestMove(Map<TaskId, Member> activeOn, Map<TaskId, List<Member>> eligible) {
        Move cheapest = null;
        for (Map.Entry<TaskId, Member> place : activeOn.entrySet()) {
            TaskId task = place.getKey();
            Member from = place.getValue();
            int load = from.stageLoad(task);
            for (Member to : eligible.getOrDefault(task, List.of())) {
                int stageGap = load - to.stageLoad(task);
                int totalGap = from.active.size() - to.active.size();
                if (stageGap > 1 || (stageGap == 1 && totalGap > 1)) {
                    Move move = new Move(task, to, stageGap, totalGap, !to.isWarm(task), from.owns(task), to.lag(task));
                    if (cheapest == null || Move.ORDER.compare(move, cheapest) < 0) {
                        cheapest = move;
                    }
                }
            }
        }
        return cheapest;
    }

    private void deferMovesUntilWarm(Map<TaskId, Member> activeOn, Map<TaskId, List<Member>> eligible) {
        List<Map.Entry<TaskId, Member>> cold = activeOn.entrySet().stream()
                .filter(place -> !place.getValue().isWarm(place.getKey()))
                .map(place -> Map.entry(place.getKey(), place.getValue()))
                // Lowest lag first, so that warm-ups already under way continue.
                .sorted(Comparator.comparingLong(place -> place.getValue().lag(place.getKey())))
                .toList();
        int warmups = 0;
        for (Map.Entry<TaskId, Member> place : cold) {
            TaskId task = place.getKey();
            List<Member> choices = eligible.getOrDefault(task, List.of());
            Member holder = owner(choices, task).orElseGet(() -> bestMember(choices, task));
            if (holder.isWarm(task)) {
                move(activeOn, task, holder);
                if (warmups++ < maxWarmups) {
                    place.getValue().warming.add(task);
                }
            }
        }
    }

    private void placeStandbys(Map<TaskId, List<Member>> eligible, Set<TaskId> stateful, int members) {
        long maxStandbysEach = ((long) stateful.size() * standbys + members - 1) / Math.max(1, members);
        eligible.forEach((task, choices) -> {
            if (stateful.contains(task)) {
                List<Member> chosen = choices.stream()
                        .filter(member -> !member.active.contains(task) && !member.warming.contains(task))
                        .sorted(Comparator.comparing((Member member) -> member.standby.size() >= maxStandbysEach)
                                .thenComparingLong(member -> member.lag(task))
                                .thenComparingInt(member -> member.standby.size() + member.active.size()))
                        .limit(standbys)
                        .toList();
                chosen.forEach(member -> member.standby.add(task));
            }
        });
    }

    private record Move(TaskId task, Member to, int stageGap, int totalGap, boolean cold, boolean running, long lag) {
        /** The largest imbalance goes first, so that no task is moved twice. */
        static final Comparator<Move> ORDER = Comparator.comparingInt((Move move) -> -move.stageGap())
                .thenComparing(Move::cold)
                .thenComparing(Move::running)
                .thenComparingLong(Move::lag)
                .thenComparingInt(move -> -move.totalGap());
    }

    private static final class Member {
        final Candidate candidate;
        final long acceptableLag;
        final Set<TaskId> active = new TreeSet<>();
        final Set<TaskId> standby = new HashSet<>();
        final Set<TaskId> warming = new HashSet<>();
        final Map<Integer, Integer> stageLoads = new HashMap<>();

        Member(Candidate candidate, long acceptableLag) {
            this.candidate = candidate;
            this.acceptableLag = acceptableLag;
        }

        boolean owns(TaskId task) {
            return candidate.owned().contains(task);
        }

        long lag(TaskId task) {
            return owns(task) ? 0 : candidate.lags().getOrDefault(task, Long.MAX_VALUE);
        }

        boolean isWarm(TaskId task) {
            return lag(task) <= acceptableLag;
        }

        int stageLoad(TaskId task) {
            return stageLoads.getOrDefault(task.stage(), 0);
        }
    }
}
