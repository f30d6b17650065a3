package io.fluxstreams.internal.format;

import java.util.List;
import org.apache.kafka.common.TopicPartition;

/**
 * The next records of one partition. A batch is empty when only the position or the lag has changed.
 *
 * @param position the offset to read next, which lies past any transaction markers that follow the records
 * @param lag how far the readable end lies beyond the position, or {@link #UNKNOWN_LAG}
 */
public record RecordBatch(TopicPartition partition, List<InputRecord> records, long position, long lag) {
    public static final long UNKNOWN_LAG = -1;
}
