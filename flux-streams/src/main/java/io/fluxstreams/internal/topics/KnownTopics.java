package io.fluxstreams.internal.topics;

import io.fluxstreams.internal.config.EngineConfig;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.retry.Retry;

/**
 * Checks that a topic exists, once for each topic and without blocking. Otherwise a producer would wait a minute for a
 * missing topic, and delay every record behind it. Thread-safe.
 */
public final class KnownTopics implements AutoCloseable {
    private static final int RETRIES = 20;
    private static final Retry RETRY_WHILE_UNKNOWN = Retry.fixedDelay(
                    RETRIES, AdminCalls.NEW_TOPIC_WAIT.dividedBy(RETRIES))
            .filter(UnknownTopicOrPartitionException.class::isInstance)
            .onRetryExhaustedThrow((retry, last) -> last.failure());

    private final AdminCalls cluster;
    private final Map<String, Mono<Void>> lookups = new ConcurrentHashMap<>();

    /** Blocks while it makes its client, but does not wait for the brokers. */
    public KnownTopics(EngineConfig config, AdminClients clients) {
        cluster = new AdminCalls(config, clients);
    }

    /** Completes if the topic exists, at once if that is known. A failure is not remembered. */
    public Mono<Void> require(String topic) {
        return Mono.defer(() -> lookups.computeIfAbsent(
                topic, name -> lookUp(name).doOnError(failure -> forget(name)).cache()));
    }

    /** Makes the next {@link #require} ask again. */
    public void forget(String topic) {
        lookups.remove(topic);
    }

    @Override
    public void close() {
        cluster.close();
    }

    private Mono<Void> lookUp(String topic) {
        DescribeTopicsOptions options = new DescribeTopicsOptions().timeoutMs((int)
                Math.min(Integer.MAX_VALUE, cluster.config().startupTimeout().toMillis()));
        return Mono.fromCompletionStage(() -> cluster.admin()
                        .describeTopics(List.of(topic), options)
                        .allTopicNames()
                        .toCompletionStage())
                .subscribeOn(Schedulers.boundedElastic())
                .retryWhen(RETRY_WHILE_UNKNOWN)
                .onErrorMap(failure -> failure instanceof UnknownTopicOrPartitionException
                        ? ClusterAdmin.missing(topic)
                        : cluster.failure("describe topic " + topic, failure))
                .then();
    }
}
