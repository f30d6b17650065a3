package io.fluxstreams.internal.topics;

import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.store.StoreSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * What a repartition topic carries, and which stores it feeds. If a new topology changes either, the topic's unread
 * records would be counted wrongly, twice or not at all.
 *
 * @param accumulators whether the records are accumulators rather than values
 * @param stores the sorted names of the stores downstream, in any stage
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
        return words.isEmpty()
                ? NONE
                : new RepartitionContents(
                        words.get(0).equals(ACCUMULATORS), new TreeSet<>(words.subList(1, words.size())));
    }

    String text() {
        return (kind() + " " + String.join(" ", stores)).strip();
    }

    /** Describes each difference from the earlier contents, counting only the stores that are in both topologies. */
    List<String> changesSince(RepartitionContents before, Predicate<String> inBoth) {
        List<String> changes = new ArrayList<>();
        if (accumulators != before.accumulators) {
            changes.add("now carries " + kind() + " rather than " + before.kind());
        }
        before.storesNotIn(this, inBoth).forEach(store -> changes.add("no longer feeds " + store));
        storesNotIn(before, inBoth).forEach(store -> changes.add("now feeds " + store));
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

    private Set<String> storesNotIn(RepartitionContents other, Predicate<String> filter) {
        return without(filter.negate().or(other.stores::contains)).stores;
    }

    private String kind() {
        return accumulators ? ACCUMULATORS : VALUES;
    }
}
