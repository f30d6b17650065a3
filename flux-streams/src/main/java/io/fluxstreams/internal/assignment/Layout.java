package io.fluxstreams.internal.assignment;

import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.store.StoreSpec;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * A stage as others can know it, by names alone: members whose plans differ also number their stages differently.
 *
 * @param inputs the partition count of each topic that the stage reads
 */
public record Layout(Map<String, Integer> inputs, List<String> stores) {
    public Layout {
        inputs = new TreeMap<>(inputs);
    }

    public static List<Layout> of(Plan plan) {
        return plan.stages().stream().map(Layout::of).toList();
    }

    private static Layout of(Stage stage) {
        Map<String, Integer> inputs = new TreeMap<>();
        stage.inputs().forEach(input -> inputs.put(input.topic(), input.partitions()));
        return new Layout(inputs, stage.stores().stream().map(StoreSpec::name).toList());
    }
}
