package io.fluxstreams.internal.topics;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.RepartitionFormat;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.topics.Manifest.Role;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/** Finds every reason why a plan must not run on what the brokers hold. Changes nothing. */
final class CompatibilityCheck {
    /** Kafka Streams delays compaction of a versioned store's changelog by its history and this much more. */
    private static final long VERSIONED_LAG_MILLIS = 86_400_000;

    private final AdminCalls cluster;
    private final ClusterSnapshot survey;
    private final Map<String, TopicSpec> wanted;
    private final Map<String, Config> configs = new HashMap<>();
    private final List<String> problems = new ArrayList<>();

    CompatibilityCheck(AdminCalls cluster, Plan plan, ClusterSnapshot survey) {
        this.cluster = cluster;
        this.survey = survey;
        wanted = TopicSpec.of(plan);
        checkOutputs(plan);
        if (isFree()) {
            wanted.values().forEach(this::check);
            checkDropped();
            if (survey.isTakeover()) {
                survey.unclaimed().stream()
                        .filter(topic -> !wanted.containsKey(topic.name()))
                        .forEach(this::checkLeftBehind);
            }
        }
    }

    List<String> problems() {
        return problems;
    }

    Config configOf(String topic) {
        return configs.computeIfAbsent(topic, cluster::configOf);
    }

    boolean isWanted(String store) {
        return wanted.containsKey(StoreSpec.changelog(survey.applicationId, store));
    }

    private void checkOutputs(Plan plan) {
        for (String topic : new TreeSet<>(plan.outputTopics())) {
            if (!survey.topicNames.contains(topic)) {
                problems.add(
                        "Output topic " + topic + " does not exist. Create it, or correct its name in the topology.");
            }
        }
        String deadLetters = cluster.config().taskSettings().errorPolicy().deadLetterTopic();
        if (deadLetters != null && !survey.topicNames.contains(deadLetters)) {
            problems.add("Dead-letter topic " + deadLetters
                    + " does not exist. Create it, or correct errors.dead.letter.queue.topic.name.");
        }
    }

    /** Whether nothing else is at work on the application's topics. */
    private boolean isFree() {
        if (survey.manifest.containsKey(Manifest.topicOf(survey.applicationId))) {
            problems.add("A reset of application " + survey.applicationId + " is under way, or was cut short. Wait"
                    + " for it, or run it again.");
            return false;
        }
        GroupDescription group = survey.group;
        if (group.isForeign() || (group.isLive() && survey.isTakeover() && !wanted.isEmpty())) {
            problems.add("The group " + survey.applicationId + " is live, with members that are not Flux Streams: "
                    + group.describeMembers() + ". Stop them and wait until they have left, which can take their"
                    + " session.timeout.ms, or choose another application.id.");
            return false;
        }
        return true;
    }

    private void check(TopicSpec want) {
        TopicDescription topic = survey.candidates.get(want.name());
        if (topic == null) {
            checkMissing(want);
            return;
        }
        Optional<String> owner = survey.owns(topic) ? Optional.empty() : survey.otherOwner(topic);
        if (owner.isPresent()) {
            problems.add("Topic " + want.name() + " belongs to application " + owner.get() + ". Give the table or"
                    + " operator another name, or choose another application.id.");
            return;
        }
        if (isStranger(want, topic)) {
            problems.add("Topic " + want.name() + " has records, but nothing shows that they are the state of"
                    + " application " + survey.applicationId + ". Give the table another name, or choose another"
                    + " application.id. If Kafka Streams wrote them under this id and its offsets have expired, set"
                    + " the group's offsets with kafka-consumer-groups --reset-offsets.");
            return;
        }
        if (topic.partitions().size() != want.partitions()) {
            problems.add("Topic " + want.name() + " has " + topic.partitions().size() + " partitions, but the topology"
                    + " now needs " + want.partitions() + ", so keys would part from their state. The partition count"
                    + " of a source has changed, or the topology has. Reset the application to process its input"
                    + " again, or keep the old count with repartition(name, "
                    + topic.partitions().size() + ").");
        }
        String policy = setting(want.name(), "cleanup.policy");
        if (!survey.owns(topic) && want.role() != Role.REPARTITION && !canAdopt(want, topic)) {
            refuseStore(want.name());
        } else if (!policy.equals(want.cleanupPolicy())) {
            problems.add("Topic " + want.name() + " has cleanup.policy=" + policy + ", under which it would lose"
                    + " records. Set cleanup.policy=" + want.cleanupPolicy() + " on it, or reset the application.");
        }
        Manifest.Entry entry = survey.manifest.get(want.name());
        if (entry != null && survey.owns(topic)) {
            if (entry.role() != want.role() && !cluster.isEmpty(topic)) {
                problems.add("Changelog " + want.name() + " holds a " + kind(entry.role()) + " table, but the topology"
                        + " now has a " + kind(want.role()) + " one of that name. Give the new table a new name, or"
                        + " reset the application.");
            }
            checkCargo(want.name(), want.cargo(), entry.cargo());
        } else if (want.role() == Role.REPARTITION) {
            checkDrained(topic);
            checkNewCargo(want);
        }
    }

    private void checkNewCargo(TopicSpec want) {
        checkCargo(want.name(), want.cargo(), want.cargo().without(store -> true));
    }

    /** Once tasks ran, they would write new records behind the old, and neither topology could read them all. */
    private void checkCargo(String name, RepartitionContents now, RepartitionContents before) {
        List<String> changes = now.changesSince(before, store -> isWanted(store) && wasCreated(store));
        if (changes.isEmpty()) {
            return;
        }
        TopicDescription topic = survey.candidates.get(name);
        String change = "Repartition topic " + name + " " + String.join(" and ", changes);
        String cure = "Stop the input, run the previous topology until its lag is zero, and stop all its instances."
                + " Or reset the application.";
        if (survey.group.isLive()) {
            problems.add(change + ", but the previous topology still runs on " + survey.group.describeMembers() + ". "
                    + cure + " " + GroupDescription.LINGERING);
        } else if (topic != null && hasUnread(topic, record -> !isTimeMarker(record))) {
            problems.add(change + ", but it has unread records. " + cure);
        }
    }

    private boolean wasCreated(String store) {
        Manifest.Entry entry = survey.manifest.get(StoreSpec.changelog(survey.applicationId, store));
        return entry != null && entry.wasCreated();
    }

    /** Claiming somebody else's topic would write into it, and let a reset delete it. */
    private boolean isStranger(TopicSpec want, TopicDescription topic) {
        return want.role() != Role.REPARTITION
                && !survey.manifest.containsKey(want.name())
                && !survey.hasUnrecordedPast()
                && !cluster.isEmpty(topic);
    }

    private void checkMissing(TopicSpec want) {
        Manifest.Entry entry = survey.manifest.get(want.name());
        String create = " create the topic with " + want.partitions() + " partitions and cleanup.policy="
                + want.cleanupPolicy() + ".";
        if (entry != null && entry.wasCreated() && !survey.committed.isEmpty()) {
            problems.add("Topic " + want.name() + " has been deleted, and the application would go on without what it"
                    + " held. Reset the application to rebuild it. To accept the loss," + create);
        } else if (want.table() && want.role() == Role.KEY_VALUE && survey.isTakeover()) {
            problems.add("Kafka Streams left no changelog " + want.name() + ", so that table would start empty. Give"
                    + " it the name of the store that it replaces. A store without a changelog, such as a source table"
                    + " under topology.optimization, cannot carry over: use a new application.id. To start it empty,"
                    + create);
        } else if (want.role() == Role.REPARTITION) {
            checkNewCargo(want);
        }
    }

    private void checkDropped() {
        survey.manifest.forEach((name, entry) -> {
            TopicDescription topic = survey.candidates.get(name);
            if (entry.role() != Role.REPARTITION || wanted.containsKey(name) || topic == null) {
                return;
            }
            if (hasUnread(topic, record -> !isTimeMarker(record))) {
                problems.add("Repartition topic " + name + " has unread records, but the topology no longer reads it."
                        + " Run the previous topology until it has caught up, or reset the application. If only a"
                        + " source's partition count has changed, keep the topic with repartition(\"" + nameIn(name)
                        + "\", "
                        + topic.partitions().size() + "). To give those records up, delete the topic.");
            } else {
                checkCargo(name, entry.cargo().without(this::isWanted), entry.cargo());
            }
        });
    }

    private void checkLeftBehind(TopicDescription topic) {
        if (!topic.name().endsWith("-changelog")) {
            checkDrained(topic);
            return;
        }
        if (cluster.isEmpty(topic)) {
            return;
        }
        if (isKeyValue(topic.name())) {
            problems.add("Kafka Streams' changelog " + topic.name() + " has state, but the topology has no store named "
                    + nameIn(topic.name()) + ". If it is a key-value table, give ours that name. The buffers of joins"
                    + " and suppress cannot carry over. To give its state up, delete the topic.");
        } else {
            refuseStore(topic.name());
        }
    }

    private boolean canAdopt(TopicSpec want, TopicDescription topic) {
        return (want.role() == Role.KEY_VALUE && isKeyValue(want.name())) || cluster.isEmpty(topic);
    }

    private boolean isKeyValue(String changelog) {
        String lag = setting(changelog, "min.compaction.lag.ms");
        boolean versioned = !lag.isEmpty()
                && Long.parseLong(lag) >= VERSIONED_LAG_MILLIS
                && configOf(changelog).get("min.compaction.lag.ms").source()
                        == ConfigEntry.ConfigSource.DYNAMIC_TOPIC_CONFIG;
        return !versioned && setting(changelog, "cleanup.policy").equals("compact");
    }

    private void refuseStore(String changelog) {
        problems.add("The store " + nameIn(changelog) + " cannot carry over: only a key-value store, with"
                + " cleanup.policy=compact, carries over into a key-value table, and window, session, join and"
                + " versioned stores do not. Use a new application.id to rebuild it from the input. To give its state"
                + " up, delete topic " + changelog + ".");
    }

    private void checkDrained(TopicDescription topic) {
        if (hasUnread(topic, record -> true)) {
            problems.add("Repartition topic " + topic.name() + " has unread records that Flux Streams did not write."
                    + " Stop the input, run the Kafka Streams application until its lag is zero, and stop it again.");
        }
    }

    /** An offset can trail the end by transaction markers and aborted records alone, so this reads to be sure. */
    private boolean hasUnread(TopicDescription topic, Predicate<ConsumerRecord<byte[], byte[]>> counts) {
        List<TopicPartition> partitions = AdminCalls.partitionsOf(topic);
        Map<TopicPartition, Long> from = cluster.starts(partitions);
        cluster.stableCommitted(partitions).forEach((partition, at) -> from.merge(partition, at.offset(), Math::max));
        return OneShotClients.scan(cluster, from, counts);
    }

    private static boolean isTimeMarker(ConsumerRecord<byte[], byte[]> record) {
        TopicPartition partition = new TopicPartition(record.topic(), record.partition());
        try {
            return RepartitionFormat.marker(new InputRecord(partition, record.offset(), 0, null, record.value(), null))
                    != null;
        } catch (FluxStreamsException unknownFormat) {
            return false;
        }
    }

    private String setting(String topic, String name) {
        ConfigEntry entry = configOf(topic).get(name);
        return entry == null || entry.value() == null ? "" : entry.value();
    }

    /** The name of the store or repartition that an internal topic is for. */
    private String nameIn(String topic) {
        return topic.substring(survey.applicationId.length() + 1, topic.lastIndexOf('-'));
    }

    private static String kind(Role role) {
        return role == Role.WINDOWED ? "windowed" : "key-value";
    }
}
