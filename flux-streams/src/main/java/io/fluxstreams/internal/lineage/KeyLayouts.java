package io.fluxstreams.internal.lineage;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.error.UnavailableException;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.Repartition;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.record.SchemaSerde;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.kafka.common.errors.SerializationException;
import org.jspecify.annotations.Nullable;

/**
 * What the stored keys of each store depend on besides their values, as {@link SchemaSerde#keyLayout} gives it. A part
 * is remembered for as long as the store exists, since rows of any earlier deployment may still be there.
 *
 * <p>As text: a line for each part, with the store, the part's name and its description, each URL-encoded.
 */
public record KeyLayouts(Map<String, Map<String, String>> byStore) {
    public static final KeyLayouts NONE = new KeyLayouts(Map.of());

    /**
     * The outcome of a comparison.
     *
     * @param merged what is to be remembered from now on
     * @param complete false if a serde does not know its schema yet
     * @param awaitsRegistry whether a refusal is only for want of an answer
     */
    public record Comparison(KeyLayouts merged, List<StoreChange> refusals, boolean complete, boolean awaitsRegistry) {}

    public static KeyLayouts parse(String text) {
        Map<String, Map<String, String>> byStore = new TreeMap<>();
        text.lines()
                .map(line -> line.split(" ", -1))
                .forEach(words -> byStore.computeIfAbsent(words[0], store -> new TreeMap<>())
                        .put(URLDecoder.decode(words[1], UTF_8), URLDecoder.decode(words[2], UTF_8)));
        return new KeyLayouts(byStore);
    }

    public String text() {
        return byStore.entrySet().stream()
                .flatMap(store -> store.getValue().entrySet().stream()
                        .map(part -> store.getKey() + " " + URLEncoder.encode(part.getKey(), UTF_8) + " "
                                + URLEncoder.encode(part.getValue(), UTF_8)))
                .collect(Collectors.joining("\n"));
    }

    /**
     * Compares a plan's keys with these, and those that meet in one store with each other. May wait for a registry.
     *
     * @param deployed whether a store has a changelog
     */
    public Comparison compare(Plan plan, Predicate<String> deployed) {
        Map<String, Map<String, String>> merged = new TreeMap<>(byStore);
        merged.keySet().removeIf(deployed.negate());
        Set<String> recorded = Set.copyOf(merged.keySet());
        Map<String, StoreChange> refusals = new LinkedHashMap<>();
        boolean complete = true;
        boolean awaitsRegistry = false;
        for (Stage.Input input :
                plan.stages().stream().flatMap(stage -> stage.inputs().stream()).toList()) {
            // Such keys cross a repartition before they reach any store.
            Repartition topic = input.source().repartition();
            if (topic == null || !(topic.keySerde() instanceof SchemaSerde<?> keys)) {
                continue;
            }
            List<String> stores = storesKeyedBy(plan, input.source());
            try {
                Map<String, String> layout =
                        stores.isEmpty() ? Map.of() : keys.forKeys(null).keyLayout();
                for (String store : layout.isEmpty() ? List.<String>of() : stores) {
                    Map<String, String> known = new TreeMap<>(merged.getOrDefault(store, Map.of()));
                    String conflict = merge(layout, known);
                    merged.put(store, known);
                    if (conflict != null) {
                        refusals.putIfAbsent(
                                store,
                                refusal(
                                        store,
                                        conflict + ", so equal keys would not meet. Give its key serdes"
                                                + " one schema, which is the earlier one if it has rows. Or give it a new name"));
                    }
                }
            } catch (UnavailableException | SerializationException e) {
                complete = false;
                for (String store : stores.stream().filter(recorded::contains).toList()) {
                    awaitsRegistry |= e instanceof UnavailableException;
                    refusals.putIfAbsent(
                            store,
                            refusal(
                                    store,
                                    "the schema of its keys cannot be compared with the one that they were stored with. "
                                            + e.getMessage()
                                            + " A key serde that has a schema of its own needs no registry for this"));
                }
            }
        }
        return new Comparison(new KeyLayouts(merged), List.copyOf(refusals.values()), complete, awaitsRegistry);
    }

    /** Adds the parts that are new, and describes the first that differs. */
    private static @Nullable String merge(Map<String, String> layout, Map<String, String> known) {
        List<String> conflicts = new ArrayList<>();
        layout.forEach((part, now) -> {
            String before = known.putIfAbsent(part, now);
            if (before != null && !before.equals(now)) {
                conflicts.add(part + " " + before + " in one schema, and " + now + " in another");
            }
        });
        return conflicts.isEmpty() ? null : conflicts.get(0);
    }

    /** The stores that a repartition's records change or look up under their own keys. */
    private static List<String> storesKeyedBy(Plan plan, Node repartition) {
        Set<Node> reached = Node.reachable(
                List.of(repartition),
                node -> node.changesKeys()
                        ? List.of()
                        : node.children().stream()
                                .filter(child -> child.repartition() == null || plan.inputOf(child) == null)
                                .toList());
        List<Node> nodes = new ArrayList<>(reached);
        reached.stream().filter(node -> !node.equals(repartition)).forEach(node -> nodes.addAll(node.inputs()));
        return nodes.stream()
                .filter(node -> !node.stores().isEmpty())
                .map(node -> node.stores().get(0).name())
                .distinct()
                .toList();
    }

    private static StoreChange refusal(String store, String reason) {
        return new StoreChange(store, StoreChange.Action.REFUSED, reason);
    }
}
