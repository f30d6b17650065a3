package io.fluxstreams.samples.host;

import static java.util.function.Function.identity;
import static java.util.stream.Collectors.toMap;

import io.fluxstreams.error.FluxStreamsException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells, from the brokers alone, when a running application has committed the results of all its input. That is when no
 * topic that its group reads, repartition topics included, has a record beyond the group's offset.
 */
public final class GroupProgress implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(GroupProgress.class);
    private static final Duration REPORT = Duration.ofSeconds(30);
    private static final Duration POLL = Duration.ofMillis(50);
    private static final Duration RECHECK = Duration.ofMillis(500);
    private static final Duration QUIET = Duration.ofSeconds(5);

    /** A gap this small in a partition may be nothing but transaction markers. */
    private static final long SMALL_GAP = 20;

    private final Admin admin;
    private final Consumer<byte[], byte[]> reader;
    private final String group;
    private final Set<TopicPartition> partitions = new HashSet<>();
    private long reported = System.nanoTime();

    /** Watches a group. The settings say how a consumer reaches the brokers. */
    public GroupProgress(Admin admin, Map<String, Object> connection, String group) {
        Map<String, Object> config = new HashMap<>(connection);
        config.put("isolation.level", "read_committed");
        config.put("auto.offset.reset", "earliest");
        config.put("fetch.max.wait.ms", 10);
        this.admin = admin;
        this.reader = new KafkaConsumer<>(config, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        this.group = group;
    }

    /**
     * Waits until everything is committed, and returns the {@link System#nanoTime} at which the last commit was seen.
     *
     * @param patience how long the group may go without a commit
     * @param check runs between looks, and throws if waiting has become pointless
     */
    public long awaitDrained(Duration patience, Runnable check) throws InterruptedException {
        Map<TopicPartition, Long> last = Map.of();
        long changed = System.nanoTime();
        long checked = changed;
        while (true) {
            check.run();
            long now = System.nanoTime();
            try {
                Map<TopicPartition, Long> committed = committed();
                if (!committed.equals(last)) {
                    last = committed;
                    changed = System.nanoTime();
                }
                if (changed > checked || now - checked > RECHECK.toNanos()) {
                    checked = System.nanoTime();
                    if (isDrained(committed, now - changed > QUIET.toNanos())) {
                        return changed;
                    }
                }
            } catch (ExecutionException e) {
                Throwable cause = e.getCause();
                if (!(cause instanceof RetriableException || cause instanceof GroupIdNotFoundException)) {
                    throw new FluxStreamsException("Cannot follow the group " + group + ": " + cause, cause);
                }
            }
            if (now - changed > patience.toNanos()) {
                throw new FluxStreamsException("The application " + group + " has committed nothing for "
                        + patience.toSeconds() + " s and is not done. See its log for the cause.");
            }
            Thread.sleep(POLL.toMillis());
        }
    }

    @Override
    public void close() {
        // The consumer refuses to close on an interrupted thread.
        boolean interrupted = Thread.interrupted();
        reader.close();
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private Map<TopicPartition, Long> committed() throws ExecutionException, InterruptedException {
        return admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata().get().entrySet().stream()
                .filter(entry -> entry.getValue() != null)
                .collect(toMap(Map.Entry::getKey, entry -> entry.getValue().offset()));
    }

    /** The ends are read after the offsets, so they include whatever the committed input led to. */
    private boolean isDrained(Map<TopicPartition, Long> committed, boolean quiet)
            throws ExecutionException, InterruptedException {
        if (!learnPartitions()) {
            return false;
        }
        Map<TopicPartition, Long> unsettled = new HashMap<>();
        long behind = 0;
        for (var end : admin.listOffsets(partitions.stream().collect(toMap(identity(), any -> OffsetSpec.latest())))
                .all()
                .get()
                .entrySet()) {
            long gap = end.getValue().offset() - committed.getOrDefault(end.getKey(), 0L);
            if (gap > 0) {
                behind += gap;
                unsettled.put(end.getKey(), end.getValue().offset());
            }
        }
        if (System.nanoTime() - reported > REPORT.toNanos()) {
            reported = System.nanoTime();
            LOG.info("{} has about {} records to go", group, behind);
        }
        return behind == 0
                || ((behind <= SMALL_GAP * unsettled.size() || quiet) && holdNoRecords(committed, unsettled));
    }

    private boolean learnPartitions() throws ExecutionException, InterruptedException {
        if (partitions.isEmpty()) {
            for (ConsumerGroupDescription description :
                    admin.describeConsumerGroups(List.of(group)).all().get().values()) {
                if (description.groupState() == GroupState.STABLE) {
                    description.members().stream()
                            .flatMap(member -> member.assignment().topicPartitions().stream())
                            .map(TopicPartition::topic)
                            .distinct()
                            .flatMap(topic -> reader.partitionsFor(topic).stream())
                            .forEach(info -> partitions.add(new TopicPartition(info.topic(), info.partition())));
                }
            }
        }
        return !partitions.isEmpty();
    }

    private boolean holdNoRecords(Map<TopicPartition, Long> from, Map<TopicPartition, Long> ends) {
        reader.assign(ends.keySet());
        ends.keySet().forEach(partition -> reader.seek(partition, from.getOrDefault(partition, 0L)));
        long deadline = System.nanoTime() + QUIET.toNanos();
        while (System.nanoTime() < deadline && reader.poll(Duration.ofMillis(5)).isEmpty()) {
            if (ends.entrySet().stream().allMatch(end -> reader.position(end.getKey()) >= end.getValue())) {
                return true;
            }
        }
        return false;
    }
}
