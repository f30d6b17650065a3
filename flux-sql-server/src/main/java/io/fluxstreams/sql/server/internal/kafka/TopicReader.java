package io.fluxstreams.sql.server.internal.kafka;

import io.fluxstreams.query.internal.http.Problem;
import io.fluxstreams.sql.server.internal.config.Refusal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;

/** Reads the committed records of one topic, outside any group. One thread uses an instance. */
public final class TopicReader implements AutoCloseable {
    /** Which records to read. */
    public enum Range {
        /** Those that the topic now holds. */
        PAST,
        /** Those that are written from now on. */
        FUTURE,
        ALL
    }

    private static final Duration POLL = Duration.ofMillis(200);
    private static final Duration CHECK = Duration.ofSeconds(5);

    private final KafkaConsumer<byte[], byte[]> consumer;
    private final Map<TopicPartition, Long> ends;
    private final boolean bounded;
    private final Brokers brokers;
    private final Brokers.TopicFacts facts;
    private long checkedAt = System.nanoTime();

    /** Fixes the positions before it returns. */
    public TopicReader(Brokers brokers, String topic, Range range) {
        Brokers.TopicFacts found = brokers.describe(List.of(topic)).get(topic);
        if (found == null) {
            throw new Refusal(
                    Refusal.BAD_STATEMENT, "There is no topic " + Problem.quote(topic) + ". SHOW TOPICS lists them.");
        }
        this.brokers = brokers;
        facts = found;
        List<TopicPartition> partitions = found.all();
        bounded = range == Range.PAST;
        ends = bounded ? brokers.logEnds(partitions) : brokers.ends(partitions);
        Map<TopicPartition, Long> from = range == Range.FUTURE ? ends : brokers.starts(partitions);
        consumer = brokers.consumer();
        consumer.assign(partitions);
        from.forEach(consumer::seek);
    }

    /** The next records, or none after a short wait. */
    public List<RawRecord> poll() {
        List<RawRecord> records = new ArrayList<>();
        for (ConsumerRecord<byte[], byte[]> record : consumer.poll(POLL)) {
            if (!bounded
                    || record.offset()
                            < ends.getOrDefault(new TopicPartition(record.topic(), record.partition()), 0L)) {
                records.add(RawRecord.of(record));
            }
        }
        return records;
    }

    /** Fails if the topic has been deleted or has gained partitions, of which a consumer says nothing. It seldom asks. */
    public void requireSameTopic() {
        if (System.nanoTime() - checkedAt > CHECK.toNanos()) {
            Brokers.TopicFacts now = brokers.describe(List.of(facts.name())).get(facts.name());
            checkedAt = System.nanoTime();
            if (now == null || !now.id().equals(facts.id()) || now.partitions() != facts.partitions()) {
                throw new Refusal(
                        Refusal.FAILED, "The topic " + facts.name() + " has been deleted, or has more partitions now.");
            }
        }
    }

    /** Whether the past has been read, if that is all that was asked for. */
    public boolean isDone() {
        if (!bounded) {
            return false;
        }
        List<TopicPartition> done = ends.entrySet().stream()
                .filter(end -> consumer.position(end.getKey()) >= end.getValue())
                .map(Map.Entry::getKey)
                .toList();
        consumer.pause(done);
        return done.size() == ends.size();
    }

    /** The offset that it reads next in a partition. */
    public long position(TopicPartition partition) {
        return consumer.position(partition);
    }

    /** Waits for no fetch, and works on an interrupted thread too. */
    @Override
    public void close() {
        boolean interrupted = Thread.interrupted();
        try {
            consumer.close(CloseOptions.timeout(Duration.ZERO));
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
