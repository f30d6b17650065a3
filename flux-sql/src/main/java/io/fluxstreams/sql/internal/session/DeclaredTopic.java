package io.fluxstreams.sql.internal.session;

import io.fluxstreams.sql.internal.catalog.Options;
import io.fluxstreams.sql.internal.catalog.Source;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A topic as the statements describe it.
 *
 * @param partitions null if they do not say
 * @param partitionsLike the topic whose partition count this should have, if they do not say
 * @param replicas null for the brokers' default
 */
public record DeclaredTopic(
        String name,
        @Nullable Integer partitions,
        @Nullable String partitionsLike,
        @Nullable Short replicas,
        Map<String, String> config) {
    private static final int MOST_PARTITIONS = 10_000;

    /**
     * The topic of a new source.
     *
     * @param like that of a query's leftmost source
     * @param known what was known of it before
     */
    static DeclaredTopic of(
            Source source,
            Options options,
            @Nullable Duration retention,
            @Nullable DeclaredTopic like,
            @Nullable DeclaredTopic known) {
        String name = Objects.requireNonNull(source.topic());
        Long partitions = options.number("PARTITIONS", 1, MOST_PARTITIONS);
        Long replicas = options.number("REPLICAS", 1, Short.MAX_VALUE);
        Map<String, String> config = config(source, options, retention);
        if (known != null
                && known.partitions != null
                && partitions != null
                && known.partitions != partitions.intValue()) {
            throw options.at("PARTITIONS")
                    .error("The topic " + name + " has " + known.partitions + " partitions. Remove PARTITIONS.");
        }
        if (known != null && (known.partitions != null || partitions == null)) {
            return known;
        }
        Short copies = replicas != null ? (Short) replicas.shortValue() : like == null ? null : like.replicas;
        if (partitions != null) {
            return new DeclaredTopic(name, partitions.intValue(), null, copies, config);
        }
        return like == null
                ? new DeclaredTopic(name, null, null, copies, config)
                : new DeclaredTopic(
                        name,
                        like.partitions,
                        like.partitionsLike == null ? like.name : like.partitionsLike,
                        copies,
                        config);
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
