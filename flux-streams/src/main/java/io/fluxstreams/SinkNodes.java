package io.fluxstreams;

import io.fluxstreams.internal.format.TopicEncoder;
import io.fluxstreams.internal.plan.Graph;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.record.Topic;

/** Adds the operators that write to one topic. */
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

    /** Declares that a node writes to a topic. */
    static Node writing(Graph graph, Node sink, Topic<?, ?> topic) {
        if (topic.pattern() != null) {
            graph.addError("Cannot write to the pattern '" + topic + "'. Name one topic.");
        }
        return sink.named(topic.name()).writes(topic.name());
    }
}
