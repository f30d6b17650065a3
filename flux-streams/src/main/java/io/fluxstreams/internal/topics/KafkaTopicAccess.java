package io.fluxstreams.internal.topics;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.replay.TopicAccess;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TopicExistsException;

/** Reads dead letters and the replay topic, and writes requests to the latter. */
public final class KafkaTopicAccess implements TopicAccess {
    private final AdminCalls cluster;
    private final String applicationId;

    /** Closing this closes the calls. */
    KafkaTopicAccess(AdminCalls cluster) {
        this.cluster = cluster;
        this.applicationId = cluster.config().applicationId();
    }

    public static TopicAccess connect(EngineConfig config) {
        return new KafkaTopicAccess(ConnectionCheck.connect(config));
    }

    @Override
    public Map<TopicPartition, Long> endOffsets(String topic) {
        TopicDescription found = cluster.describe(List.of(topic)).get(topic);
        return found == null ? Map.of() : cluster.logEndOffsets(AdminCalls.partitionsOf(found));
    }

    @Override
    public void scan(Map<TopicPartition, Long> from, Predicate<InputRecord> stop) {
        OneShotClients.scan(
                cluster,
                from,
                record -> stop.test(new InputRecord(
                        new TopicPartition(record.topic(), record.partition()),
                        record.offset(),
                        record.timestamp(),
                        record.key(),
                        record.value(),
                        record.headers())));
    }

    @Override
    public void writeRequests(List<OutputRecord> requests) {
        TopicSpec spec = TopicSpec.replay(applicationId);
        String topic = spec.name();
        if (endOffsets(topic).isEmpty()) {
            cluster.awaitUnless(
                    TopicExistsException.class,
                    "create topic " + topic + ", compacted and with one partition",
                    cluster.admin()
                            .createTopics(List.of(spec.toNewTopic(cluster.config())))
                            .all());
            cluster.logEndOffsets(AdminCalls.partitionsOf(cluster.describe(topic)));
        } else {
            requireCompacted(spec);
        }
        OneShotClients.write(
                cluster,
                requests.stream()
                        .map(request -> new ProducerRecord<>(
                                topic, 0, request.timestamp(), request.key(), request.value(), request.headers()))
                        .toList());
    }

    /** Someone else may have created the topic. */
    private void requireCompacted(TopicSpec spec) {
        String policy = cluster.topicConfig(spec.name()).text("cleanup.policy").orElse(spec.cleanupPolicy());
        if (!policy.equals(spec.cleanupPolicy())) {
            throw new FluxStreamsException("Topic " + spec.name() + " has cleanup.policy=" + policy + ", under which it"
                    + " would forget which letters have been replayed. Set cleanup.policy=compact on it.");
        }
    }

    @Override
    public long lastResetAt() {
        return endOffsets(Manifest.topicOf(applicationId)).isEmpty() ? 0 : Manifest.lastResetAt(cluster, applicationId);
    }

    @Override
    public long wallClock() {
        return System.currentTimeMillis();
    }

    @Override
    public void close() {
        cluster.close();
    }
}
