package io.fluxstreams.internal.task;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.plan.CoPartitionGroup;
import io.fluxstreams.internal.plan.KeySample;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.record.Topic;
import java.util.Collections;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Checks source topics that meet each other without a repartition or a declared partitioner. Any partitioner will do if
 * they all have it, so only evidence that they differ stops the task:
 *
 * <ul>
 *   <li>one key is in different partitions of two topics; or
 *   <li>two topics that are joined surely have different well-known partitioners.
 * </ul>
 *
 * <p>One key in two partitions of the same topic is only logged, since an application may mean to keep those apart.
 */
final class AgreementCheck implements PartitioningCheck {
    private static final Logger LOG = LoggerFactory.getLogger(AgreementCheck.class);

    /** So many records are all looked at. After that, one in {@link #INTERVAL} is. */
    private static final int FIRST_RECORDS = 1024;

    private static final int INTERVAL = 61;
    private static final int LOOKAHEAD = 64;

    private final Topic<?, ?> source;
    private final int partitions;
    private final CoPartitionGroup group;
    private final KeySample sample;
    private final TopicPartition partition;
    private final InputPartition input;
    private long seen;

    AgreementCheck(Stage.Input topic, CoPartitionGroup group, TopicPartition partition, InputPartition input) {
        this.source = Objects.requireNonNull(topic.source().source());
        this.partitions = topic.partitions();
        this.group = group;
        this.sample = group.sample();
        this.partition = partition;
        this.input = input;
    }

    @Override
    public void check(InputRecord record, @Nullable Object key) {
        byte[] bytes = PartitioningCheck.keyOf(record);
        if (bytes == null || (seen++ >= FIRST_RECORDS && seen % INTERVAL != 0)) {
            return;
        }
        boolean added = sample.add(bytes, partition);
        if (seen == 1) {
            // With more keys to go by, a failure can name the partitioner.
            input.waiting().stream()
                    .limit(LOOKAHEAD)
                    .flatMap(next -> Stream.ofNullable(PartitioningCheck.keyOf(next)))
                    .forEach(next -> sample.add(next, partition));
        }
        TopicPartition first = sample.locate(bytes, partition);
        if (first.partition() != partition.partition()) {
            onSplitKey(record, first);
        }
        if (added && group.joins()) {
            comparePartitioners();
        }
    }

    private void onSplitKey(InputRecord record, TopicPartition other) {
        String finding = "the key at offset " + record.offset() + " of " + partition + " is also in " + other + ".";
        if (!other.topic().equals(partition.topic())) {
            throw disagreement(other.topic(), finding);
        }
        if (sample.firstWarning()) {
            LOG.warn(
                    "{} keeps a key's records apart: {} The topic has grown, or is not partitioned by key. To bring them"
                            + " together, read it with stream(topic).repartition(name), and reset the application.",
                    group.operator(),
                    finding);
        }
    }

    private void comparePartitioners() {
        PartitionerGuess own = guess(partition.topic());
        for (String topic : own.isSure() ? sample.topics() : Set.<String>of()) {
            PartitionerGuess other = guess(topic);
            if (other.isSure() && Collections.disjoint(own.fits(), other.fits())) {
                throw disagreement(topic, "they have different partitioners.");
            }
        }
    }

    private FluxStreamsException disagreement(String otherTopic, String finding) {
        String topic = partition.topic();
        PartitionerGuess own = guess(topic);
        PartitionerGuess other = guess(otherTopic);
        // A declaration would hold for every topic of a pattern.
        String declarations = source.pattern() != null ? "" : own.declaration(topic) + other.declaration(otherTopic);
        return new FluxStreamsException("Topics " + topic + " and " + otherTopic + " are not partitioned alike, as "
                + group.operator() + " needs: " + finding + own.describe(topic) + other.describe(otherTopic)
                + declarations + PartitionerGuess.generalRemedy());
    }

    private PartitionerGuess guess(String topic) {
        return PartitionerGuess.of(source, sample.keysOf(topic), partitions);
    }
}
