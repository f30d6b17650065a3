package io.fluxstreams.internal.resize;

import io.fluxstreams.internal.format.ValueFormat;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.store.TableSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A store in its plan.
 *
 * @param operator the first that uses it; null for a time store
 */
public record StoreUse(
        Plan plan,
        Stage stage,
        StoreSpec<?> store,
        @Nullable Node operator) {
    /** The layouts of docs/formats.md. */
    public enum Layout {
        TABLE,
        PROCESSOR,
        WINDOWED,
        WINDOW_INDEX,
        TIME,
        EXPIRY,
        DEDUPLICATION,
        HISTORY,
        GRACE_BUFFER,
        JOIN_BUFFER,
        SUBSCRIPTIONS,
        ORDERED_INDEX,
        TIMERS,
        TIMELINE,
        UNKNOWN
    }

    public static List<StoreUse> of(Plan plan) {
        List<StoreUse> uses = new ArrayList<>();
        for (Stage stage : plan.stages()) {
            for (StoreSpec<?> store : stage.stores()) {
                Node operator = stage.nodes().stream()
                        .filter(node -> node.stores().contains(store))
                        .findFirst()
                        .orElse(null);
                uses.add(new StoreUse(plan, stage, store, operator));
            }
        }
        return uses;
    }

    public String changelog() {
        return store.changelog(plan.applicationId());
    }

    public Layout layout() {
        if (operator == null) {
            return Layout.TIME;
        }
        ValueFormat format = ValueFormat.of(store.serde());
        if (format != null) {
            return switch (format) {
                case HISTORY -> Layout.HISTORY;
                case TIMERS -> Layout.TIMERS;
                case TIMELINE -> Layout.TIMELINE;
                case GRACE_BUFFER -> Layout.GRACE_BUFFER;
                case JOIN_WINDOW -> Layout.JOIN_BUFFER;
                case SUBSCRIPTIONS -> Layout.SUBSCRIPTIONS;
                case ORDERED_INDEX -> Layout.ORDERED_INDEX;
                default -> Layout.UNKNOWN;
            };
        }
        String first = operator.stores().get(0).name();
        String kind = operator.kind();
        if (kind.equals("process")) {
            return Layout.PROCESSOR;
        }
        if (store.name().equals(first)) {
            return switch (kind) {
                case "window" -> Layout.WINDOWED;
                case "deduplicate" -> Layout.DEDUPLICATION;
                default -> kind.equals("rateLimit") || tableOf(store) != null ? Layout.TABLE : Layout.UNKNOWN;
            };
        }
        if (store.name().equals(first + "-index") && kind.equals("window")) {
            return Layout.WINDOW_INDEX;
        }
        return store.name().equals(first + "-expiry") ? Layout.EXPIRY : Layout.UNKNOWN;
    }

    /** Whether it is a processor's, whose keys need not be those of the records. */
    public boolean isProcessors() {
        return operator != null && operator.kind().equals("process");
    }

    /** The store that users know it by: for the deadlines of a processor's store that store, and otherwise itself. */
    public StoreSpec<?> namedFor() {
        return Stream.ofNullable(layout() == Layout.TIMERS ? operator : null)
                .flatMap(processor -> processor.stores().stream())
                .filter(other -> store.name().equals(other.name() + "-expiry"))
                .findFirst()
                .orElse(store);
    }

    /** The inputs whose partitions decide where the store's keys are. None for a time store. */
    public List<Stage.Input> keyInputs() {
        Set<Node> sources = stage.sources();
        Set<Node> upstream = Node.reachable(
                operator == null ? List.of() : operator.inputs(),
                node -> sources.contains(node) ? List.of() : node.inputs());
        return stage.inputs().stream()
                .filter(input ->
                        upstream.contains(input.source()) && !input.source().isAddressed())
                .toList();
    }

    /** Whether it has to be rewritten when the stores that pass the test get another partition count. */
    public boolean movesWith(Predicate<StoreSpec<?>> resized) {
        return resized.test(store) || dependencies().stream().anyMatch(resized);
    }

    /** The stores whose partition counts its rows depend on, besides its own. */
    private List<StoreSpec<?>> dependencies() {
        if (layout() == Layout.SUBSCRIPTIONS) {
            return List.of(foreignKeyResult().store);
        }
        // It may have the watermarks of upstream tasks, which speak for what those tasks' stores hold back.
        return stage.inputs().stream()
                .filter(input -> input.repartition() && input.source().timeStore() == store)
                .flatMap(input -> plan.writerOf(input).stores().stream())
                .toList();
    }

    /** For a foreign-key join's subscriptions: its result, which lies with the left rows. */
    StoreUse foreignKeyResult() {
        Node responses = operator == null ? null : operator.children().get(0);
        return of(plan).stream()
                .filter(use -> use.operator != null && use.operator.parents().contains(responses))
                .findFirst()
                .orElseThrow();
    }

    @Nullable
    TableSpec<?, ?, ?> tableOf(StoreSpec<?> spec) {
        return plan.tables().stream()
                .filter(table -> table.store() == spec)
                .findFirst()
                .orElse(null);
    }
}
