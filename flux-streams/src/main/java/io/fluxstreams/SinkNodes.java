package io.fluxstreams;

import io.fluxstreams.internal.format.TopicEncoder;
import io.fluxstreams.internal.plan.Graph;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import java.util.Objects;
import java.util.function.Function;

/** Adds the operators that write to topics. */
final class SinkNodes {
    private SinkNodes() {}

    /** A sink for every record that the parents forward. */
    static <K, V> Node add(Graph graph, Topic<K, V> topic, Node... parents) {
        return writing(graph, graph.add("sink", parents), topic).runs(context -> {
            TopicEncoder<K, V> encoder = new TopicEncoder<>(topic, context::partitionCount);
            Operator<K, V> sink = record -> context.write(encoder.encode(record));
            return sink;
        });
    }

    /** A sink that writes each record to the topic that a function chooses for it. */
    static <K, V> void addRouting(Graph graph, Function<StreamRecord<K, V>, Topic<K, V>> router, Node parent) {
        graph.add("sink", parent).needsOwnOffsets().runs(context -> (Operator<K, V>) record -> {
            Topic<K, V> topic = Objects.requireNonNull(router.apply(record), "The function gave no topic");
            // A missing topic must fail this record now, and not the whole commit later.
            context.partitionCount(topic.name());
            context.write(new TopicEncoder<>(topic, context::partitionCount).encode(record));
        });
    }

    /** Declares that a node writes to a topic. */
    static Node writing(Graph graph, Node sink, Topic<?, ?> topic) {
        if (topic.pattern() != null) {
            graph.addError("Cannot write to the pattern '" + topic + "'. Name one topic.");
        }
        return sink.named(topic.name()).writes(topic.name());
    }
}
