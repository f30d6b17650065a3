package io.fluxstreams.internal.topics;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.topics.Manifest.Entry;
import io.fluxstreams.internal.topics.Manifest.Role;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.TopicExistsException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Makes the brokers ready for a plan. Any number of instances may do so at once, and any may die in the middle. */
final class TopicSetup {
    private static final Logger LOG = LoggerFactory.getLogger(TopicSetup.class);
    private static final int MAX_SURVEYS = 4;

    private final AdminCalls cluster;
    private final Plan plan;
    private final ClusterSnapshot survey;
    private final CompatibilityCheck fit;
    private final Map<String, TopicSpec> wanted;

    private TopicSetup(AdminCalls cluster, Plan plan) {
        this.cluster = cluster;
        this.plan = plan;
        survey = new ClusterSnapshot(cluster);
        fit = new CompatibilityCheck(cluster, plan, survey);
        wanted = TopicSpec.of(plan);
    }

    /** Creates what is missing, or refuses with every reason and changes nothing. */
    static void prepare(AdminCalls cluster, Plan plan) {
        List<String> before = List.of();
        for (int attempt = 1; ; attempt++) {
            TopicSetup setup = new TopicSetup(cluster, plan);
            List<String> problems = setup.fit.problems();
            if (problems.isEmpty()) {
                setup.apply();
                return;
            }
            // What another instance was in the middle of looks different a moment later.
            if (problems.equals(before) || attempt == MAX_SURVEYS) {
                throw new FluxStreamsException(
                        problems.size() == 1
                                ? problems.get(0)
                                : "Application " + plan.applicationId() + " cannot start:\n- "
                                        + String.join("\n- ", problems));
            }
            before = problems;
        }
    }

    private void apply() {
        if (wanted.isEmpty()) {
            return;
        }
        if (survey.manifest.isEmpty()) {
            create(List.of(TopicSpec.manifest(plan.applicationId())));
        }
        Map<String, Entry> known = new TreeMap<>(survey.manifest);
        record(known, claims());
        List<TopicSpec> missing = new ArrayList<>();
        for (TopicSpec want : wanted.values()) {
            if (survey.candidates.containsKey(want.name())) {
                mend(want);
            } else {
                missing.add(want);
            }
        }
        record(known, create(missing));
        startEmptyRepartitions();
    }

    private Map<String, Entry> claims() {
        Map<String, Entry> claims = new TreeMap<>();
        survey.manifest.forEach((name, entry) -> {
            // A repartition that this topology has dropped feeds none of its stores from now on.
            if (entry.role() == Role.REPARTITION && !wanted.containsKey(name)) {
                claims.put(
                        name, new Entry(entry.role(), entry.id(), entry.cargo().without(fit::isWanted)));
            }
        });
        for (TopicSpec want : wanted.values()) {
            TopicDescription topic = survey.candidates.get(want.name());
            if (topic != null && !survey.owns(topic)) {
                LOG.info("Taking over topic {}.", want.name());
            }
            claims.put(want.name(), entry(want, topic == null ? Uuid.ZERO_UUID : topic.topicId()));
        }
        for (Stage stage : plan.stages()) {
            stage.inputs().stream()
                    .filter(input -> !input.repartition())
                    .forEach(input -> claims.put(
                            input.topic(), new Entry(input.source().isTable() ? Role.TABLE_INPUT : Role.STREAM_INPUT)));
        }
        return claims;
    }

    /** It keeps the stores that only another version has, so that a rollback does not make them seem to join later. */
    private Entry entry(TopicSpec want, Uuid id) {
        RepartitionContents before = survey.manifest
                .getOrDefault(want.name(), new Entry(want.role()))
                .cargo();
        return new Entry(want.role(), id, want.cargo().withStoresOf(before.without(fit::isWanted)));
    }

    private void record(Map<String, Entry> known, Map<String, Entry> entries) {
        entries.entrySet().removeAll(known.entrySet());
        Manifest.write(cluster, entries);
        known.putAll(entries);
    }

    /** Returns once every partition has a leader. */
    private Map<String, Entry> create(Collection<TopicSpec> topics) {
        cluster.admin()
                .createTopics(topics.stream()
                        .map(want -> want.toNewTopic(cluster.config()))
                        .toList())
                .values()
                .forEach((name, answer) -> cluster.awaitUnless(
                        TopicExistsException.class,
                        "create topic " + name + " with this replication.factor and these topic. settings",
                        answer));
        Map<String, Entry> created = new TreeMap<>();
        List<TopicPartition> partitions = new ArrayList<>();
        for (TopicSpec want : topics) {
            TopicDescription topic = cluster.describe(want.name());
            if (topic.partitions().size() != want.partitions()) {
                throw new FluxStreamsException("Another instance has just created topic " + want.name() + " with "
                        + topic.partitions().size() + " partitions, where this one needs " + want.partitions()
                        + ". Run the same topology on every instance.");
            }
            partitions.addAll(AdminCalls.partitionsOf(topic));
            created.put(want.name(), entry(want, topic.topicId()));
        }
        cluster.ends(partitions);
        return created;
    }

    private void mend(TopicSpec want) {
        Config actual = fit.configOf(want.name());
        Map<String, String> changes = want.essentials(cluster.config());
        changes.entrySet().removeIf(change -> {
            ConfigEntry entry = actual.get(change.getKey());
            return entry == null
                    || change.getValue().equals(entry.value())
                    || (change.getKey().equals("max.message.bytes")
                            && Long.parseLong(entry.value())
                                    > cluster.config().taskSettings().maxRecordBytes());
        });
        if (changes.isEmpty()) {
            return;
        }
        LOG.info("Setting {} on topic {}.", changes, want.name());
        List<AlterConfigOp> operations = changes.entrySet().stream()
                .map(e -> new AlterConfigOp(new ConfigEntry(e.getKey(), e.getValue()), AlterConfigOp.OpType.SET))
                .toList();
        cluster.await(
                "set " + changes + " on topic " + want.name(),
                cluster.admin()
                        .incrementalAlterConfigs(
                                Map.of(new ConfigResource(ConfigResource.Type.TOPIC, want.name()), operations))
                        .all());
    }

    /**
     * A task with state and no offsets refuses to run, since they may have expired. But where state gets a new
     * repartition topic, as in a takeover, nothing in that topic has been counted yet.
     */
    private void startEmptyRepartitions() {
        if (survey.committed.isEmpty() || survey.group.isLive()) {
            return;
        }
        List<TopicPartition> unread = new ArrayList<>();
        for (TopicSpec want : wanted.values()) {
            for (int partition = 0; want.role() == Role.REPARTITION && partition < want.partitions(); partition++) {
                unread.add(new TopicPartition(want.name(), partition));
            }
        }
        unread.removeAll(survey.committed.keySet());
        Map<TopicPartition, Long> ends = cluster.ends(unread);
        ends.values().removeIf(end -> end > 0);
        // This is refused only if another instance has done the same, and joined.
        cluster.commit(ends);
    }
}
