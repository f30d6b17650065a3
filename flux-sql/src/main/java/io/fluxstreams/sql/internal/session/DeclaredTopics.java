package io.fluxstreams.sql.internal.session;

import io.fluxstreams.record.TopicDefinition;
import io.fluxstreams.sql.internal.catalog.Options;
import io.fluxstreams.sql.internal.catalog.Source;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Works out how the topic of a new source would be created. */
final class DeclaredTopics {
    private static final int MOST_PARTITIONS = 10_000;

    private DeclaredTopics() {}

    /**
     * The topic of a new source.
     *
     * @param like that of a query's leftmost source
     * @param known what was known of it before
     */
    static TopicDefinition of(
            Source source,
            Options options,
            @Nullable Duration retention,
            @Nullable TopicDefinition like,
            @Nullable TopicDefinition known) {
        String name = Objects.requireNonNull(source.topic());
        Long partitions = options.number("PARTITIONS", 1, MOST_PARTITIONS);
        Long replicas = options.number("REPLICAS", 1, Short.MAX_VALUE);
        Map<String, String> config = config(source, options, retention);
        if (known != null
                && known.partitions() != null
                && partitions != null
                && known.partitions() != partitions.intValue()) {
            throw options.at("PARTITIONS")
                    .error("The topic " + name + " has " + known.partitions() + " partitions. Remove PARTITIONS.");
        }
        if (known != null && (known.partitions() != null || (partitions == null && like == null))) {
            return known;
        }
        Short copies =
                replicas != null ? (Short) replicas.shortValue() : like == null ? null : like.replicationFactor();
        if (partitions != null) {
            return new TopicDefinition(name, partitions.intValue(), null, copies, config);
        }
        return like == null
                ? new TopicDefinition(name, null, null, copies, config)
                : new TopicDefinition(name, like.partitions(), like.name(), copies, config);
    }

    private static Map<String, String> config(Source source, Options options, @Nullable Duration retention) {
        String policy = options.text("CLEANUP_POLICY");
        if (policy == null) {
            policy = !source.isTable() ? "delete" : source.window() == null ? "compact" : "compact,delete";
        }
        policy = policy.toLowerCase(Locale.ROOT).replace(" ", "");
        if (!Set.of("delete", "compact", "compact,delete", "delete,compact").contains(policy)) {
            throw options.at("CLEANUP_POLICY").error("CLEANUP_POLICY is 'delete', 'compact' or 'compact,delete'.");
        }
        Long millis = options.number("RETENTION_MS", -1, Long.MAX_VALUE);
        if (millis == null && retention != null) {
            millis = retention.toMillis();
        }
        return millis == null
                ? Map.of("cleanup.policy", policy)
                : Map.of("cleanup.policy", policy, "retention.ms", millis.toString());
    }
}
