package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.record.StreamRecord;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Gives each record of a topic that is read more than once to all its reads. A failure to decode meets the error policy
 * only when the record is taken, so that a dead letter commits with the offset and with what the other reads did.
 */
final class SharedReads {
    private static final class Read {
        final RecordDecoder decoder;
        final Downstream<Object, Object> downstream;

        @Nullable
        StreamRecord<Object, Object> head;

        Read(Stage.Input topic, Node node, Pipeline pipeline) {
            decoder = new RecordDecoder(topic, node, pipeline);
            downstream = pipeline.downstreamOf(node);
        }
    }

    private final Pipeline pipeline;
    private final List<Read> reads;
    private final Read first;
    private final Read leader;
    private long timestamp;

    SharedReads(Stage.Input topic, Pipeline pipeline) {
        List<Node> nodes = topic.reads();
        this.pipeline = pipeline;
        this.reads = nodes.stream().map(node -> new Read(topic, node, pipeline)).toList();
        this.first = reads.get(nodes.indexOf(topic.source()));
        this.leader = reads.get(nodes.indexOf(topic.source().leadingRead()));
    }

    /**
     * Decodes a record for every read, and gives one that stands for them all. It has the leading read's timestamp, or
     * else that of the record before.
     */
    StreamRecord<Object, Object> decode(InputRecord raw) {
        for (Read read : reads) {
            try {
                read.head = read.decoder.decodeOrThrow(raw);
            } catch (Exception e) {
                // It is tried again when it is taken.
                read.head = null;
            }
        }
        timestamp = leader.head == null ? timestamp : leader.head.timestamp();
        return StreamRecord.<Object, Object>of(first.head == null ? null : first.head.key(), null, timestamp)
                .withOrigin(raw);
    }

    /** Whether the record that {@link #decode} gave has the key that the topic's first read sees. */
    boolean hasKey() {
        return first.head != null;
    }

    /** Takes the record that {@link #decode} gave. */
    void forward(StreamRecord<Object, Object> head) {
        InputRecord raw = (InputRecord) Objects.requireNonNull(head.origin());
        for (Read read : reads) {
            StreamRecord<Object, Object> record = read.head != null ? read.head : read.decoder.decodeTaken(raw);
            read.head = null;
            if (record != null) {
                pipeline.rememberPosition(record);
                read.downstream.forward(record);
            }
        }
    }
}
