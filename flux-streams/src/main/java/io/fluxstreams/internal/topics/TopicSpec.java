package io.fluxstreams.internal.topics;

import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.internal.topics.Manifest.Role;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.NewTopic;

/**
 * An internal topic that a plan requires.
 *
 * @param table whether it is the changelog of a table that can be queried
 */
record TopicSpec(String name, int partitions, Role role, boolean table, RepartitionContents contents) {
    /** Small, because the active segment is never compacted or purged, and a restore reads all of it. */
    private static final long SEGMENT_BYTES = 50 << 20;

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

    static TopicSpec manifest(String applicationId) {
        return new TopicSpec(Manifest.topicOf(applicationId), 1, Role.KEY_VALUE, false, RepartitionContents.NONE);
    }

    String cleanupPolicy() {
        return role == Role.REPARTITION ? "delete" : "compact";
    }

    /** The topic settings without which the brokers would reject, change or lose records. */
    Map<String, String> requiredConfig(EngineConfig config) {
        Map<String, String> settings = new TreeMap<>();
        settings.put("message.timestamp.type", "CreateTime");
        settings.put("message.timestamp.after.max.ms", Long.toString(Long.MAX_VALUE));
        settings.put("message.timestamp.before.max.ms", Long.toString(Long.MAX_VALUE));
        if (role == Role.REPARTITION) {
            settings.put("retention.ms", "-1");
            settings.put("retention.bytes", "-1");
        }
        Map<String, String> given = config.topicProperties();
        settings.replaceAll((name, value) -> name.endsWith(".max.ms") ? given.getOrDefault(name, value) : value);
        if (given.containsKey("max.message.bytes")) {
            settings.put("max.message.bytes", given.get("max.message.bytes"));
        }
        return settings;
    }

    NewTopic toNewTopic(EngineConfig config) {
        Map<String, String> settings = config.topicProperties();
        long largest = config.taskSettings().maxRecordBytes();
        settings.putIfAbsent("segment.bytes", Long.toString(Math.min(1 << 30, Math.max(SEGMENT_BYTES, 2 * largest))));
        settings.putAll(requiredConfig(config));
        settings.put("cleanup.policy", cleanupPolicy());
        Optional<Short> replicas =
                Optional.of((short) config.replicationFactor()).filter(count -> count > 0);
        return new NewTopic(name, Optional.of(partitions), replicas).configs(settings);
    }
}
