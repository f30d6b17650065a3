package io.fluxstreams.internal.topics;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/** Reads or writes a few records with a consumer or producer that is created for that one call. */
final class OneShotClients {
    private static final Duration POLL = Duration.ofMillis(10);

    private OneShotClients() {}

    /**
     * Passes the committed records to {@code stop}, from the given offsets to the current end offsets. Waits for open
     * transactions to end.
     *
     * @return true if it stopped early, because {@code stop} returned true
     */
    static boolean scan(
            AdminCalls cluster, Map<TopicPartition, Long> from, Predicate<ConsumerRecord<byte[], byte[]>> stop) {
        return scan(cluster, from, cluster.logEndOffsets(from.keySet()), stop);
    }

    /** The same, at least as far as the given ends. It gives up only after the startup timeout without progress. */
    static boolean scan(
            AdminCalls cluster,
            Map<TopicPartition, Long> from,
            Map<TopicPartition, Long> to,
            Predicate<ConsumerRecord<byte[], byte[]>> stop) {
        Map<TopicPartition, Long> ends = new HashMap<>(to);
        ends.entrySet().removeIf(end -> end.getValue() <= from.getOrDefault(end.getKey(), 0L));
        if (ends.isEmpty()) {
            return false;
        }
        String what = "read topic " + ends.keySet().iterator().next().topic();
        Map<String, Object> properties = forSetup(cluster.config().restoreConsumer());
        properties.put("auto.offset.reset", "earliest");
        properties.put("fetch.max.wait.ms", (int) POLL.toMillis());
        Consumer<byte[], byte[]> consumer = new KafkaConsumer<>(properties);
        try {
            consumer.assign(List.copyOf(ends.keySet()));
            ends.keySet().forEach(partition -> consumer.seek(partition, from.getOrDefault(partition, 0L)));
            Deadline deadline = cluster.deadline();
            for (long reached = -1; !ends.isEmpty(); ) {
                if (poll(consumer, ends, stop)) {
                    return true;
                }
                // A partition that others go on writing to must not hide one that is stuck.
                long now = ends.keySet().stream().mapToLong(consumer::position).sum();
                if (now != reached) {
                    reached = now;
                    deadline = cluster.deadline();
                } else if (deadline.hasPassed()) {
                    throw cluster.timeout();
                }
            }
            return false;
        } catch (KafkaException e) {
            throw cluster.failure(what, e);
        } finally {
            closeUninterrupted(() -> consumer.close(CloseOptions.timeout(Duration.ZERO)));
        }
    }

    static void write(AdminCalls cluster, List<ProducerRecord<byte[], byte[]>> records) {
        String what = "write to topic " + records.get(0).topic();
        Map<String, Object> properties = forSetup(cluster.config().plainProducer());
        properties.put("max.block.ms", cluster.config().startupTimeout().toMillis());
        Producer<byte[], byte[]> producer = new KafkaProducer<>(properties);
        try {
            List<Future<RecordMetadata>> sent =
                    records.stream().map(producer::send).toList();
            sent.forEach(answer -> cluster.await(what, answer));
        } catch (KafkaException e) {
            throw cluster.failure(what, e);
        } finally {
            closeUninterrupted(() -> producer.close(Duration.ofSeconds(1)));
        }
    }

    /** Returns true if a record stops the scan. Otherwise removes the ends that have been reached. */
    private static boolean poll(
            Consumer<byte[], byte[]> consumer,
            Map<TopicPartition, Long> ends,
            Predicate<ConsumerRecord<byte[], byte[]>> stop) {
        for (ConsumerRecord<byte[], byte[]> record : consumer.poll(POLL)) {
            if (stop.test(record)) {
                return true;
            }
        }
        ends.entrySet().removeIf(end -> consumer.position(end.getKey()) >= end.getValue());
        return false;
    }

    static Map<String, Object> forSetup(Map<String, Object> given) {
        Map<String, Object> properties = new HashMap<>(given);
        properties.put("client.id", given.get("client.id") + "-setup");
        properties.put("enable.metrics.push", false);
        return properties;
    }

    /** Clears the interrupt flag meanwhile, because a client refuses to close on an interrupted thread. */
    private static void closeUninterrupted(Runnable close) {
        boolean interrupted = Thread.interrupted();
        close.run();
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
