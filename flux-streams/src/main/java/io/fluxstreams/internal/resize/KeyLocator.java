package io.fluxstreams.internal.resize;

import io.fluxstreams.internal.format.KeyPlacement;
import io.fluxstreams.internal.format.PartitionedByPrefix;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Repartition;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.store.IndexKeys;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.record.Topic;
import io.fluxstreams.table.Indexed;
import io.fluxstreams.window.Windowed;
import io.fluxstreams.window.WindowedSerdes;
import java.util.Objects;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Serde;

/**
 * Finds the partition of a stored key. That is decided by the key's bytes in the input topic, which may differ from
 * those in the store: the serde may be another, or may depend on the topic's name.
 */
public final class KeyLocator {
    private final TopicCodec<?> stored;
    private final TopicCodec<Object> sent;
    private final boolean sentWithWindow;
    private final boolean indexed;
    private final KeyPlacement placement;

    /** @param topicName what the store's key serde was given as the topic */
    @SuppressWarnings("unchecked")
    KeyLocator(StoreUse use, String topicName) {
        Stage.Input input = use.keyInputs().get(0);
        Serde<?> inputSerde = keySerde(use, input.source());
        TableSpec<?, ?, ?> table = use.tableOf(use.store());
        Serde<?> storedSerde = table != null ? table.keySerde() : storedSerde(use);
        stored = TopicCodec.forKeys(storedSerde, topicName);
        sent = TopicCodec.forKeys((Serde<Object>) inputSerde, input.topic());
        indexed = storedSerde instanceof IndexKeys;
        sentWithWindow = inputSerde.serializer() instanceof PartitionedByPrefix;
        placement = placementOf(input);
    }

    /** Where an input has its keys. */
    public static KeyPlacement placementOf(Stage.Input input) {
        Topic<?, ?> topic = input.source().source();
        return topic != null && topic.keyPartitioner() != null ? KeyPlacement.of(topic) : input.placement();
    }

    /** The bytes that the partitioner is given for a stored key. */
    byte[] asSent(byte[] storedKey) {
        Object read = stored.read(storedKey.clone());
        // A row of an index lies with the row of its table.
        Object key = indexed && read instanceof Indexed<?, ?> row ? row.key() : read;
        // A window lies with the key inside it.
        Object placed = key instanceof Windowed<?> windowed && !sentWithWindow ? windowed.key() : key;
        return Objects.requireNonNull(sent.write(placed, new RecordHeaders()), "The key's serde gave null");
    }

    int partitionOf(byte[] sentKey, int partitions) {
        return placement.partitionOf(sentKey, partitions);
    }

    KeyPlacement placement() {
        return placement;
    }

    private static Serde<?> storedSerde(StoreUse use) {
        Node operator = Objects.requireNonNull(use.operator());
        TableSpec<?, ?, ?> table = use.tableOf(operator.stores().get(0));
        return table != null && !use.isProcessors()
                ? table.keySerde()
                : keySerde(use, operator.parents().get(0));
    }

    /** The serde of the keys that a node passes on. */
    private static Serde<?> keySerde(StoreUse use, Node node) {
        Topic<?, ?> topic = node.source();
        Repartition repartition = node.repartition();
        TableSpec<?, ?, ?> table = node.stores().isEmpty() || node.kind().equals("process")
                ? null
                : use.tableOf(node.stores().get(0));
        if (table != null) {
            return table.kind() == TableSpec.Kind.WINDOWED
                    ? WindowedSerdes.session(table.keySerde())
                    : table.keySerde();
        }
        Serde<?> known =
                topic != null ? topic.keySerde() : repartition != null ? repartition.keySerde() : node.keySerde();
        return known != null ? known : keySerde(use, node.parents().get(0));
    }
}
