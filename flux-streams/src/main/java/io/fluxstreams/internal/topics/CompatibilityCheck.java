package io.fluxstreams.internal.topics;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.lineage.FillTarget;
import io.fluxstreams.internal.lineage.FillTargets;
import io.fluxstreams.internal.lineage.GroupLineage;
import io.fluxstreams.internal.lineage.KeyLayouts;
import io.fluxstreams.internal.lineage.StoreChange;
import io.fluxstreams.internal.plan.Effects;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.topics.Manifest.Role;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.AuthorizationException;
import org.jspecify.annotations.Nullable;

/** Lists every reason why a plan cannot run on the application's existing topics and group. Changes nothing. */
final class CompatibilityCheck {
    /** Kafka Streams sets a versioned store's {@code min.compaction.lag.ms} to its history retention plus this. */
    private static final long VERSIONED_LAG_MILLIS = 86_400_000;

    private final AdminCalls cluster;
    private final ClusterSnapshot snapshot;
    private final boolean resizing;
    final Map<TopicPartition, CommittedOffset> offsets;
    private final Map<String, TopicSpec> required;
    private final Map<String, ReportedConfig> configs = new HashMap<>();
    private final List<String> problems = new ArrayList<>();
    private final Set<String> refusedTopics = new HashSet<>();
    private final List<StoreChange> stores;
    final DeploymentFence fence;
    final RepartitionCheck repartitions;
    final GroupLineage lineage;
    final KeyLayouts.Comparison keys;

    /** @param resized the offsets as they will be after a resize, in which case partition counts may differ; else null */
    CompatibilityCheck(
            AdminCalls cluster,
            Plan plan,
            Map<String, TopicSpec> required,
            ClusterSnapshot snapshot,
            @Nullable Map<TopicPartition, CommittedOffset> resized) {
        this.resizing = resized != null;
        FillTargets targets =
                new FillTargets(plan, cluster.config().taskSettings().fillOptions());
        this.offsets = resized != null ? resized : snapshot.offsets(targets);
        this.cluster = cluster;
        this.snapshot = snapshot;
        this.required = required;
        this.fence = new DeploymentFence(snapshot, required.values());
        this.repartitions =
                new RepartitionCheck(cluster, snapshot, fence, Effects.of(plan), this::requiresStore, problems);
        this.lineage = lineage(targets);
        this.keys = snapshot.keyLayouts().compare(plan, snapshot::hasStore);
        List<StoreChange> refusals = new ArrayList<>(keys.refusals());
        refusals.addAll(snapshot.shapes().refusals(targets, snapshot.offsets(), snapshot::hasStore));
        refusals.addAll(snapshot.shapes().forgotten(targets, offsets, this::hasRows));
        refusals.addAll(snapshot.writers().refusals(targets));
        lineage.racingCompaction().forEach(table -> checkCompaction(table).ifPresent(refusals::add));
        this.stores = StoreChange.of(lineage, snapshot.stores(), refusals);
        checkOutputs(plan);
        if (checkNotInUse()) {
            checkManifest();
            for (TopicSpec spec : required.values()) {
                int before = problems.size();
                checkTopic(spec);
                if (problems.size() > before) {
                    refusedTopics.add(spec.name());
                }
            }
            checkDroppedRepartitions();
            new KeyMoveCheck(plan, snapshot, required.keySet()).problems().forEach((store, problem) -> {
                problems.add(problem);
                refusedTopics.add(StoreSpec.changelog(snapshot.applicationId, store));
            });
            if (snapshot.isTakeover()) {
                snapshot.unclaimed().stream()
                        .filter(topic -> !required.containsKey(topic.name()))
                        .forEach(this::checkUnusedKafkaStreamsTopic);
            }
            checkState(plan);
            checkFence();
        }
    }

    /** Only a fill needs to know where the topics start. */
    private GroupLineage lineage(FillTargets targets) {
        GroupLineage group = new GroupLineage(targets, offsets);
        if (!group.isFilling()) {
            return group;
        }
        List<TopicPartition> read = targets.plan().sourcePartitions().stream()
                .filter(snapshot.committed::containsKey)
                .toList();
        return new GroupLineage(targets, offsets, cluster.startOffsets(read));
    }

    /** The task makes sure at the end of the fill that the lag was long enough. */
    private Optional<StoreChange> checkCompaction(FillTarget table) {
        String topic = table.inputs().get(0).topic();
        return topicConfig(topic)
                .compactionLag()
                .filter(lag -> lag <= 0)
                .map(lag -> new StoreChange(
                        table.name(),
                        StoreChange.Action.REFUSED,
                        "it must be filled again, and if topic " + topic
                                + " were compacted meanwhile, the topics and streams further down would miss changes."
                                + " Set that topic's min.compaction.lag.ms to longer than the deployment will take, and let the earlier version catch up."
                                + " To accept the risk, set table.accept.gap=" + table.name()));
    }

    List<String> problems() {
        return problems;
    }

    Findings findings() {
        return new Findings(
                stores.stream().map(this::withRefusal).toList(),
                List.copyOf(problems),
                List.copyOf(repartitions.acceptedLosses().values()),
                List.copyOf(repartitions.warnings()));
    }

    /** A store is refused too if its changelog is. */
    private StoreChange withRefusal(StoreChange change) {
        String changelog = StoreSpec.changelog(snapshot.applicationId, change.store());
        return refusedTopics.contains(changelog) && change.action() != StoreChange.Action.REFUSED
                ? new StoreChange(change.store(), StoreChange.Action.REFUSED, "its changelog does not fit the topology")
                : change;
    }

    private void checkState(Plan plan) {
        Set<String> refilled = new HashSet<>();
        for (StoreChange change : stores) {
            if (change.action() == StoreChange.Action.REFUSED) {
                problems.add(change.describe());
            } else if (change.action() == StoreChange.Action.FILLED || change.action() == StoreChange.Action.MIGRATED) {
                refilled.add(change.store());
            }
        }
        plan.stages().stream()
                .flatMap(stage -> lineage.targets().of(stage).stream())
                .filter(target -> refilled.contains(target.name()))
                .forEach(target -> repartitions.checkFill(target, plan, offsets));
        stores.stream()
                .filter(change -> change.action() == StoreChange.Action.MIGRATED)
                .flatMap(change -> plan.stages().stream()
                        .flatMap(stage -> lineage.targets().of(stage).stream())
                        .filter(target -> target.name().equals(change.store()))
                        .limit(1))
                .forEach(target -> repartitions.checkMigration(target.node(), plan));
        if (snapshot.uncommitted(offsets).values().stream().anyMatch(at -> at.offset() > 0)) {
            checkUnrecorded(plan, refilled);
        }
        // A topic that is refused may be someone else's, and its rows and offsets then say nothing.
        if (refusedTopics.isEmpty()) {
            StateCheck state = new StateCheck(cluster, snapshot, plan, offsets, refilled);
            problems.addAll(state.problems());
            refusedTopics.addAll(state.refusedTopics());
        }
    }

    /** Nothing would show which records a version that keeps no lineage has passed by. */
    private void checkUnrecorded(Plan plan, Set<String> refilled) {
        Set<String> incomplete = new TreeSet<>(refilled);
        Set<String> deployed = snapshot.stores();
        plan.stages().stream()
                .flatMap(stage -> lineage.targets().of(stage).stream())
                .filter(target -> target.kind() == FillTarget.Kind.STREAM_TABLE)
                .filter(target ->
                        !deployed.contains(target.node().stores().get(0).name()))
                .forEach(target -> incomplete.add(target.name()));
        if (incomplete.isEmpty()) {
            return;
        }
        // Otherwise an instance of this version has decided that already, and the two must join under one name.
        if (!snapshot.wasStartedLast(lineage.targets())) {
            fence.require();
        }
        if (snapshot.group.isLive()) {
            problems.add(
                    "The stores " + incomplete + " must be filled or are new, but the version that runs on "
                            + snapshot.group.describeMembers()
                            + " keeps no record of what it has fed, as release 0.1.0 does not."
                            + " Stop all its instances first, or upgrade with the topology unchanged and change it afterwards.");
        }
    }

    /** Other problems say better why two versions cannot meet. */
    private void checkFence() {
        if (!problems.isEmpty()) {
            return;
        }
        if (fence.excludesThis()) {
            problems.add("The version that runs on " + snapshot.group.describeMembers() + " cannot run beside this one,"
                    + " because a change that needs a stop lies between them. Stop all its instances first. "
                    + GroupDescription.SESSION_TIMEOUT_HINT);
        } else if (snapshot.group.isLive() && fence.lostLineage(snapshot.offsets())) {
            problems.add("A version that keeps no record of what it has fed, such as release 0.1.0, has run since this"
                    + " deployment began. Stop every instance, and start this one again.");
        }
    }

    ReportedConfig topicConfig(String topic) {
        return configs.computeIfAbsent(topic, cluster::topicConfig);
    }

    private boolean hasRows(String store) {
        TopicDescription changelog = snapshot.candidates.get(StoreSpec.changelog(snapshot.applicationId, store));
        return changelog != null && snapshot.owns(changelog) && !cluster.isEmpty(changelog);
    }

    boolean requiresStore(String store) {
        return required.containsKey(StoreSpec.changelog(snapshot.applicationId, store));
    }

    private void checkOutputs(Plan plan) {
        Set<String> outputs = new TreeSet<>(plan.outputTopics());
        Set<String> deadLetters =
                plan.deadLetterTopics(cluster.config().taskSettings().errorPolicy());
        outputs.addAll(deadLetters);
        // The list of topics lacks those that are too new for that broker, and those that this user may not describe.
        outputs.removeAll(snapshot.topicNames);
        Deadline deadline = cluster.deadline(AdminCalls.NEW_TOPIC_WAIT);
        for (String topic : outputs) {
            boolean letters = deadLetters.contains(topic);
            String subject = (letters ? "Dead-letter topic " : "Output topic ") + topic;
            String name = letters ? "errors.dead.letter.queue.topic.name" : "its name in the topology";
            try {
                if (deadline.poll(() -> cluster.describe(List.of(topic)), found -> !found.isEmpty())
                        .isEmpty()) {
                    problems.add(subject + " does not exist. Create it, or correct " + name + ".");
                }
            } catch (FluxStreamsException e) {
                if (!(e.getCause() instanceof AuthorizationException)) {
                    throw e;
                }
                problems.add(subject + " may not be described by this user, whether or not it exists. Grant Write on"
                        + " it, which includes Describe, or correct " + name + ".");
            }
        }
    }

    /** Someone else may have created the manifest. */
    private void checkManifest() {
        TopicSpec manifest = TopicSpec.manifest(snapshot.applicationId);
        if (!required.isEmpty() && snapshot.topicNames.contains(manifest.name())) {
            checkCleanupPolicy(manifest, ".");
        }
    }

    private void checkCleanupPolicy(TopicSpec spec, String otherRemedy) {
        topicConfig(spec.name())
                .text("cleanup.policy")
                .filter(policy -> !policy.equals(spec.cleanupPolicy()))
                .ifPresent(policy -> problems.add("Topic " + spec.name() + " has cleanup.policy=" + policy
                        + ", under which it would lose records. Set cleanup.policy=" + spec.cleanupPolicy() + " on it"
                        + otherRemedy));
    }

    /** Returns false, having noted the problem, if a reset or another kind of client is using the application id. */
    private boolean checkNotInUse() {
        if (snapshot.manifest.containsKey(Manifest.topicOf(snapshot.applicationId))) {
            problems.add("A reset of application " + snapshot.applicationId + " is under way, or was cut short. Wait"
                    + " for it, or run it again.");
            return false;
        }
        if (snapshot.isResizing()) {
            problems.add("A resize of application " + snapshot.applicationId + " is under way, or was cut short. Wait"
                    + " for it, or run it again.");
            return false;
        }
        GroupDescription group = snapshot.group;
        if (group.isForeign() || (group.isLive() && snapshot.isTakeover() && !required.isEmpty())) {
            problems.add("The group " + snapshot.applicationId + " is live, with members that are not Flux Streams: "
                    + group.describeMembers() + ". Stop them and wait until they have left, which can take their"
                    + " session.timeout.ms, or choose another application.id.");
            return false;
        }
        return true;
    }

    private void checkTopic(TopicSpec spec) {
        TopicDescription topic = snapshot.candidates.get(spec.name());
        if (topic == null) {
            checkMissing(spec);
            return;
        }
        Optional<String> owner = snapshot.owns(topic) ? Optional.empty() : snapshot.otherOwner(topic);
        if (owner.isPresent()) {
            problems.add("Topic " + spec.name() + " belongs to application " + owner.get() + ". Give the table or"
                    + " operator another name, or choose another application.id.");
            return;
        }
        if (hasForeignRecords(spec, topic)) {
            problems.add("Topic " + spec.name() + " has records, but nothing shows that they are the state of"
                    + " application " + snapshot.applicationId + ". Give the table another name, or choose another"
                    + " application.id. If Kafka Streams wrote them under this id and its offsets have expired, set"
                    + " the group's offsets with kafka-consumer-groups --reset-offsets.");
            return;
        }
        int partitions = topic.partitions().size();
        if (partitions != spec.partitions() && !resizing) {
            problems.add("Topic " + spec.name() + " has " + partitions + " partitions, but the topology"
                    + " now needs " + spec.partitions() + ", so keys would part from their state. The partition count"
                    + " of a source has changed, or the topology has. Reset the application to process its input again,"
                    + " move the state with ResizeCommand, or keep the old count with repartition(name, " + partitions
                    + ").");
        }
        if (!snapshot.owns(topic) && spec.role() != Role.REPARTITION && !canAdopt(spec, topic)) {
            refuseStore(spec.name());
        } else {
            checkCleanupPolicy(spec, ", or reset the application.");
        }
        Manifest.Entry entry = snapshot.manifest.get(spec.name());
        if (entry != null && snapshot.owns(topic)) {
            if (entry.role() != spec.role() && !cluster.isEmpty(topic)) {
                problems.add("Changelog " + spec.name() + " holds a " + kind(entry.role()) + " table, but the topology"
                        + " now has a " + kind(spec.role()) + " one of that name. Give the new table a new name, or"
                        + " reset the application.");
            }
            repartitions.checkKept(spec, entry.contents());
        } else if (spec.role() == Role.REPARTITION) {
            checkDrained(topic);
            repartitions.checkNew(spec);
        }
    }

    /** Such a topic may be someone else's. Adopting it would write into it, and let a reset delete it. */
    private boolean hasForeignRecords(TopicSpec spec, TopicDescription topic) {
        return spec.role() != Role.REPARTITION
                && !snapshot.manifest.containsKey(spec.name())
                && !snapshot.ranWithoutManifest()
                && !cluster.isEmpty(topic);
    }

    private void checkMissing(TopicSpec spec) {
        Manifest.Entry entry = snapshot.manifest.get(spec.name());
        String create = " create the topic with " + spec.partitions() + " partitions and cleanup.policy="
                + spec.cleanupPolicy() + ".";
        if (entry != null && entry.wasCreated() && !snapshot.committed.isEmpty()) {
            problems.add("Topic " + spec.name() + " has been deleted, and the application would go on without what it"
                    + " held. Reset the application to rebuild it. To accept the loss," + create);
        } else if (spec.table() && spec.role() == Role.KEY_VALUE && snapshot.isTakeover()) {
            problems.add("Kafka Streams left no changelog " + spec.name() + ", so that table would start empty. Give"
                    + " it the name of the store that it replaces. A store without a changelog, such as a source table"
                    + " under topology.optimization, cannot carry over: use a new application.id. To start it empty,"
                    + create);
        } else if (spec.role() == Role.REPARTITION && entry != null) {
            // Another instance is creating it, and may have recorded the stores behind it already.
            repartitions.checkKept(spec, entry.contents());
        } else if (spec.role() == Role.REPARTITION) {
            repartitions.checkNew(spec);
        }
    }

    private void checkDroppedRepartitions() {
        snapshot.manifest.forEach((name, entry) -> {
            TopicDescription topic = snapshot.candidates.get(name);
            if (entry.role() == Role.REPARTITION && !required.containsKey(name) && topic != null) {
                repartitions.checkDropped(topic, entry.contents());
            }
        });
    }

    private void checkUnusedKafkaStreamsTopic(TopicDescription topic) {
        if (!topic.name().endsWith("-changelog")) {
            checkDrained(topic);
            return;
        }
        if (cluster.isEmpty(topic)) {
            return;
        }
        if (isKeyValue(topic.name())) {
            problems.add("Kafka Streams' changelog " + topic.name() + " has state, but the topology has no store named "
                    + snapshot.operatorName(topic.name())
                    + ". If it is a key-value table, give ours that name. The buffers of"
                    + " joins and suppress cannot carry over. To give its state up, delete the topic.");
        } else {
            refuseStore(topic.name());
        }
    }

    private boolean canAdopt(TopicSpec spec, TopicDescription topic) {
        return (spec.role() == Role.KEY_VALUE && isKeyValue(spec.name())) || cluster.isEmpty(topic);
    }

    private boolean isKeyValue(String changelog) {
        ReportedConfig config = topicConfig(changelog);
        boolean versioned = config.isSetOnTopic("min.compaction.lag.ms")
                && config.number("min.compaction.lag.ms").orElse(0L) >= VERSIONED_LAG_MILLIS;
        return !versioned && config.text("cleanup.policy").orElse("").equals("compact");
    }

    private void refuseStore(String changelog) {
        if (topicConfig(changelog).text("cleanup.policy").isEmpty()) {
            problems.add("Only the settings of topic " + changelog + " tell whether its store can carry over, and they"
                    + " cannot be read. Grant this user DescribeConfigs on it for the first start.");
            return;
        }
        problems.add(
                "The store " + snapshot.operatorName(changelog) + " cannot carry over: only a key-value store, with"
                        + " cleanup.policy=compact, carries over into a key-value table, and window, session, join and"
                        + " versioned stores do not. Use a new application.id to rebuild it from the input. To give its state"
                        + " up, delete topic " + changelog + ".");
    }

    private void checkDrained(TopicDescription topic) {
        if (snapshot.hasUnread(topic, record -> true)) {
            problems.add("Repartition topic " + topic.name() + " has unread records that Flux Streams did not write."
                    + " Stop the input, run the Kafka Streams application until its lag is zero, and stop it again.");
        }
    }

    private static String kind(Role role) {
        return role == Role.WINDOWED ? "windowed" : "key-value";
    }
}
