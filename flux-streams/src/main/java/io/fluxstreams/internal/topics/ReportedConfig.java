package io.fluxstreams.internal.topics;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;

/**
 * The settings of a topic or broker, as far as the cluster shows them. Any of them may be unknown: the user may lack the
 * right to read them, and clusters other than Apache Kafka leave some out.
 */
record ReportedConfig(Config config) {
    static final ReportedConfig UNKNOWN = new ReportedConfig(new Config(List.of()));

    private static final long DEFAULT_DELETE_RETENTION_MILLIS =
            Duration.ofDays(1).toMillis();

    Optional<String> text(String name) {
        return Optional.ofNullable(config.get(name)).map(ConfigEntry::value);
    }

    Optional<Long> number(String name) {
        try {
            return text(name).map(Long::valueOf);
        } catch (NumberFormatException e) {
            return Optional.empty();
        }
    }

    /** Whether the topic has a value of its own, rather than the brokers' default. */
    boolean isSetOnTopic(String name) {
        ConfigEntry entry = config.get(name);
        return entry != null && entry.source() == ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG;
    }

    /** How long compaction keeps a tombstone. A negative value means for ever, and an unknown one Kafka's default. */
    Duration deleteRetention() {
        long millis = number("delete.retention.ms").orElse(DEFAULT_DELETE_RETENTION_MILLIS);
        return Duration.ofMillis(millis < 0 ? Long.MAX_VALUE : millis);
    }

    /** For how many milliseconds a record is safe from compaction. Empty unless the topic is known to be compacted. */
    Optional<Long> compactionLag() {
        return text("cleanup.policy")
                .filter(policy -> policy.contains("compact"))
                .map(policy -> number("min.compaction.lag.ms").orElse(0L));
    }

    /** The limit that is in force. Kafka 3 takes the largest long as "not set", and then applies an older setting. */
    Optional<Long> timestampLimit(String name) {
        return number(name)
                .map(limit -> limit < Long.MAX_VALUE
                        ? limit
                        : number("message.timestamp.difference.max.ms").orElse(limit));
    }
}
