package io.fluxstreams.internal.operator.table;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.format.CompositeSerdes;
import io.fluxstreams.internal.format.SerdeTraits;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.record.StreamRecord;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.jspecify.annotations.Nullable;

/**
 * A row with its position in an {@link OrderedIndex}. It is written as a pair of the two.
 *
 * @param row null where only the position is needed, to remove the entry
 */
@SuppressWarnings("ArrayRecordComponent")
public record IndexEntry<E>(byte[] position, @Nullable E row) {
    public static <E> Serde<IndexEntry<E>> serde(Serde<E> rows) {
        return CompositeSerdes.pairOf(Serdes.ByteArray(), rows, IndexEntry::new, IndexEntry::position, IndexEntry::row);
    }

    /**
     * A table's key serde, for use beside the keys of a group. A schema registry may allow one key schema for each topic,
     * so it is given the topic's name with {@code -row}.
     */
    public static <K> Serde<K> rowKeys(Serde<K> keys) {
        return SerdeTraits.ignoresTopic(keys)
                ? SerdeTraits.forKeys(keys)
                : Serdes.serdeFrom(
                        (topic, key) -> TopicCodec.forKeys(keys, topic + "-row").write(key),
                        (topic, bytes) ->
                                TopicCodec.forKeys(keys, topic + "-row").read(bytes));
    }

    /**
     * Ends the task after a change of an index has failed, unless the error policy tries it again. Later changes build on
     * this one, so it cannot be dropped.
     */
    public static RuntimeException stop(
            OperatorContext context, String table, StreamRecord<?, ?> record, Exception cause) {
        context.fail(record, Phase.PROCESSING, cause);
        return context.abort(new FluxStreamsException(
                "Table '" + table + "' cannot store a change: " + cause
                        + ". Dropping it would leave the table wrong for"
                        + " good, so it is not dropped and not committed. Mend the serde, or make the rows smaller.",
                cause));
    }
}
