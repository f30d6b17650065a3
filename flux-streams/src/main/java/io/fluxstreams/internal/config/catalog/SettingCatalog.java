package io.fluxstreams.internal.config.catalog;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/** Every setting of the application's own, with its legal values and default. docs/settings.md says what each does. */
public final class SettingCatalog {
    private static final Map<String, Setting<?>> ALL = new LinkedHashMap<>();
    private static final long MIB = 1 << 20;
    private static final long HEAP = Runtime.getRuntime().maxMemory();

    public static final Setting<String> APPLICATION_ID = unset("application.id", SettingType.NAME, "required");
    public static final Setting<String> BOOTSTRAP_SERVERS =
            unset("bootstrap.servers", SettingType.HOST_PORTS, "required");
    public static final Setting<String> CLIENT_ID =
            unset("client.id", SettingType.TEXT, "the application id and a suffix");
    public static final Setting<String> GUARANTEE =
            fixed("processing.guarantee", SettingType.oneOf("exactly_once_v2", "at_least_once"), "exactly_once_v2");
    public static final Setting<String> OFFSET_RESET =
            fixed("auto.offset.reset", SettingType.oneOf("earliest", "latest", "none"), "earliest");
    public static final Setting<Duration> COMMIT_INTERVAL = millis("commit.interval.ms", 0, 100);
    public static final Setting<Duration> COMMIT_SPACING = millis("commit.spacing.ms", 0, 5);
    public static final Setting<Integer> THREADS = computed(
            "num.stream.threads",
            SettingType.count(1, 1024),
            Runtime.getRuntime().availableProcessors(),
            "the cores");

    public static final Setting<Path> STATE_DIR = computed(
            "state.dir",
            SettingType.PATH,
            Path.of(System.getProperty("java.io.tmpdir"), "flux-streams"),
            "flux-streams in the temporary directory");
    public static final Setting<Long> CACHE_BYTES = computed(
            "statestore.cache.max.bytes",
            SettingType.amount("bytes", 0),
            Math.min(HEAP / 4, 512 * MIB),
            "a quarter of the heap, at most 512 MiB");
    public static final Setting<Long> BUFFER_BYTES = computed(
            "buffer.max.bytes",
            SettingType.amount("bytes", 1),
            Math.min(HEAP / 8, 256 * MIB),
            "an eighth of the heap, at most 256 MiB");
    public static final Setting<Long> ROCKSDB_BYTES =
            computed("rocksdb.memory.bytes", SettingType.amount("bytes", 8 * MIB), 256 * MIB, "256 MiB");
    public static final Setting<String> ROCKSDB_OPTIONS =
            computed("rocksdb.options", SettingType.ROCKSDB_OPTIONS, "", "none");
    public static final Setting<Duration> STATE_CLEANUP_DELAY = millis("state.cleanup.delay.ms", 0, 600_000);
    public static final Setting<Path> SNAPSHOT_DIR = unset("state.snapshot.dir", SettingType.PATH_OR_URI, "none");
    public static final Setting<Duration> SNAPSHOT_INTERVAL = millis("state.snapshot.interval.ms", 1, 600_000);
    public static final Setting<Integer> REPLICATION_FACTOR = fixed("replication.factor", SettingType.REPLICAS, -1);
    public static final Setting<Set<String>> OMITTED_TOPIC_CONFIGS =
            unset("internal.topic.omit.configs", SettingType.anyOf(OmittableTopicConfigs.all()), "none");
    public static final Setting<Duration> PURGE_INTERVAL = millis("repartition.purge.interval.ms", 0, 30_000);

    public static final Setting<Set<String>> ACCEPTED_LOSSES =
            computed("repartition.accept.loss", SettingType.NAMES, Set.of(), "none");
    public static final Setting<Set<String>> ACCEPTED_GAPS =
            computed("table.accept.gap", SettingType.NAMES, Set.of(), "none");
    public static final Setting<String> APPLICATION_SERVER = unset("application.server", SettingType.HOST_PORT, "none");
    public static final Setting<String> GROUP_INSTANCE_ID = unset("group.instance.id", SettingType.NAME, "none");
    public static final Setting<Integer> STANDBY_REPLICAS =
            fixed("num.standby.replicas", SettingType.count(0, 1000), 0);
    public static final Setting<Integer> WARMUP_REPLICAS =
            fixed("max.warmup.replicas", SettingType.count(1, Integer.MAX_VALUE), 2);
    public static final Setting<Long> RECOVERY_LAG =
            fixed("acceptable.recovery.lag", SettingType.amount("records", 0), 10_000L);
    public static final Setting<Duration> PROBING_INTERVAL = millis("probing.rebalance.interval.ms", 1, 600_000);
    public static final Setting<Duration> STARTUP_TIMEOUT = millis("startup.timeout.ms", 1, 30_000);
    public static final Setting<Duration> STALL_TIMEOUT = millis("stall.timeout.ms", 1, 60_000);
    public static final Setting<String> READINESS =
            fixed("health.readiness", SettingType.oneOf("running", "started"), "running");
    public static final Setting<String> TRACING_FOLLOW =
            fixed("tracing.follow", SettingType.oneOf("sampled", "all"), "sampled");
    public static final Setting<Double> TRACING_START =
            computed("tracing.start.probability", SettingType.PROBABILITY, 0.0, "0");

    public static final Setting<String> ERROR_POLICY =
            fixed("error.policy", SettingType.oneOf("fail", "skip", "dead_letter", "retry"), "fail");
    public static final Setting<String> RETRY_ON = unset("error.retry.on", SettingType.FAILURES, "none");
    public static final Setting<String> DEAD_LETTER_TOPIC =
            unset("errors.dead.letter.queue.topic.name", SettingType.NAME, "none");

    public static final Setting<String> INPUT_ORDER =
            fixed("input.order", SettingType.oneOf("timestamp", "arrival"), "timestamp");
    public static final Setting<Duration> WATERMARK_INTERVAL = millis("time.marker.interval.ms", 1, 200);
    public static final Setting<Duration> IDLE_AFTER = millis("time.idle.after.ms", 0, 2000);
    public static final Setting<Duration> IDLE_TIMEOUT = unset("time.idle.timeout.ms", SettingType.millis(1), "off");
    public static final Setting<Duration> MAX_FUTURE = unset("time.max.future.ms", SettingType.millis(0), "off");

    /** Other names for the above, each overriding the ones before it. */
    static final Map<String, Setting<?>> ALIASES = new LinkedHashMap<>();

    static {
        ALIASES.put("consumer.auto.offset.reset", OFFSET_RESET);
        ALIASES.put("main.consumer.auto.offset.reset", OFFSET_RESET);
        ALIASES.put("consumer.group.instance.id", GROUP_INSTANCE_ID);
        ALIASES.put("main.consumer.group.instance.id", GROUP_INSTANCE_ID);
    }

    private SettingCatalog() {}

    /** By name, in the order above. */
    public static Map<String, Setting<?>> all() {
        return Collections.unmodifiableMap(ALL);
    }

    private static Setting<Duration> millis(String name, long min, long fallback) {
        return computed(name, SettingType.millis(min), Duration.ofMillis(fallback), Long.toString(fallback));
    }

    private static <T> Setting<T> fixed(String name, SettingType<T> type, T fallback) {
        return computed(name, type, fallback, fallback.toString());
    }

    private static <T> Setting<T> computed(String name, SettingType<T> type, T fallback, String text) {
        return add(new Setting<>(name, type, fallback, text));
    }

    private static <T> Setting<T> unset(String name, SettingType<T> type, String text) {
        return add(new Setting<>(name, type, null, text));
    }

    private static <T> Setting<T> add(Setting<T> setting) {
        ALL.put(setting.name(), setting);
        return setting;
    }
}
