package io.fluxstreams.internal.topics;

import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.store.StoreSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * What the records of a repartition topic are, and where they are bound. A topology that differs in either would count
 * unread records wrongly, not at all or twice.
 *
 * @param accumulators whether they are accumulators rather than values
 * @param stores the names of the stores that they reach, in any stage, sorted
 */
record RepartitionContents(boolean accumulators, Set<String> stores) {
    private static final String VALUES = "values";
    private static final String ACCUMULATORS = "accumulators";

    /** Matches {@link #text}. */
    static final String PATTERN = "(" + VALUES + "|" + ACCUMULATORS + ")[ A-Za-z0-9._-]*";

    static final RepartitionContents NONE = new RepartitionContents(false, new TreeSet<>());

    static RepartitionContents of(Stage.Input repartition) {
        Set<String> stores = new TreeSet<>();
        repartition.source().storesDownstream().stream().map(StoreSpec::name).forEach(stores::add);
        return new RepartitionContents(repartition.accumulators(), stores);
    }

    static RepartitionContents parse(List<String> words) {
        return new RepartitionContents(
                words.get(0).equals(ACCUMULATORS), new TreeSet<>(words.subList(1, words.size())));
    }

    String text() {
        return (kind() + " " + String.join(" ", stores)).strip();
    }

    /** How this differs from what the topic carried before, for the stores that are there both before and after. */
    List<String> changesSince(RepartitionContents before, Predicate<String> lasting) {
        List<String> changes = new ArrayList<>();
        if (accumulators != before.accumulators) {
            changes.add("now carries " + kind() + " rather than " + before.kind());
        }
        before.storesNotIn(stores).stream().filter(lasting).forEach(store -> changes.add("no longer feeds " + store));
        storesNotIn(before.stores).stream().filter(lasting).forEach(store -> changes.add("now feeds " + store));
        return changes;
    }

    RepartitionContents withStoresOf(RepartitionContents other) {
        Set<String> all = new TreeSet<>(stores);
        all.addAll(other.stores);
        return new RepartitionContents(accumulators, all);
    }

    RepartitionContents without(Predicate<String> store) {
        Set<String> rest = new TreeSet<>(stores);
        rest.removeIf(store);
        return new RepartitionContents(accumulators, rest);
    }

    private List<String> storesNotIn(Set<String> others) {
        return stores.stream().filter(store -> !others.contains(store)).toList();
    }

    private String kind() {
        return accumulators ? ACCUMULATORS : VALUES;
    }
}
