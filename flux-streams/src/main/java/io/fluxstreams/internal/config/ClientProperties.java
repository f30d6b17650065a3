package io.fluxstreams.internal.config;

import io.fluxstreams.config.Guarantee;
import io.fluxstreams.config.Settings;
import io.fluxstreams.internal.config.catalog.SettingCatalog;
import io.fluxstreams.internal.config.catalog.SettingPrefix;
import java.util.Map;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** Each Kafka client's properties: defaults chosen for speed, then the user's, then those that the engine relies on. */
final class ClientProperties {
    private static final long MIB = 1 << 20;
    private static final int KAFKA_BATCH_BYTES = 16 * 1024;
    private static final long HEAP = Runtime.getRuntime().maxMemory();

    private final Settings settings;
    private final String clientId;
    private final MemoryLimits limits;

    ClientProperties(Settings settings, String clientId, MemoryLimits limits) {
        this.settings = settings;
        this.clientId = clientId;
        this.limits = limits;
    }

    Map<String, Object> mainConsumer(int lanes) {
        Map<String, Object> p = consumer(SettingPrefix.MAIN_CONSUMER, "consumer", lanes * limits.applications());
        // A resumed partition waits for the fetch that is under way.
        p.putIfAbsent("fetch.max.wait.ms", 25);
        p.putIfAbsent("isolation.level", "read_committed");
        p.putIfAbsent("session.timeout.ms", (int) Math.max(10_000, 3 * number(p, "heartbeat.interval.ms", 0)));
        boolean shared = limits.applications() > 1;
        if (shared) {
            // The heartbeat thread wakes at this rate, which adds up over many idle applications.
            p.putIfAbsent("retry.backoff.ms", 500);
        }
        // Members learn of a rebalance from their next heartbeat.
        p.putIfAbsent("heartbeat.interval.ms", (int)
                Math.min(shared ? 1000 : 500, number(p, "session.timeout.ms", 10_000) / 3));
        p.put("group.id", settings.applicationId());
        p.put("group.protocol", "classic");
        SettingCatalog.GROUP_INSTANCE_ID.find(settings.asMap()).ifPresent(id -> p.put("group.instance.id", id));
        return p;
    }

    Map<String, Object> reader(SettingPrefix scope, String role) {
        Map<String, Object> p = consumer(scope, role, 1);
        p.putIfAbsent("fetch.max.wait.ms", 100);
        // Not for the main consumer, whose heartbeat thread would wake at this rate.
        p.putIfAbsent("retry.backoff.ms", 20);
        p.put("isolation.level", "read_committed");
        p.remove("group.id");
        return p;
    }

    Map<String, Object> producer(int committers) {
        Map<String, Object> p = producer("producer", 100, 256 * 1024);
        // Every partition written to holds a whole batch. When memory runs out, batches are sent early.
        p.putIfAbsent("buffer.memory", Math.max(2 * maxRequestBytes(), producerBytes() / committers));
        if (settings.guarantee() == Guarantee.EXACTLY_ONCE) {
            // There is no use in delivering a record after its transaction has timed out.
            long timeout = transactionTimeout();
            p.putIfAbsent("transaction.timeout.ms", (int) timeout);
            p.putIfAbsent(
                    "request.timeout.ms", (int) (Math.min(timeout, number(p, "delivery.timeout.ms", timeout)) / 2));
            long least = number(p, "request.timeout.ms", 0) + number(p, "linger.ms", 0);
            p.putIfAbsent("delivery.timeout.ms", (int) clamp(least, timeout, Integer.MAX_VALUE));
        }
        return p;
    }

    Map<String, Object> plainProducer() {
        Map<String, Object> p = producer("sender", 1, 64 * 1024);
        p.putIfAbsent("buffer.memory", Math.max(2 * maxRequestBytes(), Math.min(32 * MIB, producerBytes())));
        return p;
    }

    Map<String, Object> admin() {
        return common(SettingPrefix.ADMIN, "admin");
    }

    long transactionTimeout() {
        return number(SettingPrefix.PRODUCER.select(settings.asMap()), "transaction.timeout.ms", 10_000);
    }

    long maxRequestBytes() {
        Map<String, Object> given = SettingPrefix.PRODUCER.select(settings.asMap());
        return Math.min(number(given, "max.request.size", MIB), number(given, "buffer.memory", Long.MAX_VALUE));
    }

    /** Gives the fallback if the property is absent or not a number, as a config provider's placeholder is. */
    static long number(Map<String, Object> properties, String name, long fallback) {
        try {
            return Long.parseLong(String.valueOf(properties.get(name)));
        } catch (NumberFormatException e) {
            return fallback;
        }
    }

    /** For one of so many consumers, which divide the default size of a fetch among them. */
    private Map<String, Object> consumer(SettingPrefix scope, String role, int consumers) {
        Map<String, Object> p = common(scope, role);
        long fetchBytes = clamp(HEAP / 16, 4 * MIB, 50 * MIB);
        p.putIfAbsent("max.poll.records", 5000);
        p.putIfAbsent("fetch.max.bytes", (int) Math.max(MIB, fetchBytes / consumers));
        p.putIfAbsent("receive.buffer.bytes", -1);
        p.put("enable.auto.commit", false);
        p.put("allow.auto.create.topics", false);
        p.put("auto.offset.reset", "none");
        p.put("key.deserializer", ByteArrayDeserializer.class);
        p.put("value.deserializer", ByteArrayDeserializer.class);
        return p;
    }

    private Map<String, Object> producer(String role, int linger, int batchBytes) {
        Map<String, Object> p = common(SettingPrefix.PRODUCER, role);
        p.putIfAbsent("linger.ms", linger);
        // Kafka's own default fits every topic that other producers can write to.
        long largestBatch = ClientVersion.CURRENT.splitsBelowBatchSize() ? batchBytes : KAFKA_BATCH_BYTES;
        p.putIfAbsent("batch.size", (int)
                Math.min(clamp(producerBytes() / 128, KAFKA_BATCH_BYTES, largestBatch), maxRequestBytes()));
        p.putIfAbsent("send.buffer.bytes", -1);
        // A transaction that follows closely on the last is told to retry.
        p.putIfAbsent("retry.backoff.ms", 5);
        p.remove("transactional.id");
        p.put("enable.idempotence", true);
        p.put("acks", "all");
        p.put("key.serializer", ByteArraySerializer.class);
        p.put("value.serializer", ByteArraySerializer.class);
        return p;
    }

    private Map<String, Object> common(SettingPrefix scope, String role) {
        Map<String, Object> p = scope.select(settings.asMap());
        p.putIfAbsent("bootstrap.servers", settings.bootstrapServers());
        p.putIfAbsent("client.id", clientId + "-" + role);
        return p;
    }

    private long producerBytes() {
        return limits.producerBytes() / limits.applications();
    }

    static long clamp(long value, long min, long max) {
        return Math.max(min, Math.min(max, value));
    }
}
