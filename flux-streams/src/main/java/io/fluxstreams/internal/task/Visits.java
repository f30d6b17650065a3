package io.fluxstreams.internal.task;

import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.record.StreamRecord;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Tracks which record an operator is working on, and whether that has had an effect there yet. Only operators that can
 * write dead letters are tracked.
 */
final class Visits {
    /** One operator's latest record. */
    final class Visit {
        private final List<CachedStore<?>> stores = new ArrayList<>();
        private @Nullable StreamRecord<?, ?> record;
        private int parent;
        private long forwards;
        private long effectsBefore;

        private Visit(Node node) {
            node.stores().forEach(spec -> stores.add(pipeline.stores().get(spec)));
        }

        int parent() {
            return parent;
        }

        void beginEffects() {
            effectsBefore = effects();
        }

        /** Whether this is the record that the operator was given, and it has stored and forwarded nothing for it. */
        @SuppressWarnings("ReferenceEquality")
        boolean isUntouched(StreamRecord<?, ?> failed) {
            return failed == record && effects() == effectsBefore;
        }

        private long effects() {
            long effects = forwards;
            for (int i = 0; i < stores.size(); i++) {
                effects += stores.get(i).writes();
            }
            return effects;
        }
    }

    private final Pipeline pipeline;
    private final Map<Node, Visit> visits = new HashMap<>();

    Visits(Pipeline pipeline) {
        this.pipeline = pipeline;
    }

    @Nullable
    Visit of(Node node) {
        return visits.computeIfAbsent(
                node, unused -> pipeline.errors().writesDeadLetters(node) ? new Visit(node) : null);
    }

    /** Adds the tracking that its two ends need to an edge. */
    <K, V> Downstream<K, V> track(Node from, Node child, int parent, Downstream<K, V> edge) {
        Visit sender = of(from);
        Visit receiver = of(child);
        if (sender == null && receiver == null) {
            return edge;
        }
        return record -> {
            if (sender != null) {
                sender.forwards++;
            }
            if (receiver != null) {
                receiver.record = record;
                receiver.parent = parent;
                receiver.beginEffects();
            }
            edge.forward(record);
        };
    }
}
