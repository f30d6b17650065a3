package io.fluxstreams.internal.topics;

import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.ReplayRequest;
import io.fluxstreams.internal.replay.TopicAccess;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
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
        String topic = ReplayRequest.topicOf(applicationId);
        if (endOffsets(topic).isEmpty()) {
            TopicSpec spec = new TopicSpec(topic, 1, Manifest.Role.KEY_VALUE, false, RepartitionContents.NONE);
            cluster.awaitUnless(
                    TopicExistsException.class,
                    "create topic " + topic + ", compacted and with one partition",
                    cluster.admin()
                            .createTopics(List.of(spec.toNewTopic(cluster.config())))
                            .all());
            cluster.logEndOffsets(AdminCalls.partitionsOf(cluster.describe(topic)));
        }
        OneShotClients.write(
                cluster,
                requests.stream()
                        .map(request -> new ProducerRecord<>(
                                topic, 0, request.timestamp(), request.key(), request.value(), request.headers()))
                        .toList());
    }

    /** A reset marks the manifest under the manifest's own name, and ends by deleting that mark. */
    @Override
    public long lastResetAt() {
        String manifest = Manifest.topicOf(applicationId);
        byte[] mark = manifest.getBytes(StandardCharsets.UTF_8);
        AtomicLong time = new AtomicLong();
        if (!endOffsets(manifest).isEmpty()) {
            scan(Map.of(new TopicPartition(manifest, 0), 0L), record -> {
                if (Arrays.equals(record.key(), mark)) {
                    time.set(record.timestamp());
                }
                return false;
            });
        }
        return time.get();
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
