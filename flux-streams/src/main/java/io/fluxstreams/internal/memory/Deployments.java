package io.fluxstreams.internal.memory;

import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.lineage.FillOptions;
import io.fluxstreams.internal.lineage.FillTargets;
import io.fluxstreams.internal.lineage.GroupLineage;
import io.fluxstreams.internal.lineage.KeyLayouts;
import io.fluxstreams.internal.lineage.LineageCopy;
import io.fluxstreams.internal.lineage.StoreChange;
import io.fluxstreams.internal.lineage.StoreShapes;
import io.fluxstreams.internal.lineage.TopicWriters;
import io.fluxstreams.internal.plan.Plan;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicPartition;

/** Remembers of the test driver's earlier topologies what a manifest would. Not thread-safe. */
final class Deployments {
    private final FillOptions options;
    private final Set<String> stores = new HashSet<>();
    private KeyLayouts keys = KeyLayouts.NONE;
    private TopicWriters writers = TopicWriters.NONE;

    Deployments(FillOptions options) {
        this.options = options;
    }

    /**
     * Throws if a start of the next plan would be refused. Otherwise gives the offsets the lineage that they lack.
     *
     * @param hasRows whether a store's changelog has any
     */
    void replace(Plan running, Plan next, Map<TopicPartition, CommittedOffset> committed, Predicate<String> hasRows) {
        FillTargets earlier = new FillTargets(running, options);
        StoreShapes before = StoreShapes.of(earlier);
        writers = writers.with(earlier);
        stores.addAll(before.shapes().keySet());
        keys = keys.compare(running, stores::contains).merged();

        FillTargets targets = new FillTargets(next, options);
        List<StoreChange> refusals =
                new ArrayList<>(keys.compare(next, stores::contains).refusals());
        refusals.addAll(before.refusals(targets, committed, stores::contains));
        refusals.addAll(before.forgotten(targets, committed, hasRows));
        refusals.addAll(writers.refusals(targets));
        Map<TopicPartition, CommittedOffset> offsets = before.unrecorded()
                ? LineageCopy.inferred(targets, committed, target -> stores.contains(target.store()), true, true)
                : committed;
        Map<TopicPartition, Long> logStarts = new HashMap<>();
        next.sourcePartitions().forEach(source -> logStarts.put(source, 0L));
        StoreChange.requireNoneRefused(
                StoreChange.of(new GroupLineage(targets, offsets, logStarts), Set.of(), refusals));
        committed.putAll(Map.copyOf(offsets));
    }
}
