package io.fluxstreams.benchmarks;

import io.fluxstreams.samples.host.WholeTopic;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * The practical limit: a consumer, a {@code HashMap} and a producer on one thread, at least once, with no changelog and
 * no repartition. Its state would not survive a restart.
 */
final class BareLoop {
    /** What a job does in the loop. */
    interface Logic {
        /** Takes a row of the table topic, before any input. */
        default void load(ConsumerRecord<byte[], byte[]> row) {}

        void process(ConsumerRecord<byte[], byte[]> record, Output output);

        /** Writes what was held back, before a commit. */
        default void flush(Output output) {}
    }

    interface Output {
        void send(byte[] key, byte[] value);
    }

    /** Counts keys, and writes the counts that have changed before each commit. */
    abstract static class Counting<K> implements Logic {
        private static final class Row {
            private final byte[] key;
            private long count;
            private boolean changed;

            Row(byte[] key) {
                this.key = key;
            }
        }

        final Map<K, Row> rows = new HashMap<>();
        private final List<Row> changed = new ArrayList<>();
        private final Function<K, Row> newRow;

        Counting(Function<K, byte[]> serializer) {
            newRow = key -> new Row(serializer.apply(key));
        }

        final void count(K key) {
            Row row = rows.computeIfAbsent(key, newRow);
            row.count++;
            if (!row.changed) {
                row.changed = true;
                changed.add(row);
            }
        }

        @Override
        public void flush(Output output) {
            for (Row row : changed) {
                row.changed = false;
                output.send(
                        row.key,
                        ByteBuffer.allocate(Long.BYTES).putLong(row.count).array());
            }
            changed.clear();
        }
    }

    private BareLoop() {}

    /** Never returns. The settings are those of the engines. */
    static void run(Comparison job, Job.Topics topics, Map<String, String> settings) {
        Logic logic = job.bare().orElseThrow();
        long interval = Long.parseLong(Objects.requireNonNull(settings.get("commit.interval.ms"))) * 1_000_000;
        Map<String, Object> reading = client(settings, "consumer.");
        Map<String, Object> member = new HashMap<>(reading);
        member.put("group.id", settings.get("application.id"));
        member.put("enable.auto.commit", false);
        try (var consumer = new KafkaConsumer<>(member, new ByteArrayDeserializer(), new ByteArrayDeserializer());
                var producer = new KafkaProducer<>(
                        client(settings, "producer."), new ByteArraySerializer(), new ByteArraySerializer())) {
            // A failed send shows as a wrong result.
            @SuppressWarnings("FutureReturnValueIgnored")
            Output output = (key, value) -> producer.send(new ProducerRecord<>(topics.output(), key, value));
            boolean loaded = job.table().isEmpty();
            consumer.subscribe(List.of(topics.input()));
            boolean uncommitted = false;
            for (long committed = System.nanoTime(); ; ) {
                ConsumerRecords<byte[], byte[]> records = consumer.poll(Duration.ofMillis(50));
                if (!loaded && !records.isEmpty()) {
                    WholeTopic.read(reading, topics.table(), logic::load);
                    loaded = true;
                }
                for (ConsumerRecord<byte[], byte[]> record : records) {
                    logic.process(record, output);
                }
                uncommitted |= !records.isEmpty();
                if (uncommitted && (System.nanoTime() - committed >= interval || isCaughtUp(consumer))) {
                    logic.flush(output);
                    producer.flush();
                    consumer.commitSync();
                    uncommitted = false;
                    committed = System.nanoTime();
                }
            }
        }
    }

    private static boolean isCaughtUp(KafkaConsumer<?, ?> consumer) {
        return consumer.assignment().stream()
                .allMatch(partition -> consumer.currentLag(partition).orElse(1) == 0);
    }

    private static Map<String, Object> client(Map<String, String> settings, String prefix) {
        Map<String, Object> config = new HashMap<>();
        config.put("bootstrap.servers", settings.get("bootstrap.servers"));
        settings.forEach((key, value) -> {
            if (key.startsWith(prefix)) {
                config.put(key.substring(prefix.length()), value);
            }
        });
        return config;
    }
}
