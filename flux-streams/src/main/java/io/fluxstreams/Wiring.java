package io.fluxstreams;

import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.processor.Attachment;
import io.fluxstreams.processor.Processor;
import io.fluxstreams.processor.Store;
import io.fluxstreams.record.Topic;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;

/**
 * Connects sources, processors and sinks by name. Add parents before their children. Nothing is repartitioned, and the
 * compiler cannot check that a child takes the types that its parents give.
 */
public final class Wiring {
    private final Topology.Builder builder;
    private final Map<String, Node> nodes = new HashMap<>();

    Wiring(Topology.Builder builder) {
        this.builder = builder;
    }

    /** Adds a source. */
    public Wiring source(String name, Topic<?, ?> topic) {
        return register(name, builder.graph.source(topic, false));
    }

    /** Adds a processor, which gets the records of all its parents. The supplier makes a new one for each task. */
    public <K, V, K2, V2> Wiring processor(
            String name,
            List<String> parents,
            Supplier<? extends Processor<K, V, K2, V2>> supplier,
            Store<?, ?>... stores) {
        return processor(name, parents, supplier, (Attachment[]) stores);
    }

    /** Adds a processor with any stores, timers, timelines and tables. */
    public <K, V, K2, V2> Wiring processor(
            String name,
            List<String> parents,
            Supplier<? extends Processor<K, V, K2, V2>> supplier,
            Attachment... attachments) {
        return register(name, builder.processors.add(name, supplier, List.of(attachments), find(name, parents)));
    }

    /** Adds a sink, which writes the records of all its parents. */
    public Wiring sink(String name, List<String> parents, Topic<?, ?> topic) {
        return register(
                name, SinkNodes.add(builder.graph, topic, find(name, parents)).named(name));
    }

    private Wiring register(String name, Node node) {
        Objects.requireNonNull(name, "name");
        // A wired processor may key its store and its results by anything.
        node.mayChangeKeys();
        if (nodes.putIfAbsent(name, node) != null) {
            builder.graph.addError(
                    "The name '" + name + "' is wired twice. Give each source, processor and sink its own.");
        }
        return this;
    }

    private Node[] find(String child, List<String> parents) {
        if (parents.isEmpty()) {
            builder.graph.addError("'" + child + "' has no parent. Name at least one.");
        }
        parents.stream()
                .filter(parent -> !nodes.containsKey(parent))
                .forEach(parent -> builder.graph.addError(
                        "'" + child + "' names the parent '" + parent + "', which is not wired before it."));
        parents.stream()
                .filter(parent -> nodes.containsKey(parent)
                        && !nodes.get(parent).outputs().isEmpty())
                .forEach(parent -> builder.graph.addError(
                        "'" + child + "' names the parent '" + parent + "', which is a sink and passes nothing on."));
        return parents.stream().map(nodes::get).filter(Objects::nonNull).toArray(Node[]::new);
    }
}
