package io.fluxstreams.internal.task;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.KeyPlacement;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.plan.CoPartitionGroup;
import io.fluxstreams.internal.plan.Repartition;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.record.Topic;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Checks every key of an input whose partitioner is known: a topic of its group declares one, or a repartition sends
 * records to meet it. That costs one hash for each record.
 */
final class PlacementCheck implements PartitioningCheck {
    private static final Logger LOG = LoggerFactory.getLogger(PlacementCheck.class);
    private static final int KEYS_FOR_GUESS = 64;

    /** Serializing costs more than hashing. So after the first keys, only one in this many is serialized again. */
    private static final int RESERIALIZE_INTERVAL = 256;

    private final Stage.Input topic;
    private final CoPartitionGroup group;
    private final InputPartition input;
    private final KeyPlacement placement;

    /** Writes keys as the group's repartition does, which may not be as the topic's producer did. */
    private final @Nullable TopicCodec<Object> repartitionKeys;

    private long checked;

    @SuppressWarnings("unchecked")
    PlacementCheck(Stage.Input topic, CoPartitionGroup group, InputPartition input, String applicationId) {
        this.topic = topic;
        this.group = group;
        this.input = input;
        this.placement = group.placement();
        Repartition repartition = topic.repartition() ? null : group.repartition();
        this.repartitionKeys = repartition == null
                ? null
                : TopicCodec.forKeys(
                        (Serde<Object>) Objects.requireNonNull(repartition.keySerde()),
                        repartition.topic(applicationId));
    }

    @Override
    public void check(InputRecord record, @Nullable Object key) {
        byte[] bytes = PartitioningCheck.keyOf(record);
        if (bytes == null || key == null) {
            return;
        }
        int expected = placement.partitionOf(bytes, topic.partitions());
        boolean placed = expected == record.partition();
        if (!placed || checked < RESERIALIZE_INTERVAL || checked % RESERIALIZE_INTERVAL == 0) {
            expected = placement.partitionOf(asRepartitioned(key, bytes), topic.partitions());
        }
        checked++;
        if (expected != record.partition()) {
            throw new FluxStreamsException("Topic " + topic.topic() + " is not partitioned as " + group.operator()
                    + " needs: the key at offset " + record.offset() + " is in partition " + record.partition()
                    + ", but " + placement + " puts it in partition " + expected + "."
                    + explain(record, bytes, placed));
        }
    }

    private byte[] asRepartitioned(Object key, byte[] asRead) {
        try {
            byte[] bytes = repartitionKeys == null ? null : repartitionKeys.write(key, new RecordHeaders());
            return bytes == null ? asRead : bytes;
        } catch (RuntimeException e) {
            // Processing has no need of these bytes, so the record has not failed.
            if (group.sample().firstWarning()) {
                LOG.warn("Cannot serialize a key of {} again, so it is checked as it was read.", topic.topic(), e);
            }
            return asRead;
        }
    }

    private String explain(InputRecord record, byte[] key, boolean placedAsRead) {
        Topic<?, ?> source = topic.source().source();
        if (source == null) {
            return " It was repartitioned before that partitioner was declared. Reset the application.";
        }
        if (placedAsRead) {
            return " Its producer serializes keys to other bytes than this application's serde does."
                    + PartitionerGuess.generalRemedy();
        }
        Map<ByteBuffer, Integer> keys = new HashMap<>(Map.of(ByteBuffer.wrap(key), record.partition()));
        input.waiting().stream()
                .flatMap(next -> Stream.ofNullable(PartitioningCheck.keyOf(next)))
                .map(ByteBuffer::wrap)
                .distinct()
                .limit(KEYS_FOR_GUESS)
                .forEach(next -> keys.put(next, record.partition()));
        PartitionerGuess guess = PartitionerGuess.of(source, keys, topic.partitions());
        return guess.describe(topic.topic()) + guess.declaration(topic.topic()) + PartitionerGuess.generalRemedy();
    }
}
