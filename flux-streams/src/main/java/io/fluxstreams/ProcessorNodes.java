package io.fluxstreams;

import io.fluxstreams.internal.operator.ProcessorOperator;
import io.fluxstreams.internal.plan.Graph;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.processor.Processor;
import io.fluxstreams.processor.Store;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;

/** Adds processors to a graph, and declares each of their stores once. */
final class ProcessorNodes {
    private final Graph graph;
    private final Map<Store<?, ?>, StoreSpec<?>> declared = new HashMap<>();

    ProcessorNodes(Graph graph) {
        this.graph = graph;
    }

    Node add(
            String name,
            Supplier<? extends Processor<?, ?, ?, ?>> supplier,
            List<Store<?, ?>> stores,
            Node... parents) {
        Objects.requireNonNull(supplier, "supplier");
        Node node = graph.add("process", parents)
                .named(name)
                .usesTime(graph.timeStore(name))
                .acceptsNullKeys();
        Map<Store<?, ?>, StoreSpec<?>> specs = new HashMap<>();
        for (Store<?, ?> store : stores) {
            specs.put(store, declared.computeIfAbsent(store, this::declare));
            node.uses(Objects.requireNonNull(specs.get(store))).keyed();
        }
        return node.runs(context -> new ProcessorOperator<>(context, node, supplier.get(), specs));
    }

    private <K, V> StoreSpec<V> declare(Store<K, V> store) {
        StoreSpec<V> spec = graph.store(store.name(), store.valueSerde());
        if (store.isInMemory()) {
            spec.keepInMemory();
        }
        if (store.isQueryable()) {
            graph.expose(new TableSpec<>(spec, TableSpec.Kind.PLAIN, store.keySerde(), Function.identity(), null));
        }
        return spec;
    }
}
