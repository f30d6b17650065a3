package io.fluxstreams.config;

import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.config.catalog.PropertiesFile;
import io.fluxstreams.internal.config.catalog.RetryRules;
import io.fluxstreams.internal.config.catalog.SettingCatalog;
import io.fluxstreams.internal.config.catalog.SettingPrefix;
import io.fluxstreams.internal.config.catalog.ValidatedSettings;
import io.fluxstreams.record.OffsetReset;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An application's settings, and those of its Kafka clients. Immutable.
 *
 * <pre>{@code
 * Settings settings = Settings.builder("orders", "localhost:9092")
 *         .stateDir(Path.of("/var/lib/orders"))
 *         .set("producer.compression.type", "lz4")
 *         .build();
 * }</pre>
 *
 * <p>Names are those of Kafka Streams. Settings are checked when they are made: a wrong value, a misspelt name or a
 * client setting that would break the guarantee throws a {@link FluxStreamsException} that lists every such problem.
 * Secrets appear in no message, nor in {@link #toString()}.
 */
public final class Settings {
    private static final Logger LOG = LoggerFactory.getLogger(Settings.class);

    private final ValidatedSettings checked;
    private final @Nullable MeterRegistry meterRegistry;
    private final @Nullable ObservationRegistry observationRegistry;

    /** The policy that was given as an object, whose rules and delays no setting can hold. */
    private final @Nullable ErrorPolicy givenPolicy;

    private Settings(ValidatedSettings checked, Builder builder) {
        this.checked = checked;
        this.givenPolicy = builder.givenPolicy;
        this.meterRegistry = builder.meterRegistry;
        this.observationRegistry = builder.observationRegistry;
    }

    /**
     * Starts from the two required settings.
     *
     * @param applicationId names the consumer group, and prefixes the internal topics
     * @param bootstrapServers one or more {@code HOST:PORT}, separated by commas
     */
    public static Builder builder(String applicationId, String bootstrapServers) {
        return new Builder()
                .set(SettingCatalog.APPLICATION_ID.name(), applicationId)
                .set(SettingCatalog.BOOTSTRAP_SERVERS.name(), bootstrapServers);
    }

    /** Takes settings by name. Values are text, or of their natural type. */
    public static Settings from(Map<String, ?> values) {
        return new Builder().setAll(values).build();
    }

    /** Takes settings by name, as Kafka Streams does. */
    public static Settings from(Properties properties) {
        return from(PropertiesFile.toMap(properties));
    }

    /** Reads a {@code .properties} file in UTF-8, UTF-16 or ISO 8859-1. Blocks while it does. */
    public static Settings load(Path file) {
        return from(PropertiesFile.read(file));
    }

    /** A builder that starts from these settings. */
    public Builder toBuilder() {
        Builder builder = new Builder().setAll(asMap());
        builder.meterRegistry = meterRegistry;
        builder.observationRegistry = observationRegistry;
        builder.givenPolicy = givenPolicy;
        return builder;
    }

    /** The value of {@code application.id}. */
    public String applicationId() {
        return SettingCatalog.APPLICATION_ID.get(asMap());
    }

    /** The value of {@code bootstrap.servers}. */
    public String bootstrapServers() {
        return SettingCatalog.BOOTSTRAP_SERVERS.get(asMap());
    }

    /** The value of {@code processing.guarantee}. */
    public Guarantee guarantee() {
        return SettingCatalog.GUARANTEE.get(asMap()).equals("at_least_once")
                ? Guarantee.AT_LEAST_ONCE
                : Guarantee.EXACTLY_ONCE;
    }

    /** The value of {@code application.server}, if it is set. */
    public @Nullable String applicationServer() {
        return SettingCatalog.APPLICATION_SERVER.find(asMap()).orElse(null);
    }

    /** What becomes of a record that fails. */
    public ErrorPolicy errorPolicy() {
        ErrorPolicy policy = givenPolicy != null ? givenPolicy : namedPolicy();
        return SettingCatalog.RETRY_ON
                .find(asMap())
                .map(failures -> RetryRules.addTo(policy, failures))
                .orElse(policy);
    }

    private ErrorPolicy namedPolicy() {
        return switch (SettingCatalog.ERROR_POLICY.get(asMap())) {
            case "retry" -> ErrorPolicy.retry();
            case "skip" -> ErrorPolicy.skip();
            case "dead_letter" -> ErrorPolicy.deadLetter(SettingCatalog.DEAD_LETTER_TOPIC.get(asMap()));
            default -> ErrorPolicy.fail();
        };
    }

    /** The registry that was given for the application's metrics, if any. */
    public @Nullable MeterRegistry meterRegistry() {
        return meterRegistry;
    }

    /** The registry that was given for tracing, if any. */
    public @Nullable ObservationRegistry observationRegistry() {
        return observationRegistry;
    }

    /** The settings that were given and are not ignored, without defaults. Secrets are included: do not log it. */
    public Map<String, Object> asMap() {
        return checked.values();
    }

    /**
     * A new map of properties for a Kafka {@code Admin} of your own, such as one that creates the application's topics:
     * the brokers' address, and those given settings that reach the admin client. Secrets are included: do not log it.
     */
    public Map<String, Object> adminProperties() {
        Map<String, Object> properties = SettingPrefix.ADMIN.select(asMap());
        properties.putIfAbsent(SettingCatalog.BOOTSTRAP_SERVERS.name(), bootstrapServers());
        return properties;
    }

    /** What was logged about ignored and unknown settings when these were made. */
    public List<String> warnings() {
        return checked.warnings();
    }

    @Override
    public String toString() {
        return "Settings" + checked;
    }

    /** Collects settings. The last value given for a name counts. Not thread-safe. */
    public static final class Builder {
        private final Map<String, Object> values = new HashMap<>();
        private @Nullable MeterRegistry meterRegistry;
        private @Nullable ObservationRegistry observationRegistry;
        private @Nullable ErrorPolicy givenPolicy;

        private Builder() {}

        /** Gives any setting by name, or with null returns it to its default. */
        public Builder set(String name, @Nullable Object value) {
            String key = ValidatedSettings.normalizeName(Objects.requireNonNull(name, "name"));
            if (key.equals(SettingCatalog.ERROR_POLICY.name()) || key.equals(SettingCatalog.DEAD_LETTER_TOPIC.name())) {
                givenPolicy = null;
            }
            if (value == null) {
                values.remove(key);
            } else {
                values.put(key, value instanceof List<?> list ? List.copyOf(list) : value);
            }
            return this;
        }

        /** Gives several settings by name. */
        public Builder setAll(Map<String, ?> settings) {
            settings.forEach(this::set);
            return this;
        }

        /** Sets {@code processing.guarantee}. The default is exactly once. */
        public Builder guarantee(Guarantee guarantee) {
            return set(
                    SettingCatalog.GUARANTEE.name(),
                    switch (guarantee) {
                        case EXACTLY_ONCE -> "exactly_once_v2";
                        case AT_LEAST_ONCE -> "at_least_once";
                    });
        }

        /** Sets {@code commit.interval.ms}, the longest that results wait for a commit under a backlog. */
        public Builder commitInterval(Duration interval) {
            return set(SettingCatalog.COMMIT_INTERVAL.name(), interval);
        }

        /** Sets {@code state.dir}, where the local stores are kept. */
        public Builder stateDir(Path directory) {
            return set(SettingCatalog.STATE_DIR.name(), directory);
        }

        /** Sets {@code num.stream.threads}, the number of workers that run tasks. */
        public Builder threads(int threads) {
            return set(SettingCatalog.THREADS.name(), threads);
        }

        /** Sets {@code num.standby.replicas}, the spare copies of each task's state on other instances. */
        public Builder standbyReplicas(int replicas) {
            return set(SettingCatalog.STANDBY_REPLICAS.name(), replicas);
        }

        /** Sets {@code replication.factor}, for the internal topics. */
        public Builder replicationFactor(int replicas) {
            return set(SettingCatalog.REPLICATION_FACTOR.name(), replicas);
        }

        /** Sets {@code application.server}, the {@code HOST:PORT} at which other instances can query this one. */
        public Builder applicationServer(String address) {
            return set(SettingCatalog.APPLICATION_SERVER.name(), address);
        }

        /** Sets {@code statestore.cache.max.bytes}, the heap for cached rows of all stores. */
        public Builder cacheBytes(long bytes) {
            return set(SettingCatalog.CACHE_BYTES.name(), bytes);
        }

        /** Sets {@code auto.offset.reset}, for the topics that have no choice of their own. */
        public Builder offsetReset(OffsetReset reset) {
            return set(SettingCatalog.OFFSET_RESET.name(), reset);
        }

        /**
         * Sets {@code error.policy} and {@code errors.dead.letter.queue.topic.name}. The policy's rules and delays are
         * kept beside them, until one of the two is set again.
         */
        public Builder errorPolicy(ErrorPolicy policy) {
            String topic = policy.deadLetterTopic();
            String goesOn = topic != null ? "dead_letter" : policy.retryDelay(1) != null ? "retry" : "skip";
            set(SettingCatalog.ERROR_POLICY.name(), policy.isFatal() ? "fail" : goesOn);
            set(SettingCatalog.DEAD_LETTER_TOPIC.name(), topic);
            givenPolicy = policy;
            return this;
        }

        /** Sends the application's metrics to a registry. */
        public Builder meterRegistry(MeterRegistry registry) {
            meterRegistry = Objects.requireNonNull(registry, "registry");
            return this;
        }

        /**
         * Turns tracing on. Records with a sampled W3C {@code traceparent} header are then observed in each stage and
         * call, and what they cause to be written carries the trace on. The registry needs a tracer's handlers.
         */
        public Builder observationRegistry(ObservationRegistry registry) {
            observationRegistry = Objects.requireNonNull(registry, "registry");
            return this;
        }

        /** Sets {@code health.readiness}, which decides when the instance counts as ready. */
        public Builder readiness(Readiness readiness) {
            return set(SettingCatalog.READINESS.name(), readiness);
        }

        /** Checks the settings, and logs a warning for each that is ignored or unknown. */
        public Settings build() {
            ValidatedSettings checked = new ValidatedSettings(values);
            checked.warnings().forEach(warning -> LOG.warn("{}", warning));
            return new Settings(checked, this);
        }
    }
}
