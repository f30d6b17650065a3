package io.fluxstreams.internal.task;

import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.status.Health;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * What keeps a task from committing. The fields are those of {@link Health.Stall}.
 *
 * @param input null if no input is to blame more than another
 */
public record Obstacle(
        Health.StallCause cause,
        @Nullable Node operator,
        @Nullable TopicPartition input,
        String detail) {
    public Obstacle(Health.StallCause cause, String detail) {
        this(cause, null, null, detail);
    }
}
