package io.fluxstreams.internal.plan;

import io.fluxstreams.record.KeyPartitioner;
import io.fluxstreams.record.Topic;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A topic that is read more than once. Its partitions are still fetched once, by one stage, and have one offset each.
 * The first read is the stage's input and the others are its children, so whatever is asked of an input's descendants
 * covers all the reads. Each decodes the bytes for itself.
 *
 * <p>A record has one position, by which it is merged with other inputs. That is its timestamp in the leading read.
 */
final class SharedTopic {
    private SharedTopic() {}

    static boolean isSame(Topic<?, ?> one, Topic<?, ?> other) {
        Pattern pattern = one.pattern();
        Pattern otherPattern = other.pattern();
        return one.name().equals(other.name())
                && (pattern == null
                        ? otherPattern == null
                        : otherPattern != null && pattern.flags() == otherPattern.flags());
    }

    /** An input's reads in the order that they get each record: tables first, so that a join sees its row. */
    static List<Node> reads(Node input) {
        return Stream.concat(Stream.of(input), input.children().stream().filter(Node::isReread))
                .sorted(Comparator.comparing(read -> !read.isTable()))
                .toList();
    }

    /** Settles what all the reads of an input must have in common, and reports what they cannot agree on. */
    static void reconcile(Node input, Consumer<String> errors) {
        List<Node> reads = reads(input);
        if (reads.size() == 1) {
            return;
        }
        String topic = "Topic '" + input.name() + "' is read ";
        if (differ(reads, Topic::offsetReset)) {
            errors.accept(topic + "with different offset resets, but has one offset. Give every read the same.");
        }
        List<Node> declaring = reads.stream()
                .filter(read -> topicOf(read).keyPartitioner() != null)
                .toList();
        if (differ(declaring, Topic::keyPartitioner)) {
            errors.accept(topic + "with different partitioners. Give every read the same KeyPartitioner.");
        } else if (!declaring.isEmpty()) {
            KeyPartitioner partitioner =
                    Objects.requireNonNull(topicOf(declaring.get(0)).keyPartitioner());
            input.readsTopic(topicOf(input).partitionedBy(partitioner), input.isTable());
        }
        List<Node> merged = reads.stream().filter(read -> isMerged(read, input)).toList();
        if (differ(merged, Topic::timestamps)) {
            errors.accept(topic + "with different timestamp extractors, and more than one of those reads is merged in"
                    + " timestamp order with other topics or partitions. A topic is taken in one order. Give these reads"
                    + " the same TimestampExtractor, or pass one of them through(topic) of its own.");
        }
        Node leader = merged.isEmpty() ? input : merged.get(0);
        input.setLeadingRead(leader);
        reads.stream()
                .filter(read -> differ(List.of(read, leader), Topic::timestamps))
                .forEach(Node::setsTimestamps);
    }

    /** Whether a read's records meet another topic's, or are put in order after a repartition. */
    private static boolean isMerged(Node read, Node input) {
        Set<Node> dependents = Node.reachable(
                List.of(read),
                node -> node.consumers().stream()
                        .filter(next -> !next.isReread())
                        .toList());
        return Node.reachable(dependents, Node::inputs).stream().anyMatch(node -> node.isInput() && node != input)
                || dependents.stream().anyMatch(node -> isRequiredRepartition(node) && node.carriesOrder());
    }

    private static boolean isRequiredRepartition(Node node) {
        Repartition spec = node.repartition();
        return spec != null && !spec.optional();
    }

    private static boolean differ(List<Node> reads, Function<Topic<?, ?>, @Nullable Object> property) {
        return reads.stream()
                        .map(read -> property.apply(topicOf(read)))
                        .distinct()
                        .count()
                > 1;
    }

    private static Topic<?, ?> topicOf(Node read) {
        return Objects.requireNonNull(read.source());
    }
}
