package io.fluxstreams.internal.task;

import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Stage;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Feeds a task's inputs to its operators in timestamp order, waiting for an input that lags. */
final class InputMerger {
    private final Map<TopicPartition, InputQueue> queues;
    private final SourceReader[] readers;
    private final Pipeline pipeline;
    private @Nullable Node lastSource;
    private Map<TopicPartition, Long> sealed;

    InputMerger(
            Stage stage,
            int partition,
            Map<TopicPartition, InputQueue> queues,
            Pipeline pipeline,
            @Nullable Duration maxFuture) {
        this.queues = queues;
        this.pipeline = pipeline;
        // Of records with equal timestamps a table's goes first, so that a join sees it.
        this.readers = stage.inputs().stream()
                .filter(input -> partition < input.partitions())
                .sorted(Comparator.comparing(input -> !input.source().isTable()))
                .map(input -> {
                    InputQueue queue = queues.get(new TopicPartition(input.topic(), partition));
                    return new SourceReader(input, Objects.requireNonNull(queue, input.topic()), pipeline, maxFuture);
                })
                .toArray(SourceReader[]::new);
        this.sealed = offsets();
    }

    /** Takes one step with one record; false if the task has to wait. */
    boolean step() {
        SourceReader next = null;
        for (SourceReader reader : readers) {
            if (!reader.hasHead()) {
                boolean read = reader.readHead();
                if (read && !reader.hasHead()) {
                    return true;
                }
                if (!read && !reader.queue().caughtUp()) {
                    return false;
                }
            }
            if (reader.hasHead() && (next == null || reader.headTimestamp() < next.headTimestamp())) {
                next = reader;
            }
        }
        if (next == null || (next.headIsRecord() && pipeline.wakesFirst())) {
            return false;
        }
        if (next.source() != lastSource) {
            if (!pipeline.drainUpstreamOfMerges()) {
                return false;
            }
            lastSource = next.source();
        }
        next.take();
        return true;
    }

    boolean caughtUp() {
        for (SourceReader reader : readers) {
            if (!reader.queue().caughtUp()) {
                return false;
            }
        }
        return true;
    }

    /** Whether an offset has moved since the last seal. */
    boolean moved() {
        return !offsets().equals(sealed);
    }

    Map<TopicPartition, Long> seal() {
        sealed = offsets();
        return sealed;
    }

    private Map<TopicPartition, Long> offsets() {
        Map<TopicPartition, Long> offsets = new HashMap<>();
        queues.forEach((partition, queue) -> offsets.put(partition, queue.offset()));
        return Collections.unmodifiableMap(offsets);
    }
}
