package io.fluxstreams.internal.topics;

import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.format.ReplayRequest;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.internal.topics.Manifest.Role;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.NewTopic;

/**
 * An internal topic that a plan requires.
 *
 * @param table whether it is the changelog of a table that can be queried
 */
public record TopicSpec(String name, int partitions, Role role, boolean table, RepartitionContents contents) {
    /** Small, because the active segment is never compacted or purged, and a restore reads all of it. */
    private static final long SEGMENT_BYTES = 50 << 20;

    /** Not the largest long, which Kafka 3 takes as "not set" and replaces with the brokers' limit. */
    private static final long NO_TIMESTAMP_LIMIT = Long.MAX_VALUE - 1;

    /** A limit on timestamps of at least this, a century, is as good as none. */
    private static final long AMPLE_TIMESTAMP_LIMIT = Duration.ofDays(36_500).toMillis();

    /** Every topic that a plan needs the cluster to keep for it: the internal ones, and then their manifest. */
    public static List<TopicSpec> withManifest(Plan plan) {
        List<TopicSpec> all = new ArrayList<>(of(plan).values());
        if (!all.isEmpty()) {
            all.add(manifest(plan.applicationId()));
        }
        return all;
    }

    static Map<String, TopicSpec> of(Plan plan) {
        Map<String, TableSpec.Kind> kinds = new HashMap<>();
        plan.tables().forEach(table -> kinds.put(table.changelog(plan.applicationId()), table.kind()));
        Map<String, RepartitionContents> contentsByTopic = new HashMap<>();
        plan.stages().stream()
                .flatMap(stage -> stage.inputs().stream())
                .filter(Stage.Input::repartition)
                .forEach(input -> contentsByTopic.put(input.topic(), RepartitionContents.of(input)));
        Map<String, TopicSpec> required = new TreeMap<>();
        for (Plan.InternalTopic topic : plan.internalTopics()) {
            TableSpec.Kind kind = kinds.get(topic.name());
            Role role = !topic.changelog()
                    ? Role.REPARTITION
                    : kind == TableSpec.Kind.WINDOWED ? Role.WINDOWED : Role.KEY_VALUE;
            RepartitionContents contents = contentsByTopic.getOrDefault(topic.name(), RepartitionContents.NONE);
            required.put(topic.name(), new TopicSpec(topic.name(), topic.partitions(), role, kind != null, contents));
        }
        return required;
    }

    public static TopicSpec manifest(String applicationId) {
        return new TopicSpec(Manifest.topicOf(applicationId), 1, Role.KEY_VALUE, false, RepartitionContents.NONE);
    }

    /** The topic of requests to replay dead letters, which only the first request needs. */
    public static TopicSpec replay(String applicationId) {
        return new TopicSpec(ReplayRequest.topicOf(applicationId), 1, Role.KEY_VALUE, false, RepartitionContents.NONE);
    }

    String cleanupPolicy() {
        return role == Role.REPARTITION ? "delete" : "compact";
    }

    /** The settings to create the topic with. */
    public Map<String, String> config(EngineConfig config) {
        Map<String, String> settings = new TreeMap<>(config.topicProperties());
        if (!config.omittedTopicConfigs().contains("segment.bytes")) {
            long largest = config.taskSettings().maxRecordBytes();
            settings.putIfAbsent(
                    "segment.bytes", Long.toString(Math.min(1 << 30, Math.max(SEGMENT_BYTES, 2 * largest))));
        }
        settings.putAll(requiredConfig(config));
        settings.put("cleanup.policy", cleanupPolicy());
        return settings;
    }

    NewTopic toNewTopic(EngineConfig config) {
        Optional<Short> replicas =
                Optional.of((short) config.replicationFactor()).filter(count -> count > 0);
        return new NewTopic(name, Optional.of(partitions), replicas).configs(config(config));
    }

    /** What must be set on an existing topic. A setting that the cluster does not show is left alone. */
    Map<String, String> corrections(EngineConfig config, ReportedConfig actual) {
        Map<String, String> changes = requiredConfig(config);
        changes.entrySet().removeIf(change -> {
            String setting = change.getKey();
            if (setting.equals("max.message.bytes")) {
                return actual.number(setting).orElse(Long.MAX_VALUE)
                        > config.taskSettings().maxRecordBytes();
            }
            if (isTimestampLimit(setting) && !config.topicProperties().containsKey(setting)) {
                return actual.timestampLimit(setting).orElse(Long.MAX_VALUE) >= AMPLE_TIMESTAMP_LIMIT;
            }
            return actual.text(setting).orElse(change.getValue()).equals(change.getValue());
        });
        return changes;
    }

    /** Whether a wrong value makes the brokers reject records, rather than change or delete them unnoticed. */
    static boolean onlyRejects(String setting) {
        return isTimestampLimit(setting) || setting.equals("max.message.bytes");
    }

    private static boolean isTimestampLimit(String setting) {
        return setting.endsWith(".max.ms");
    }

    /** The topic settings without which the brokers would reject, change or lose records. */
    private Map<String, String> requiredConfig(EngineConfig config) {
        Map<String, String> settings = new TreeMap<>();
        settings.put("message.timestamp.type", "CreateTime");
        settings.put("message.timestamp.after.max.ms", Long.toString(NO_TIMESTAMP_LIMIT));
        settings.put("message.timestamp.before.max.ms", Long.toString(NO_TIMESTAMP_LIMIT));
        if (role == Role.REPARTITION) {
            settings.put("retention.ms", "-1");
            settings.put("retention.bytes", "-1");
        }
        settings.keySet().removeAll(config.omittedTopicConfigs());
        config.topicProperties().forEach((setting, value) -> {
            if (settings.containsKey(setting) ? isTimestampLimit(setting) : setting.equals("max.message.bytes")) {
                settings.put(setting, value);
            }
        });
        return settings;
    }
}
