package io.fluxstreams.internal.topics;

import io.fluxstreams.internal.format.KeyPlacement;
import io.fluxstreams.internal.lineage.OvertakenChanges;
import io.fluxstreams.internal.plan.Effects;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.OperatorSides;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.record.KeyPartitioner;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a repartition topic carries, and what it feeds. If a new topology changes either, the topic's unread records
 * could be counted wrongly, twice or not at all.
 *
 * <p>As text: {@code values} or {@code accumulators}; the partitioner; {@code .both}; {@code .effects}, with {@code
 * .calls} and {@code .to.<topic>}; {@code .origin.<digest>.<store>}; {@code .layout.<digest>}; {@code .names.<digests>}; {@code
 * .before.<digests>.<kind>} or {@code .after.<digests>.<kind>} for each unnamed operator; and the stores. No store's name begins with a dot, so 0.1.0 passes over those words.
 *
 * @param accumulators whether the records are accumulators rather than values
 * @param readsBoth whether the reader takes the other kind too
 * @param stores the sorted names of the stores downstream, in any stage
 * @param partitioner empty for Kafka's default, and otherwise a dot and a name in upper case
 * @param effects null if 0.1.0 recorded the topic
 * @param origins for each store that reads it and must not {@linkplain OvertakenChanges overtake} its records in a fill,
 *     a digest of what lies upstream. For each downstream that has a migration, its {@linkplain #revisionOf revision}
 * @param sides the operators before and after it
 */
record RepartitionContents(
        boolean accumulators,
        boolean readsBoth,
        Set<String> stores,
        String partitioner,
        @Nullable Effects effects,
        Map<String, String> origins,
        OperatorSides sides) {
    private static final String VALUES = "values";
    private static final String ACCUMULATORS = "accumulators";
    private static final String BOTH = ".both";
    private static final String EFFECTS = ".effects";
    private static final String CALLS = ".calls";
    private static final String OUTPUT = ".to.";
    private static final String ORIGIN = ".origin.";
    private static final String LAYOUT = ".layout.";
    private static final String NAMES = ".names.";
    private static final String BEFORE = ".before.";
    private static final String AFTER = ".after.";

    /** Matches {@link #text}. */
    static final String PATTERN = "(" + VALUES + "|" + ACCUMULATORS + ")[ A-Za-z0-9._-]*";

    static final RepartitionContents NONE =
            new RepartitionContents(false, false, new TreeSet<>(), "", null, Map.of(), OperatorSides.NONE);

    static RepartitionContents of(Stage.Input repartition) {
        Set<String> stores = new TreeSet<>();
        repartition.source().storesDownstream().stream().map(StoreSpec::name).forEach(stores::add);
        Map<String, String> origins = new TreeMap<>();
        repartition.source().children().stream()
                .filter(reader -> !OvertakenChanges.missedBy(reader).isEmpty())
                .forEach(reader -> origins.put(reader.stores().get(0).name(), OvertakenChanges.origin(reader)));
        Node.reachable(List.of(repartition.source()), Node::children).stream()
                .filter(node -> node.migration() != null)
                .forEach(table -> origins.putIfAbsent(table.stores().get(0).name(), revisionOf(table)));
        return new RepartitionContents(
                repartition.accumulators(),
                repartition.otherKind() != null,
                stores,
                wordFor(repartition.placement()),
                Effects.after(repartition.source()),
                origins,
                OperatorSides.of(repartition.source()));
    }

    static String revisionOf(Node table) {
        return "r" + table.revision();
    }

    static RepartitionContents parse(List<String> words) {
        if (words.isEmpty()) {
            return NONE;
        }
        Set<String> stores = new TreeSet<>();
        Set<String> outputs = new TreeSet<>();
        Map<String, String> origins = new TreeMap<>();
        Set<String> names = Set.of();
        List<OperatorSides.Step> steps = new ArrayList<>();
        String partitioner = "";
        String layout = "";
        for (String word : words.subList(1, words.size())) {
            if (!word.startsWith(".")) {
                stores.add(word);
            } else if (word.startsWith(OUTPUT)) {
                outputs.add(word.substring(OUTPUT.length()));
            } else if (word.startsWith(ORIGIN) && word.indexOf('.', ORIGIN.length()) > 0) {
                int dot = word.indexOf('.', ORIGIN.length());
                origins.put(word.substring(dot + 1), word.substring(ORIGIN.length(), dot));
            } else if (word.startsWith(LAYOUT)) {
                layout = word.substring(LAYOUT.length());
            } else if (word.startsWith(NAMES)) {
                names = digests(word.substring(NAMES.length()));
            } else if (word.matches("\\.(before|after)\\.[^.]+\\..+")) {
                String[] parts = word.split("\\.", 4);
                steps.add(new OperatorSides.Step(word.startsWith(BEFORE), parts[3], digests(parts[2])));
            } else if (word.matches("\\.[A-Z].*")) {
                partitioner = word;
            }
        }
        return new RepartitionContents(
                words.get(0).equals(ACCUMULATORS),
                words.contains(BOTH),
                stores,
                partitioner,
                words.contains(EFFECTS) ? new Effects(outputs, words.contains(CALLS)) : null,
                origins,
                new OperatorSides(names, steps, layout));
    }

    private static Set<String> digests(String joined) {
        return new TreeSet<>(List.of(joined.split("-", -1)));
    }

    String text() {
        List<String> words = new ArrayList<>(List.of(kind(), partitioner, readsBoth ? BOTH : ""));
        if (effects != null) {
            words.addAll(List.of(EFFECTS, effects.calls() ? CALLS : ""));
            effects.outputs().forEach(topic -> words.add(OUTPUT + topic));
        }
        origins.forEach((store, digest) -> words.add(ORIGIN + digest + "." + store));
        words.add(sides.layout().isEmpty() ? "" : LAYOUT + sides.layout());
        words.add(sides.names().isEmpty() ? "" : NAMES + String.join("-", sides.names()));
        sides.steps()
                .forEach(step -> words.add(
                        (step.before() ? BEFORE : AFTER) + String.join("-", step.serves()) + "." + step.kind()));
        words.addAll(stores);
        words.removeIf(String::isEmpty);
        return String.join(" ", words);
    }

    /** Whether the reader takes accumulators, or else values. */
    boolean reads(boolean accumulator) {
        return readsBoth || accumulator == accumulators;
    }

    /** Describes how records now take another way than before, counting only the stores that are in both topologies. */
    List<String> movesSince(RepartitionContents before, Predicate<String> inBoth) {
        List<String> changes = new ArrayList<>();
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
        return new RepartitionContents(accumulators, readsBoth, all, partitioner, effects, origins, sides);
    }

    RepartitionContents without(Predicate<String> store) {
        Set<String> rest = new TreeSet<>(stores);
        rest.removeIf(store);
        return new RepartitionContents(accumulators, readsBoth, rest, partitioner, effects, origins, sides);
    }

    RepartitionContents withoutEffects() {
        return new RepartitionContents(accumulators, readsBoth, stores, partitioner, Effects.NONE, Map.of(), sides);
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

    String kind() {
        return accumulators ? ACCUMULATORS : VALUES;
    }
}
