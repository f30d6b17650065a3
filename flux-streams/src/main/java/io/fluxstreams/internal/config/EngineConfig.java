package io.fluxstreams.internal.config;

import io.fluxstreams.config.Guarantee;
import io.fluxstreams.config.Readiness;
import io.fluxstreams.config.Settings;
import io.fluxstreams.internal.config.catalog.OmittableTopicConfigs;
import io.fluxstreams.internal.config.catalog.SettingCatalog;
import io.fluxstreams.internal.config.catalog.SettingPrefix;
import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.task.TaskSettings;
import io.fluxstreams.internal.task.Tracing;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.internal.time.TimeSettings;
import io.fluxstreams.record.OffsetReset;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One instance's settings with their defaults. Each map of client properties is new, and the caller's to add to. */
public final class EngineConfig {
    private static final Logger LOG = LoggerFactory.getLogger(EngineConfig.class);

    /** The brokers' default limit on a batch. */
    private static final int DEFAULT_MESSAGE_BYTES = 1_048_588;
    /** More than the framing of a batch with one record. */
    private static final int RECORD_OVERHEAD = 256;

    private final Settings settings;
    private final Map<String, Object> values;
    private final String clientId;
    private final MeterRegistry meters;
    private final MemoryLimits memoryLimits;
    private final ClientProperties clients;

    private EngineConfig(Settings settings, MemoryLimits memoryLimits) {
        this.memoryLimits = memoryLimits;
        this.settings = settings;
        values = settings.asMap();
        clientId = SettingCatalog.CLIENT_ID
                .find(values)
                .orElseGet(() -> settings.applicationId() + "-"
                        + Integer.toHexString(ThreadLocalRandom.current().nextInt()));
        meters = Objects.requireNonNullElseGet(settings.meterRegistry(), SimpleMeterRegistry::new);
        clients = new ClientProperties(settings, clientId, memoryLimits);
    }

    public static EngineConfig of(Settings settings) {
        return new EngineConfig(settings, MemoryLimits.of(settings.asMap()));
    }

    /** For an application whose budgets are those of its shared resources. */
    public static EngineConfig of(Settings settings, MemoryLimits shared) {
        Stream.of(
                        SettingCatalog.CACHE_BYTES,
                        SettingCatalog.BUFFER_BYTES,
                        SettingCatalog.ROCKSDB_BYTES,
                        SettingCatalog.ROCKSDB_OPTIONS)
                .filter(budget -> settings.asMap().containsKey(budget.name()))
                .forEach(budget -> LOG.warn(
                        "{} has no effect on {}, which runs on SharedResources. Set it there.",
                        budget.name(),
                        settings.applicationId()));
        return new EngineConfig(settings, shared);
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
        return SettingCatalog.STATE_DIR.get(values);
    }

    public int threads() {
        return SettingCatalog.THREADS.get(values);
    }

    public int standbyReplicas() {
        return SettingCatalog.STANDBY_REPLICAS.get(values);
    }

    public int maxWarmupReplicas() {
        return SettingCatalog.WARMUP_REPLICAS.get(values);
    }

    public long acceptableRecoveryLag() {
        return SettingCatalog.RECOVERY_LAG.get(values);
    }

    public Duration probingRebalanceInterval() {
        return SettingCatalog.PROBING_INTERVAL.get(values);
    }

    public @Nullable String applicationServer() {
        return settings.applicationServer();
    }

    public @Nullable String groupInstanceId() {
        return SettingCatalog.GROUP_INSTANCE_ID.find(values).orElse(null);
    }

    /** Of internal topics; -1 for the brokers' default. */
    public int replicationFactor() {
        return SettingCatalog.REPLICATION_FACTOR.get(values);
    }

    /** The settings of internal topics that are left to the cluster. */
    public Set<String> omittedTopicConfigs() {
        return OmittableTopicConfigs.omittedBy(values);
    }

    /** The repartition topics whose records a change of topology may lose. */
    public Set<String> acceptedLosses() {
        return SettingCatalog.ACCEPTED_LOSSES.get(values);
    }

    public MemoryLimits memoryLimits() {
        return memoryLimits;
    }

    public long cacheBytes() {
        return memoryLimits.cacheBytes();
    }

    public long bufferBytes() {
        return memoryLimits.bufferBytes();
    }

    public Duration stateCleanupDelay() {
        return SettingCatalog.STATE_CLEANUP_DELAY.get(values);
    }

    /** The root, which several applications may share. */
    public Optional<Path> snapshotDir() {
        return SettingCatalog.SNAPSHOT_DIR.find(values);
    }

    public Duration snapshotInterval() {
        return SettingCatalog.SNAPSHOT_INTERVAL.get(values);
    }

    public Duration purgeInterval() {
        return SettingCatalog.PURGE_INTERVAL.get(values);
    }

    public Duration startupTimeout() {
        return SettingCatalog.STARTUP_TIMEOUT.get(values);
    }

    public Duration stallTimeout() {
        return SettingCatalog.STALL_TIMEOUT.get(values);
    }

    public Readiness readiness() {
        return Readiness.valueOf(SettingCatalog.READINESS.get(values).toUpperCase(Locale.ROOT));
    }

    /** Null if tracing is off. */
    public @Nullable Tracing tracing() {
        ObservationRegistry registry = settings.observationRegistry();
        return registry == null
                ? null
                : new Tracing(
                        registry,
                        settings.applicationId(),
                        SettingCatalog.TRACING_FOLLOW.get(values).equals("all"),
                        SettingCatalog.TRACING_START.get(values),
                        maxRecordBytes());
    }

    public Duration transactionTimeout() {
        return Duration.ofMillis(clients.transactionTimeout());
    }

    public Duration heartbeatInterval() {
        return Duration.ofMillis(ClientProperties.number(mainConsumer(), "heartbeat.interval.ms", Integer.MAX_VALUE));
    }

    public OffsetReset offsetReset() {
        return OffsetReset.valueOf(SettingCatalog.OFFSET_RESET.get(values).toUpperCase(Locale.ROOT));
    }

    public MeterRegistry meters() {
        return meters;
    }

    /** The registry in the settings. Only that one gets the Kafka clients' many metrics. */
    public @Nullable MeterRegistry userMeters() {
        return settings.meterRegistry();
    }

    private int maxRecordBytes() {
        long batchLimit =
                ClientProperties.number(SettingPrefix.TOPIC.select(values), "max.message.bytes", Long.MAX_VALUE);
        return (int) Math.max(0, Math.min(clients.maxRequestBytes(), batchLimit) - RECORD_OVERHEAD);
    }

    public TaskSettings taskSettings() {
        return new TaskSettings(
                SettingCatalog.COMMIT_INTERVAL.get(values),
                SettingCatalog.COMMIT_SPACING.get(values),
                exactlyOnce(),
                maxRecordBytes(),
                settings.errorPolicy(),
                new TimeSettings(
                        Times.millis(SettingCatalog.WATERMARK_INTERVAL.get(values)),
                        Times.millis(SettingCatalog.IDLE_AFTER.get(values)),
                        SettingCatalog.IDLE_TIMEOUT
                                .find(values)
                                .map(Times::millis)
                                .orElse(EventClock.NEVER),
                        SettingCatalog.INPUT_ORDER.get(values).equals("timestamp")),
                SettingCatalog.MAX_FUTURE.find(values).orElse(null),
                SettingCatalog.ACCEPTED_GAPS.get(values),
                tracing());
    }

    /** What the settings ask of every internal topic. These take any record that the producer can send. */
    public Map<String, String> topicProperties() {
        Map<String, String> properties = new HashMap<>();
        if (clients.maxRequestBytes() > DEFAULT_MESSAGE_BYTES) {
            properties.put("max.message.bytes", Long.toString(clients.maxRequestBytes()));
        }
        SettingPrefix.TOPIC.select(values).forEach((name, value) -> properties.put(name, value.toString()));
        return properties;
    }

    /** For the group's consumer. It never resets an offset by itself, and has no assignor yet. */
    public Map<String, Object> mainConsumer() {
        return mainConsumer(1);
    }

    /** For the consumer of one of so many lanes, which divide the default memory among them. */
    public Map<String, Object> mainConsumer(int lanes) {
        return clients.mainConsumer(lanes);
    }

    /** For reading changelogs, outside any group. */
    public Map<String, Object> restoreConsumer() {
        return clients.reader(SettingPrefix.RESTORE_CONSUMER, "restore");
    }

    /** For reading the topics of global tables, outside any group. */
    public Map<String, Object> globalConsumer() {
        return clients.reader(SettingPrefix.GLOBAL_CONSUMER, "global");
    }

    /** For the committer, which flushes. It has no transactional id yet. */
    public Map<String, Object> producer() {
        return producer(1);
    }

    /** For one of so many committers, which divide the default memory among them. */
    public Map<String, Object> producer(int committers) {
        return clients.producer(committers);
    }

    /** For records that are sent one by one, outside any transaction. */
    public Map<String, Object> plainProducer() {
        return clients.plainProducer();
    }

    public Map<String, Object> admin() {
        return clients.admin();
    }

    /** A client's properties with this instance's prefix of its id replaced, so that other applications' can equal them. */
    public Map<String, Object> withClientIdPrefix(Map<String, Object> properties, String prefix) {
        Map<String, Object> copy = new HashMap<>(properties);
        String id = String.valueOf(properties.get("client.id"));
        if (id.startsWith(clientId + "-")) {
            copy.put("client.id", prefix + id.substring(clientId.length()));
        }
        return copy;
    }

    /** A client's properties, with a number after its id if that is taken. */
    public static Map<String, Object> withUniqueClientId(Map<String, Object> properties, Set<String> taken) {
        Map<String, Object> copy = new HashMap<>(properties);
        for (int number = 2; taken.contains(String.valueOf(copy.get("client.id"))); number++) {
            copy.put("client.id", properties.get("client.id") + "-" + number);
        }
        return copy;
    }
}
