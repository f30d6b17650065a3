package io.fluxstreams.internal.topics;

import io.fluxstreams.internal.format.KeyPlacement;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.record.KeyPartitioner;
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
 * @param partitioner empty for Kafka's default. Otherwise a word that begins with a dot, as no store's name does, so
 *     that 0.1.0 passes over it
 */
record RepartitionContents(boolean accumulators, Set<String> stores, String partitioner) {
    private static final String VALUES = "values";
    private static final String ACCUMULATORS = "accumulators";

    /** Matches {@link #text}. */
    static final String PATTERN = "(" + VALUES + "|" + ACCUMULATORS + ")[ A-Za-z0-9._-]*";

    static final RepartitionContents NONE = new RepartitionContents(false, new TreeSet<>(), "");

    static RepartitionContents of(Stage.Input repartition) {
        Set<String> stores = new TreeSet<>();
        repartition.source().storesDownstream().stream().map(StoreSpec::name).forEach(stores::add);
        return new RepartitionContents(repartition.accumulators(), stores, wordFor(repartition.placement()));
    }

    static RepartitionContents parse(List<String> words) {
        if (words.isEmpty()) {
            return NONE;
        }
        Set<String> stores = new TreeSet<>(words.subList(1, words.size()));
        String partitioner =
                stores.stream().filter(word -> word.startsWith(".")).findFirst().orElse("");
        stores.remove(partitioner);
        return new RepartitionContents(words.get(0).equals(ACCUMULATORS), stores, partitioner);
    }

    String text() {
        return ((kind() + " " + partitioner).strip() + " " + String.join(" ", stores)).strip();
    }

    /** Describes each difference from the earlier contents, counting only the stores that are in both topologies. */
    List<String> changesSince(RepartitionContents before, Predicate<String> inBoth) {
        List<String> changes = new ArrayList<>();
        if (accumulators != before.accumulators) {
            changes.add("now carries " + kind() + " rather than " + before.kind());
        }
        if (!partitioner.equals(before.partitioner)) {
            changes.add("now follows another partitioner");
        }
        before.storesNotIn(this, inBoth).forEach(store -> changes.add("no longer feeds " + store));
        storesNotIn(before, inBoth).forEach(store -> changes.add("now feeds " + store));
        return changes;
    }

    RepartitionContents withStoresOf(RepartitionContents other) {
        Set<String> all = new TreeSet<>(stores);
        all.addAll(other.stores);
        return new RepartitionContents(accumulators, all, partitioner);
    }

    RepartitionContents without(Predicate<String> store) {
        Set<String> rest = new TreeSet<>(stores);
        rest.removeIf(store);
        return new RepartitionContents(accumulators, rest, partitioner);
    }

    private Set<String> storesNotIn(RepartitionContents other, Predicate<String> filter) {
        return without(filter.negate().or(other.stores::contains)).stores;
    }

    /** Whether the keys of any of the stores that pass the test would be sent to other partitions than before. */
    boolean movesKeysOf(RepartitionContents before, Predicate<String> store) {
        return !partitioner.equals(before.partitioner)
                && stores.stream().filter(before.stores::contains).anyMatch(store);
    }

    boolean follows(KeyPlacement placement) {
        return partitioner.equals(wordFor(placement));
    }

    private static String wordFor(KeyPlacement placement) {
        KeyPartitioner partitioner = placement.partitioner();
        return placement.equals(KeyPlacement.DEFAULT)
                ? ""
                : "." + (KeyPlacement.KNOWN.contains(partitioner) ? partitioner : "CUSTOM")
                        + (placement.suffixLength() > 0 ? "-prefix" : "");
    }

    private String kind() {
        return accumulators ? ACCUMULATORS : VALUES;
    }
}
