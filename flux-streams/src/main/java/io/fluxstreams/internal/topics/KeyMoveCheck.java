package io.fluxstreams.internal.topics;

import io.fluxstreams.internal.format.KeyPlacement;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.store.StoreSpec;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/** Refuses a repartition that comes or goes if that sends the keys of a store to other partitions. */
final class KeyMoveCheck {
    private final Plan plan;
    private final ClusterSnapshot snapshot;
    private final Set<String> required;

    /** @param required the internal topics of the plan */
    KeyMoveCheck(Plan plan, ClusterSnapshot snapshot, Set<String> required) {
        this.plan = plan;
        this.snapshot = snapshot;
        this.required = required;
    }

    /** By the name of the store. */
    Map<String, String> problems() {
        Map<String, String> problems = new LinkedHashMap<>();
        for (Stage stage : plan.stages()) {
            for (StoreSpec<?> store : stage.stores()) {
                boolean hasState = snapshot.hasStore(store.name()) && !snapshot.committed.isEmpty();
                if (hasState && stage.partitions() > 1 && movesKeys(stage, store)) {
                    problems.put(
                            store.name(),
                            "Store " + store.name() + " gains or loses a repartition, and is now partitioned by "
                                    + stage.placementOf(store)
                                    + ", so keys would part from their state. If its topics are"
                                    + " partitioned alike, give them all the same KeyPartitioner. Otherwise reset the"
                                    + " application.");
                }
            }
        }
        return problems;
    }

    private boolean movesKeys(Stage stage, StoreSpec<?> store) {
        KeyPlacement now = stage.placementOf(store);
        Map<String, RepartitionContents> fedBy = new HashMap<>();
        snapshot.manifest.forEach((topic, entry) -> {
            if (entry.contents().stores().contains(store.name())) {
                fedBy.put(topic, entry.contents());
            }
        });
        if (fedBy.values().stream().anyMatch(before -> before.follows(now))) {
            return false;
        }
        // Either a repartition with another partitioner is gone, or a new one moves a source that was read in place.
        return !required.containsAll(fedBy.keySet())
                || stage.inputs().stream()
                        .filter(input -> input.repartition() && !fedBy.containsKey(input.topic()))
                        .filter(input -> input.feeds(store))
                        .flatMap(this::sourcesOf)
                        .anyMatch(source -> snapshot.manifest.containsKey(source.topic())
                                && !KeyPlacement.of(Objects.requireNonNull(
                                                source.source().source()))
                                        .equals(now));
    }

    /** The user's topics whose records reach a repartition with the keys that they were read with. */
    private Stream<Stage.Input> sourcesOf(Stage.Input repartition) {
        Set<Node> upstream = repartition.source().ancestors(Node::changesKeys);
        return plan.writerOf(repartition).inputs().stream()
                .filter(input -> !input.repartition() && upstream.contains(input.source()));
    }
}
