package io.fluxstreams.internal.group.assignment;

import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.store.StoreSpec;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * A stage as the leader sees it. It has names and no number, because different plans number their stages differently.
 *
 * @param inputs the partition count of each topic that the stage reads
 */
public record StageLayout(Map<String, Integer> inputs, List<String> stores) {
    public StageLayout {
        inputs = new TreeMap<>(inputs);
    }

    public static List<StageLayout> of(Plan plan) {
        return plan.stages().stream().map(StageLayout::of).toList();
    }

    private static StageLayout of(Stage stage) {
        Map<String, Integer> inputs = new TreeMap<>();
        stage.inputs().forEach(input -> inputs.put(input.topic(), input.partitions()));
        return new StageLayout(
                inputs, stage.stores().stream().map(StoreSpec::name).toList());
    }
}
