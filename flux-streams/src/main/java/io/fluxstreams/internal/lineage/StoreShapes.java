package io.fluxstreams.internal.lineage;

import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.format.InputLineage;
import io.fluxstreams.internal.plan.Stage;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;

/**
 * The stores of the topology that was started last, and what each was made from. A stage that has too many stores for
 * a lineage is checked against this, and so is the topology that a drop is given.
 *
 * <p>As text: a line with the word "recorded" or "unrecorded", and then one for each store, with its name, a space
 * and its shape.
 *
 * @param unrecorded whether any stage kept no lineage
 */
public record StoreShapes(Map<String, String> shapes, boolean unrecorded) {
    public static final StoreShapes NONE = new StoreShapes(Map.of(), false);

    private static final String UNRECORDED = "unrecorded";
    private static final String NO_FILL = ", and an input of its stage has fed over " + TaskLineage.MAX_TARGETS
            + " stores, which is too many to record a fill. Undo the change, or reset the application";

    public static StoreShapes of(FillTargets targets) {
        Map<String, String> shapes = new TreeMap<>();
        storesOf(targets).forEach(store -> shapes.put(store.name(), store.shape()));
        return new StoreShapes(shapes, !targets.plan().stages().stream().allMatch(targets::isRecorded));
    }

    /** Empty text gives {@link #NONE}. */
    public static StoreShapes parse(String text) {
        Map<String, String> shapes = new TreeMap<>();
        text.lines().skip(1).map(line -> line.split(" ", -1)).forEach(words -> shapes.put(words[0], words[1]));
        return new StoreShapes(shapes, text.startsWith(UNRECORDED));
    }

    public String text() {
        return shapes.entrySet().stream()
                .map(store -> "\n" + store.getKey() + " " + store.getValue())
                .collect(Collectors.joining("", unrecorded ? UNRECORDED : "recorded", ""));
    }

    /**
     * The stores of the next topology that have changed or missed input, where no lineage would show it.
     *
     * @param deployed whether a store has a changelog
     */
    public List<StoreChange> refusals(
            FillTargets next, Map<TopicPartition, CommittedOffset> offsets, Predicate<String> deployed) {
        List<StoreChange> refusals = new ArrayList<>();
        for (FillTarget store : unrecorded ? storesOf(next) : List.<FillTarget>of()) {
            if (!deployed.test(store.store()) || !lacksLineage(store, offsets)) {
                continue;
            }
            String shape = shapes.get(store.name());
            if (shape != null && !shape.equals(store.shape())) {
                refusals.add(new StoreChange(
                        store.store(), StoreChange.Action.REFUSED, "what it is made from has changed" + NO_FILL));
            } else if (shape == null
                    && store.kind() != FillTarget.Kind.STREAM_STATE
                    && store.kind() != FillTarget.Kind.OUTPUT
                    && !next.acceptsGap(store)) {
                refusals.add(new StoreChange(
                        store.name(),
                        StoreChange.Action.REFUSED,
                        "a topology without it has been started since" + NO_FILL
                                + ". To go on with the rows that it has, set table.accept.gap=" + store.name()));
            }
        }
        return refusals;
    }

    /**
     * The tables of streams that come back with rows, and that the offsets had no room to remember. They would pass for
     * new.
     */
    public List<StoreChange> forgotten(
            FillTargets next, Map<TopicPartition, CommittedOffset> offsets, Predicate<String> hasRows) {
        List<InputLineage> lineages = offsets.values().stream()
                .flatMap(at -> Stream.ofNullable(at.lineage()))
                .toList();
        return storesOf(next).stream()
                .filter(store -> store.kind() == FillTarget.Kind.STREAM_TABLE && !shapes.containsKey(store.name()))
                .filter(store -> !shapes.isEmpty() && !lacksLineage(store, offsets))
                .filter(store ->
                        lineages.stream().noneMatch(fed -> fed.entries().containsKey(store.id())))
                .filter(store -> hasRows.test(store.node().stores().get(0).name()))
                .map(store -> new StoreChange(
                        store.name(),
                        StoreChange.Action.REFUSED,
                        "a topology without it has run since, and nothing says which records it lacks. To go on with"
                                + " the rows that it has, set table.accept.gap=" + store.name()
                                + ". Otherwise drop it with DropCommand, or give it a new name"))
                .toList();
    }

    private static boolean lacksLineage(FillTarget store, Map<TopicPartition, CommittedOffset> offsets) {
        List<String> topics = store.inputs().stream().map(Stage.Input::topic).toList();
        return offsets.entrySet().stream()
                .anyMatch(at -> at.getValue().lineage() == null
                        && topics.contains(at.getKey().topic()));
    }

    private static List<FillTarget> storesOf(FillTargets targets) {
        return targets.plan().stages().stream()
                .flatMap(stage ->
                        targets.of(stage).stream().filter(target -> target.isStore() && !target.isRemote(stage)))
                .toList();
    }
}
