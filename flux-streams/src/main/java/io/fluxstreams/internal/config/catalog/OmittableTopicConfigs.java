package io.fluxstreams.internal.config.catalog;

import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;

/** The settings of internal topics that can be left to the cluster, where its policy refuses the usual values. */
public final class OmittableTopicConfigs {
    private static final String EXPIRY =
            "a repartitioned record can be deleted unread, which stops the instance until it is reset";

    private static final Map<String, String> RISKS = Map.of(
            "segment.bytes", "topics may take more disk, and stores longer to restore",
            "message.timestamp.before.max.ms", "a record older than the cluster allows stops the instance",
            "message.timestamp.after.max.ms", "a record further ahead than the cluster allows stops the instance",
            "retention.ms", EXPIRY,
            "retention.bytes", EXPIRY);

    private OmittableTopicConfigs() {}

    /** What can happen without a setting. */
    public static String riskOf(String setting) {
        return Objects.requireNonNull(RISKS.get(setting), setting);
    }

    /** Those that validated settings leave out. */
    public static Set<String> omittedBy(Map<String, Object> values) {
        return new TreeSet<>(SettingCatalog.OMITTED_TOPIC_CONFIGS.find(values).orElse(Set.of()));
    }

    static Set<String> all() {
        return new TreeSet<>(RISKS.keySet());
    }
}
