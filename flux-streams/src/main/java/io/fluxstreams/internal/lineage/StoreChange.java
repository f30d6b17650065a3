package io.fluxstreams.internal.lineage;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.plan.Plan;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * What a start does with one store.
 *
 * @param reason a clause without a full stop. That of a refusal ends with the remedy
 */
public record StoreChange(String store, Action action, String reason) {
    /** Where partitions differ, the later of these stands for the store. */
    public enum Action {
        KEPT,
        /** It goes on from now, without the earlier input. */
        STARTED,
        FILLED,
        MIGRATED,
        ABANDONED,
        REFUSED
    }

    /**
     * Says what a start would do with each store, in the order of their names. A pure function.
     *
     * @param deployed the names of the stores that the application has
     * @param refusals those that do not follow from the lineage
     */
    public static List<StoreChange> of(GroupLineage group, Set<String> deployed, List<StoreChange> refusals) {
        Plan plan = group.targets().plan();
        Map<String, StoreChange> changes = new TreeMap<>();
        deployed.forEach(name -> changes.put(name, new StoreChange(name, Action.ABANDONED, "the topology lacks it")));
        plan.stages().stream()
                .flatMap(stage -> stage.stores().stream())
                .forEach(store -> changes.put(
                        store.name(),
                        deployed.contains(store.name())
                                ? new StoreChange(store.name(), Action.KEPT, "it has missed nothing")
                                : new StoreChange(store.name(), Action.STARTED, "it is new")));
        group.tasks().values().stream()
                .flatMap(task -> task.changes().stream())
                .forEach(change -> changes.merge(
                        change.store(),
                        change,
                        (first, next) -> next.action().compareTo(first.action()) >= 0 ? next : first));
        refusals.forEach(refusal -> changes.put(refusal.store(), refusal));
        return List.copyOf(changes.values());
    }

    /** Throws with every refusal, if there is one. */
    public static void requireNoneRefused(Collection<StoreChange> changes) {
        List<String> refusals = changes.stream()
                .filter(change -> change.action() == Action.REFUSED)
                .map(StoreChange::describe)
                .toList();
        if (!refusals.isEmpty()) {
            throw new FluxStreamsException(String.join("\n", refusals));
        }
    }

    /** A sentence for people. */
    public String describe() {
        String verdict = switch (action) {
            case KEPT -> "is kept";
            case STARTED -> "starts from now";
            case FILLED -> "is being filled";
            case MIGRATED -> "is being migrated";
            case ABANDONED -> "is abandoned";
            case REFUSED -> "would not be whole";
        };
        return "'" + store + "' " + verdict + ": " + reason + ".";
    }
}
