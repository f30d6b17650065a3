package io.fluxstreams.internal.kafka;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import org.apache.kafka.common.ClusterResource;
import org.apache.kafka.common.ClusterResourceListener;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the records of a recreated topic from readers whose offsets belong to the old one.
 *
 * <p>Kafka's consumer fetches by topic id. When a topic is recreated, it takes the new id from its next metadata update,
 * and fetches on at the old offset without a word. So only a metadata update can bring records of another topic. After
 * each, the readers hold back what they fetch until the cluster has confirmed their ids. Updates are rare: the consumer
 * asks for one every few minutes, and when leaders or topics change.
 *
 * <p>Used on the poll thread.
 */
final class TopicIdCheck {
    private static final Logger LOG = LoggerFactory.getLogger(TopicIdCheck.class);
    private static final Duration RETRY_INTERVAL = Duration.ofMillis(200);

    /** What is known of one topic. Its readers share it, so a reader that is opened again need not wait. */
    static final class Status {
        private final ExpectedTopic topic;
        private long confirmedAt;
        private long nextAttempt = System.nanoTime();
        private boolean asking;
        private boolean warned;
        private @Nullable TopicRecreatedException failure;

        private Status(ExpectedTopic topic) {
            this.topic = topic;
            this.confirmedAt = topic.id().equals(Uuid.ZERO_UUID) ? Long.MAX_VALUE : -1;
        }

        /** Whether what was fetched after so many metadata updates is known to be of the expected topic. */
        boolean confirms(long updates) {
            return updates <= confirmedAt;
        }
    }

    /** The consumer tells its deserializers of every metadata update, on any of its threads. */
    private final class KeyDeserializer extends ByteArrayDeserializer implements ClusterResourceListener {
        @Override
        public void onUpdate(ClusterResource cluster) {
            updates.incrementAndGet();
        }
    }

    private final AtomicLong updates = new AtomicLong();
    private final Map<ExpectedTopic, Status> statuses = new HashMap<>();
    private final Executor pollThread;

    TopicIdCheck(Executor pollThread) {
        this.pollThread = pollThread;
    }

    /** The consumer must use this for its keys. */
    Deserializer<byte[]> keyDeserializer() {
        return new KeyDeserializer();
    }

    /** How many metadata updates the consumer has had. */
    long updates() {
        return updates.get();
    }

    Status statusOf(ExpectedTopic topic) {
        return statuses.computeIfAbsent(topic, Status::new);
    }

    /** Passes the answers so far on to the readers, and asks about the topics that are in doubt. */
    void run(Collection<PartitionReader> readers) {
        long now = updates();
        List<Status> due = new ArrayList<>();
        for (PartitionReader reader : readers) {
            Status status = reader.topicStatus();
            if (status.failure != null) {
                reader.fail(status.failure);
                continue;
            }
            reader.releaseConfirmed();
            if (!status.confirms(now) && !status.asking && System.nanoTime() - status.nextAttempt >= 0) {
                status.asking = true;
                due.add(status);
            }
        }
        if (!due.isEmpty()) {
            statuses.values()
                    .retainAll(
                            readers.stream().map(PartitionReader::topicStatus).collect(Collectors.toSet()));
            due.stream()
                    .collect(Collectors.groupingBy(status -> status.topic.cluster()))
                    .forEach((cluster, topics) -> ask(cluster, topics, now));
        }
    }

    private void ask(TopicIds cluster, List<Status> topics, long askedAt) {
        Set<String> names = topics.stream().map(status -> status.topic.name()).collect(Collectors.toSet());
        var unused = cluster.topicIds(names)
                .whenCompleteAsync(
                        (ids, failure) -> topics.forEach(status -> onAnswer(
                                status, failure == null ? ids.get(status.topic.name()) : null, failure, askedAt)),
                        pollThread);
    }

    private static void onAnswer(Status status, @Nullable Uuid id, @Nullable Throwable failure, long askedAt) {
        ExpectedTopic topic = status.topic;
        status.asking = false;
        if (id == null) {
            status.nextAttempt = System.nanoTime() + RETRY_INTERVAL.toNanos();
            if (!status.warned) {
                status.warned = true;
                LOG.warn(
                        "Reading of topic {} waits until the brokers confirm its id: {}",
                        topic.name(),
                        failure == null ? "they do not know the topic." : Causes.describe(failure));
            }
        } else if (ExpectedTopic.differ(topic.id(), id)) {
            status.failure = new TopicRecreatedException(topic.name(), topic.id(), id);
        } else {
            status.confirmedAt = askedAt;
            status.warned = false;
        }
    }
}
