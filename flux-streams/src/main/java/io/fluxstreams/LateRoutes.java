package io.fluxstreams;

import io.fluxstreams.internal.plan.Graph;
import io.fluxstreams.internal.plan.Node;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the routes given to {@link KStream#onLate} until a join takes them. A route that no join takes would lose
 * records, so it is an error.
 */
final class LateRoutes {
    /** A side of a join: the stream, and the route of its late records if it has one. */
    record Side<K, V>(KStream<K, V> stream, @Nullable Consumer<KStream<K, V>> route) {
        /** Adds the route to the graph, and gives the child of the join by which late records leave. */
        @Nullable
        Node routeFrom(Node join) {
            if (route == null) {
                return null;
            }
            Node late = stream.builder.graph.add("late", join);
            route.accept(new KStream<>(stream.builder, late, stream.keySerde, stream.valueSerde, false));
            return late;
        }
    }

    private final Map<KStream<?, ?>, Side<?, ?>> sides = new HashMap<>();
    private final Set<KStream<?, ?>> unused = new LinkedHashSet<>();

    /** Returns a new stream object for the same node, by which a join finds the route. */
    <K, V> KStream<K, V> add(KStream<K, V> stream, Consumer<KStream<K, V>> route) {
        stream.builder.graph.requireOpen();
        Objects.requireNonNull(route, "route");
        Side<K, V> side = take(stream);
        KStream<K, V> routed = stream.continueAt(stream.node);
        sides.put(routed, new Side<>(side.stream, side.route == null ? route : side.route.andThen(route)));
        unused.add(routed);
        return routed;
    }

    /** The side holds the original stream, so that adding a route does not change which repartitions there are. */
    @SuppressWarnings("unchecked")
    <K, V> Side<K, V> take(KStream<K, V> stream) {
        unused.remove(stream);
        return (Side<K, V>) sides.getOrDefault(stream, new Side<>(stream, null));
    }

    void check(Graph graph) {
        unused.forEach(stream -> graph.addError("onLate after " + stream.node + " routes nothing. Give the stream that"
                + " it returns straight to a stream-stream join, or for windows call it after windowedBy."));
    }
}
