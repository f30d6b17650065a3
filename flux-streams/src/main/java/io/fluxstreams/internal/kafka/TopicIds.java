package io.fluxstreams.internal.kafka;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.Uuid;

/** Asks a cluster for the ids of its topics. */
@FunctionalInterface
public interface TopicIds {
    /** Does not block. A topic that does not exist is left out. Brokers without ids give {@link Uuid#ZERO_UUID}. */
    CompletableFuture<Map<String, Uuid>> topicIds(Set<String> topics);
}
