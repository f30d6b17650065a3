package io.fluxstreams.internal.group.assignment;

import io.fluxstreams.internal.plan.TaskId;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Balances each stage, and then the totals, with the fewest and cheapest moves.
 *
 * <p>Tasks start where they are, or else where their state is, and the cheapest move that evens the load is made until
 * there is none. A task that would so reach a member whose state is too far behind stays with one that has it, while the
 * other warms up a standby. That member asks for a rebalance when it has caught up, and the same move is then free.
 *
 * @param standbys the copies of each stateful task beside the active one
 * @param maxWarmups how many tasks may be warming up in the whole group
 * @param acceptableLag how many offsets behind a member may be and still take a task at once
 */
public record StickyAssignor(int standbys, int maxWarmups, long acceptableLag) implements Assignor {
    @Override
    public List<Placement> assign(List<Candidate> candidates, Set<TaskId> stateful) {
        List<Member> members = candidates.stream().map(this::member).toList();
        Map<TaskId, List<Member>> able = new TreeMap<>();
        for (Member member : members) {
            member.candidate
                    .lags()
                    .keySet()
                    .forEach(task ->
                            able.computeIfAbsent(task, t -> new ArrayList<>()).add(member));
        }
        Map<TaskId, Member> places = new TreeMap<>();
        able.forEach((task, choices) -> choices.stream()
                .filter(member -> member.owns(task))
                .findFirst()
                .ifPresent(owner -> move(places, task, owner)));
        able.forEach((task, choices) -> {
            if (!places.containsKey(task)) {
                move(places, task, best(choices, task));
            }
        });
        for (Move next = cheapest(places, able); next != null; next = cheapest(places, able)) {
            move(places, next.task(), next.to());
        }
        holdBackColdMoves(places, able);
        placeStandbys(able, stateful, members.size());
        return members.stream()
                .map(member -> new Placement(member.active, member.standby, member.warming))
                .toList();
    }

    private Member member(Candidate candidate) {
        return new Member(candidate, acceptableLag);
    }

    private static Member best(List<Member> choices, TaskId task) {
        return choices.stream()
                .min(Comparator.comparingLong((Member member) -> member.lag(task))
                        .thenComparingInt(member -> member.load(task))
                        .thenComparingInt(member -> member.active.size()))
                .orElseThrow();
    }

    private static void move(Map<TaskId, Member> places, TaskId task, Member to) {
        Member from = places.put(task, to);
        if (from != null) {
            from.active.remove(task);
            from.stageLoads.merge(task.stage(), -1, Integer::sum);
        }
        to.active.add(task);
        to.stageLoads.merge(task.stage(), 1, Integer::sum);
    }

    /** Each move lowers the sum of the squared stage loads, or keeps that and lowers the totals', so the moves end. */
    private static @Nullable Move cheapest(Map<TaskId, Member> places, Map<TaskId, List<Member>> able) {
        Move cheapest = null;
        for (Map.Entry<TaskId, Member> place : places.entrySet()) {
            TaskId task = place.getKey();
            Member from = place.getValue();
            int load = from.load(task);
            for (Member to : able.getOrDefault(task, List.of())) {
                int stageGap = load - to.load(task);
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

    private void holdBackColdMoves(Map<TaskId, Member> places, Map<TaskId, List<Member>> able) {
        List<Map.Entry<TaskId, Member>> cold = places.entrySet().stream()
                .filter(place -> !place.getValue().isWarm(place.getKey()))
                .map(place -> Map.entry(place.getKey(), place.getValue()))
                // Those that are under way keep their turn.
                .sorted(Comparator.comparingLong(place -> place.getValue().lag(place.getKey())))
                .toList();
        int warmups = 0;
        for (Map.Entry<TaskId, Member> place : cold) {
            TaskId task = place.getKey();
            List<Member> choices = able.getOrDefault(task, List.of());
            Member holder = choices.stream()
                    .filter(member -> member.owns(task))
                    .findFirst()
                    .orElseGet(() -> best(choices, task));
            if (holder.isWarm(task)) {
                move(places, task, holder);
                if (warmups++ < maxWarmups) {
                    place.getValue().warming.add(task);
                }
            }
        }
    }

    private void placeStandbys(Map<TaskId, List<Member>> able, Set<TaskId> stateful, int members) {
        long share = ((long) stateful.size() * standbys + members - 1) / Math.max(1, members);
        able.forEach((task, choices) -> {
            if (stateful.contains(task)) {
                List<Member> chosen = choices.stream()
                        .filter(member -> !member.active.contains(task) && !member.warming.contains(task))
                        .sorted(Comparator.comparing((Member member) -> member.standby.size() >= share)
                                .thenComparingLong(member -> member.lag(task))
                                .thenComparingInt(member -> member.standby.size() + member.active.size()))
                        .limit(standbys)
                        .toList();
                chosen.forEach(member -> member.standby.add(task));
            }
        });
        able.values().stream()
                .flatMap(List::stream)
                .distinct()
                .forEach(member -> member.standby.addAll(member.warming));
    }

    private record Move(TaskId task, Member to, int stageGap, int totalGap, boolean cold, boolean running, long lag) {
        /** The widest gap goes first, so that no task is moved twice. */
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

        int load(TaskId task) {
            return stageLoads.getOrDefault(task.stage(), 0);
        }
    }
}
