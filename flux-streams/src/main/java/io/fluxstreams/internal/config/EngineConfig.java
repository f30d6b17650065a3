package io.fluxstreams.internal.config;

import io.fluxstreams.config.Guarantee;
import io.fluxstreams.config.Settings;
import io.fluxstreams.internal.setting.Catalog;
import io.fluxstreams.internal.setting.Scope;
import io.fluxstreams.internal.task.TaskSettings;
import io.fluxstreams.record.OffsetReset;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** One instance's settings with their defaults. Each map of client properties is new, and the caller's to add to. */
public final class EngineConfig {
    /** The brokers' default limit on a batch. */
    private static final int DEFAULT_MESSAGE_BYTES = 1_048_588;
    /** More than the framing of a batch with one record. */
    private static final int RECORD_OVERHEAD = 256;

    private final Settings settings;
    private final Map<String, Object> values;
    private final String clientId;
    private final MeterRegistry meters;
    private final ClientProperties clients;

    private EngineConfig(Settings settings) {
        this.settings = settings;
        values = settings.asMap();
        clientId = Catalog.CLIENT_ID
                .find(values)
                .orElseGet(() -> settings.applicationId() + "-"
                        + Integer.toHexString(ThreadLocalRandom.current().nextInt()));
        meters = Objects.requireNonNullElseGet(settings.meterRegistry(), SimpleMeterRegistry::new);
        clients = new ClientProperties(settings, clientId);
    }

    public static EngineConfig of(Settings settings) {
        return new EngineConfig(settings);
    }

    public String applicationId() {
        return settings.applicationId();
    }

    public String bootstrapServers() {
        return settings.bootstrapServers();
    }

    public String clientId() {
        return clientId;
    }

    public boolean exactlyOnce() {
        return settings.guarantee() == Guarantee.EXACTLY_ONCE;
    }

    /** The root, which several applications may share. */
    public Path stateDir() {
        return Catalog.STATE_DIR.get(values);
    }

    public int threads() {
        return Catalog.THREADS.get(values);
    }

    public int standbyReplicas() {
        return Catalog.STANDBY_REPLICAS.get(values);
    }

    public int maxWarmupReplicas() {
        return Catalog.WARMUP_REPLICAS.get(values);
    }

    public long acceptableRecoveryLag() {
        return Catalog.RECOVERY_LAG.get(values);
    }

    public Duration probingRebalanceInterval() {
        return Catalog.PROBING_INTERVAL.get(values);
    }

    public @Nullable String applicationServer() {
        return settings.applicationServer();
    }

    public @Nullable String groupInstanceId() {
        return Catalog.GROUP_INSTANCE_ID.find(values).orElse(null);
    }

    /** Of internal topics; -1 for the brokers' default. */
    public int replicationFactor() {
        return Catalog.REPLICATION_FACTOR.get(values);
    }

    public long cacheBytes() {
        return Catalog.CACHE_BYTES.get(values);
    }

    public long bufferBytes() {
        return Catalog.BUFFER_BYTES.get(values);
    }

    public long rocksDbBytes() {
        return Catalog.ROCKSDB_BYTES.get(values);
    }

    public Duration stateCleanupDelay() {
        return Catalog.STATE_CLEANUP_DELAY.get(values);
    }

    public Duration purgeInterval() {
        return Catalog.PURGE_INTERVAL.get(values);
    }

    public Duration startupTimeout() {
        return Catalog.STARTUP_TIMEOUT.get(values);
    }

    public Duration stallTimeout() {
        return Catalog.STALL_TIMEOUT.get(values);
    }

    public Duration transactionTimeout() {
        return Duration.ofMillis(clients.transactionTimeout());
    }

    public Duration heartbeatInterval() {
        return Duration.ofMillis(ClientProperties.number(mainConsumer(), "heartbeat.interval.ms", Integer.MAX_VALUE));
    }

    public OffsetReset offsetReset() {
        return OffsetReset.valueOf(Catalog.OFFSET_RESET.get(values).toUpperCase(Locale.ROOT));
    }

    public MeterRegistry meters() {
        return meters;
    }

    public TaskSettings taskSettings() {
        long batchLimit = ClientProperties.number(Scope.TOPIC.select(values), "max.message.bytes", Long.MAX_VALUE);
        return new TaskSettings(
                Catalog.COMMIT_INTERVAL.get(values),
                Catalog.COMMIT_SPACING.get(values),
                (int) Math.max(0, Math.min(clients.maxRequestBytes(), batchLimit) - RECORD_OVERHEAD),
                settings.errorPolicy(),
                Catalog.MARKER_INTERVAL.get(values),
                Catalog.IDLE_AFTER.get(values),
                Catalog.IDLE_TIMEOUT.find(values).orElse(null),
                Catalog.MAX_FUTURE.find(values).orElse(null));
    }

    /** What the settings ask of every internal topic. These take any record that the producer can send. */
    public Map<String, String> topicProperties() {
        Map<String, String> properties = new HashMap<>();
        if (clients.maxRequestBytes() > DEFAULT_MESSAGE_BYTES) {
            properties.put("max.message.bytes", Long.toString(clients.maxRequestBytes()));
        }
        Scope.TOPIC.select(values).forEach((name, value) -> properties.put(name, value.toString()));
        return properties;
    }

    /** For the group's consumer. It never resets an offset by itself, and has no assignor yet. */
    public Map<String, Object> mainConsumer() {
        return clients.mainConsumer();
    }

    /** For reading changelogs, outside any group. */
    public Map<String, Object> restoreConsumer() {
        return clients.reader(Scope.RESTORE_CONSUMER, "restore");
    }

    /** For reading the topics of global tables, outside any group. */
    public Map<String, Object> globalConsumer() {
        return clients.reader(Scope.GLOBAL_CONSUMER, "global");
    }

    /** For the committer, which flushes. It has no transactional id yet. */
    public Map<String, Object> producer() {
        return clients.producer();
    }

    /** For records that are sent one by one, outside any transaction. */
    public Map<String, Object> plainProducer() {
        return clients.plainProducer();
    }

    public Map<String, Object> admin() {
        return clients.admin();
    }
}
