package io.fluxstreams.internal.kafka;

import io.fluxstreams.error.FluxStreamsException;
import org.apache.kafka.common.TopicPartition;

/** The offset to read next is not in the log. */
public final class OffsetGoneException extends FluxStreamsException {
    private static final long serialVersionUID = 1L;

    OffsetGoneException(TopicPartition partition, long offset, Throwable cause) {
        super(
                "Offset " + offset + " is not in topic " + partition.topic() + " partition " + partition.partition()
                        + ": the records were deleted, or the topic was truncated or created anew.",
                cause);
    }
}
