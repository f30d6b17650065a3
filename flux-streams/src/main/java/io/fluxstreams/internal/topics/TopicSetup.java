package io.fluxstreams.internal.topics;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.config.catalog.OmittableTopicConfigs;
import io.fluxstreams.internal.config.catalog.SettingCatalog;
import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.format.InputLineage;
import io.fluxstreams.internal.format.PendingWatermarks;
import io.fluxstreams.internal.lineage.KeyLayouts;
import io.fluxstreams.internal.lineage.LineageCopy;
import io.fluxstreams.internal.lineage.StoreShapes;
import io.fluxstreams.internal.lineage.TopicWriters;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.topics.Manifest.Entry;
import io.fluxstreams.internal.topics.Manifest.Role;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Creates a plan's internal topics. Several instances may do so at once, and any of them may crash midway. */
final class TopicSetup {
    private static final Logger LOG = LoggerFactory.getLogger(TopicSetup.class);
    private static final int MAX_ATTEMPTS = 4;
    private static final long REGISTRY_PAUSE_MILLIS = 500;

    private final AdminCalls cluster;
    private final Plan plan;
    private final ClusterSnapshot snapshot;
    private final CompatibilityCheck compatibility;
    private final Map<String, TopicSpec> required;

    /** Where the manifest ends if nobody else has written to it since the snapshot. */
    private long manifestEnd;

    private TopicSetup(AdminCalls cluster, Plan plan, ClusterSnapshot snapshot) {
        this.cluster = cluster;
        this.plan = plan;
        this.snapshot = snapshot;
        manifestEnd = snapshot.manifestEnd;
        required = TopicSpec.of(plan);
        compatibility = new CompatibilityCheck(cluster, plan, required, snapshot, null);
    }

    /**
     * What a setup leaves for the running instance.
     *
     * @param manifest as it was found
     * @param backup null if the application has no manifest
     * @param admission likewise
     */
    record Prepared(
            Map<String, Entry> manifest,
            @Nullable LineageBackup backup,
            KeyLayoutBackup keys,
            @Nullable Admission admission) {}

    /** Creates what is missing, or refuses with every reason and changes nothing. */
    static Prepared prepare(AdminCalls cluster, Plan plan) {
        TopicSetup setup = settled(cluster, plan, () -> new ClusterSnapshot(cluster));
        setup.requireNoProblems();
        Admission admission = setup.apply();
        return new Prepared(
                setup.snapshot.manifest,
                setup.isStateless() ? null : new LineageBackup(cluster, setup.compatibility.lineage),
                new KeyLayoutBackup(cluster, plan, setup.compatibility.keys.complete()),
                admission);
    }

    /** What {@link #prepare} would find. Changes nothing. */
    static Findings check(AdminCalls cluster, Plan plan) {
        return settled(cluster, plan, () -> new ClusterSnapshot(cluster))
                .compatibility
                .findings();
    }

    /** Refuses as {@link #prepare} would, for a member whose start has left this pending note. Changes nothing. */
    static void checkAgain(AdminCalls cluster, Plan plan, String pending) {
        Supplier<ClusterSnapshot> read = () -> {
            ClusterSnapshot snapshot = new ClusterSnapshot(cluster);
            snapshot.assume(Manifest.Note.PENDING, pending);
            return snapshot;
        };
        settled(cluster, plan, read).requireNoProblems();
    }

    /** Another instance may be halfway through its own setup, so problems count only if they repeat. */
    private static TopicSetup settled(AdminCalls cluster, Plan plan, Supplier<ClusterSnapshot> read) {
        List<String> before = List.of();
        Deadline deadline = cluster.deadline();
        for (int attempt = 1; ; attempt++) {
            TopicSetup setup = deadline.poll(
                    () -> new TopicSetup(cluster, plan, read.get()),
                    found -> !found.compatibility.keys.awaitsRegistry(),
                    REGISTRY_PAUSE_MILLIS);
            List<String> problems = setup.compatibility.problems();
            if (problems.isEmpty() || problems.equals(before) || attempt == MAX_ATTEMPTS) {
                return setup;
            }
            before = problems;
        }
    }

    private void requireNoProblems() {
        List<String> problems = compatibility.problems();
        if (!problems.isEmpty()) {
            throw new FluxStreamsException(
                    problems.size() == 1
                            ? problems.get(0)
                            : "Application " + plan.applicationId() + " cannot start:\n- "
                                    + String.join("\n- ", problems));
        }
    }

    private boolean isStateless() {
        return required.isEmpty() && snapshot.manifest.isEmpty();
    }

    private @Nullable Admission apply() {
        if (isStateless()) {
            commitLineage();
            return null;
        }
        cluster.config()
                .omittedTopicConfigs()
                .forEach(setting -> LOG.warn(
                        "Internal topics go without the usual {}, so {}.",
                        setting,
                        OmittableTopicConfigs.riskOf(setting)));
        TopicSpec manifest = TopicSpec.manifest(plan.applicationId());
        // The brokers check the right to create before they check whether the topic exists.
        if (!snapshot.topicNames.contains(manifest.name())) {
            create(List.of(manifest));
        }
        Map<String, Entry> recorded = new TreeMap<>(snapshot.manifest);
        // This comes first, so that no instance sees part of a change without knowing that it has been begun.
        String pending = compatibility.fence.pendingNote(compatibility.offsets);
        if (!pending.equals(snapshot.note(Manifest.Note.PENDING))) {
            updateManifest(
                    recorded,
                    List.of(Manifest.toRecord(plan.applicationId(), Manifest.Note.PENDING, pending)),
                    Map.of());
        }
        commitLineage();
        acceptLosses();
        Map<String, Entry> entries = manifestEntries();
        updateManifest(recorded, changedRecords(), untilAdmitted(entries));
        List<TopicSpec> missing = new ArrayList<>();
        for (TopicSpec spec : required.values()) {
            if (snapshot.candidates.containsKey(spec.name())) {
                correctConfig(spec);
            } else {
                missing.add(spec);
            }
        }
        Map<String, Entry> created = create(missing);
        updateManifest(recorded, List.of(), untilAdmitted(created));
        initializeRepartitionOffsets();
        entries.putAll(created);
        return admission(entries, pending);
    }

    private Admission admission(Map<String, Entry> entries, String pending) {
        DeploymentFence fence = compatibility.fence;
        Map<String, Entry> topics = new TreeMap<>(entries);
        topics.keySet().retainAll(required.keySet());
        Map<String, Entry> repartitions = new TreeMap<>(entries);
        repartitions.values().removeIf(entry -> entry.role() != Role.REPARTITION);
        Admission.Change change =
                fence.isRaised() ? new Admission.Change(fence.current(), pending, repartitions) : null;
        boolean givesUp = !DeploymentFence.givingUp(pending, fence.current()).equals(pending);
        return new Admission(cluster, plan, fence.assignor(), topics, givesUp ? -1 : manifestEnd, change);
    }

    /** Behind a {@link DeploymentFence}, the repartitions are recorded as they were, but for the stores that are new. */
    private Map<String, Entry> untilAdmitted(Map<String, Entry> entries) {
        Map<String, Entry> result = new TreeMap<>(entries);
        entries.forEach((name, entry) -> {
            if (compatibility.fence.isRaised() && entry.role() == Role.REPARTITION) {
                RepartitionContents added = entry.contents().without(snapshot::hasStore);
                Entry before = snapshot.manifest.get(name);
                RepartitionContents contents = before == null
                        ? added.withoutEffects()
                        : before.contents().withStoresOf(added);
                result.put(name, new Entry(entry.role(), entry.id(), contents));
            }
        });
        return result;
    }

    /** The manifest's records about the whole application, as far as it lacks them. */
    private List<ProducerRecord<byte[], byte[]>> changedRecords() {
        String id = plan.applicationId();
        List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
        String inherited = snapshot.isFirstUpgrade()
                ? LineageCopy.inherited(compatibility.lineage.targets(), snapshot::isDeployed)
                : "";
        if (!inherited.isEmpty()) {
            records.add(Manifest.toRecord(id, Manifest.Note.INHERITED, inherited));
        }
        LineageCopy lineage = LineageCopy.ofPlanned(compatibility.lineage);
        if (!lineage.equals(snapshot.lineage)) {
            records.add(LineageBackup.toRecord(id, lineage));
        }
        StoreShapes shapes = StoreShapes.of(compatibility.lineage.targets());
        if (!shapes.equals(snapshot.shapes())) {
            records.add(Manifest.toRecord(id, Manifest.Note.STORES, shapes.text()));
        }
        TopicWriters writers = snapshot.writers().with(compatibility.lineage.targets());
        if (!writers.equals(snapshot.writers())) {
            records.add(Manifest.toRecord(id, Manifest.Note.WRITERS, writers.text()));
        }
        KeyLayouts keys = compatibility.keys.merged();
        if (!keys.equals(snapshot.keyLayouts())) {
            records.add(Manifest.toRecord(id, Manifest.Note.KEYS, keys.text()));
        }
        return records;
    }

    /** Puts a lineage on the offsets that lack theirs, before the copy that it comes from is replaced. */
    private void commitLineage() {
        Map<TopicPartition, CommittedOffset> lacking = snapshot.uncommitted(compatibility.offsets);
        if (lacking.isEmpty() || snapshot.group.isLive()) {
            return;
        }
        Map<TopicPartition, OffsetAndMetadata> request = new HashMap<>();
        // The transaction of a killed instance may have moved an offset since the snapshot.
        cluster.stableCommittedOffsets(lacking.keySet()).forEach((partition, at) -> {
            CommittedOffset now = CommittedOffset.parse(partition, at.offset(), at.metadata());
            InputLineage lineage =
                    Objects.requireNonNull(lacking.get(partition)).lineage();
            if (now.lineage() == null && lineage != null) {
                request.put(
                        partition,
                        new OffsetAndMetadata(
                                now.offset(), now.withLineage(lineage).metadata()));
            }
        });
        // A refusal means that another instance has done this already, and joined the group.
        cluster.commit(request);
    }

    private void acceptLosses() {
        compatibility.repartitions.warnings().forEach(LOG::warn);
        compatibility
                .repartitions
                .acceptedLosses()
                .values()
                .forEach(loss -> LOG.warn(
                        "{} Going on, as {} allows. Remove that setting after this deployment.",
                        loss,
                        SettingCatalog.ACCEPTED_LOSSES.name()));
        for (String topic : compatibility.repartitions.toSkip()) {
            // The brokers refuse if another instance has done this already, and joined the group.
            Map<TopicPartition, OffsetAndMetadata> request = new HashMap<>();
            cluster.logEndOffsets(AdminCalls.partitionsOf(cluster.describe(topic)))
                    .forEach((partition, end) -> {
                        CommittedOffset before = compatibility.offsets.get(partition);
                        CommittedOffset after = new CommittedOffset(
                                end, PendingWatermarks.NONE, Uuid.ZERO_UUID, before == null ? null : before.lineage());
                        request.put(partition, new OffsetAndMetadata(end, after.metadata()));
                    });
            cluster.commit(request);
        }
    }

    private Map<String, Entry> manifestEntries() {
        Map<String, Entry> entries = new TreeMap<>();
        snapshot.manifest.forEach((name, entry) -> {
            // A repartition that this topology has dropped feeds nothing of it from now on.
            if (entry.role() == Role.REPARTITION && !required.containsKey(name)) {
                RepartitionContents rest =
                        entry.contents().without(compatibility::requiresStore).withoutEffects();
                entries.put(name, new Entry(entry.role(), entry.id(), rest));
            }
        });
        for (TopicSpec spec : required.values()) {
            TopicDescription topic = snapshot.candidates.get(spec.name());
            if (topic != null && !snapshot.owns(topic)) {
                LOG.info("Taking over topic {}.", spec.name());
            }
            entries.put(spec.name(), entry(spec, topic == null ? Uuid.ZERO_UUID : topic.topicId()));
        }
        List<Stage.Input> sources = plan.stages().stream()
                .flatMap(stage -> stage.inputs().stream())
                .filter(input -> !input.repartition())
                .toList();
        Map<String, TopicDescription> described =
                cluster.describe(sources.stream().map(Stage.Input::topic).toList());
        sources.forEach(source -> entries.put(source.topic(), entry(source, described.get(source.topic()))));
        return entries;
    }

    /** A recreated source keeps its old id until all its partitions have offsets, so that every task learns of it. */
    private Entry entry(Stage.Input source, @Nullable TopicDescription topic) {
        Role role = source.isTable() ? Role.TABLE_INPUT : Role.STREAM_INPUT;
        Entry before = snapshot.manifest.getOrDefault(source.topic(), new Entry(role));
        if (topic == null
                || (before.wasCreated() && !snapshot.committed.keySet().containsAll(AdminCalls.partitionsOf(topic)))) {
            return new Entry(role, before.id(), RepartitionContents.NONE);
        }
        return new Entry(role, Objects.requireNonNullElse(topic.topicId(), Uuid.ZERO_UUID), RepartitionContents.NONE);
    }

    /** Keeps the stores that only another version of the topology has, or a rollback would see them as newly fed. */
    private Entry entry(TopicSpec spec, Uuid id) {
        Entry before = snapshot.manifest.getOrDefault(spec.name(), new Entry(spec.role()));
        RepartitionContents others = before.contents().without(compatibility::requiresStore);
        return new Entry(spec.role(), id, spec.contents().withStoresOf(others));
    }

    private void updateManifest(
            Map<String, Entry> recorded, List<ProducerRecord<byte[], byte[]>> first, Map<String, Entry> entries) {
        Map<String, Entry> changed = new TreeMap<>(entries);
        changed.entrySet().removeAll(recorded.entrySet());
        Manifest.write(cluster, first, changed);
        recorded.putAll(changed);
        manifestEnd += first.size() + changed.size();
    }

    /** Returns once every partition has a leader. */
    private Map<String, Entry> create(Collection<TopicSpec> topics) {
        cluster.admin()
                .createTopics(topics.stream()
                        .map(spec -> spec.toNewTopic(cluster.config()))
                        .toList())
                .values()
                .forEach(this::awaitCreation);
        Map<String, Entry> created = new TreeMap<>();
        List<TopicPartition> partitions = new ArrayList<>();
        for (TopicSpec spec : topics) {
            TopicDescription topic = cluster.describe(spec.name());
            if (topic.partitions().size() != spec.partitions()) {
                throw new FluxStreamsException("Another instance has just created topic " + spec.name() + " with "
                        + topic.partitions().size() + " partitions, where this one needs " + spec.partitions()
                        + ". Run the same topology on every instance.");
            }
            partitions.addAll(AdminCalls.partitionsOf(topic));
            created.put(spec.name(), entry(spec, topic.topicId()));
        }
        cluster.logEndOffsets(partitions);
        return created;
    }

    private void awaitCreation(String topic, Future<Void> answer) {
        try {
            cluster.awaitUnless(TopicExistsException.class, "create topic " + topic, answer);
        } catch (FluxStreamsException e) {
            Throwable cause = e.getCause();
            if (cause == null || !AdminCalls.isRefusal(e)) {
                throw e;
            }
            String remedy = cause instanceof AuthorizationException
                    ? "Grant this user Create, Read and Write on the topics that begin with " + plan.applicationId()
                            + "-. Or grant Read and Write, and have these created:" + missingTopics()
                    : "Change replication.factor or the topic. settings, or name a setting that the cluster does not"
                            + " allow in " + SettingCatalog.OMITTED_TOPIC_CONFIGS.name() + ".";
            throw new FluxStreamsException(
                    "Cannot create topic " + topic + ": " + AdminCalls.sentence(cause) + " " + remedy, cause);
        }
    }

    private String missingTopics() {
        return TopicSpec.withManifest(plan).stream()
                .filter(spec -> !snapshot.topicNames.contains(spec.name()))
                .map(spec -> "\n- " + spec.name() + " with " + spec.partitions() + " partitions and "
                        + spec.config(cluster.config()))
                .collect(Collectors.joining());
    }

    private void correctConfig(TopicSpec spec) {
        Map<String, String> changes = spec.corrections(cluster.config(), compatibility.topicConfig(spec.name()));
        if (changes.isEmpty()) {
            return;
        }
        LOG.info("Setting {} on topic {}.", changes, spec.name());
        List<AlterConfigOp> operations = changes.entrySet().stream()
                .map(e -> new AlterConfigOp(new ConfigEntry(e.getKey(), e.getValue()), AlterConfigOp.OpType.SET))
                .toList();
        try {
            cluster.await(
                    "set " + changes + " on topic " + spec.name(),
                    cluster.admin()
                            .incrementalAlterConfigs(
                                    Map.of(new ConfigResource(ConfigResource.Type.TOPIC, spec.name()), operations))
                            .all());
        } catch (FluxStreamsException e) {
            Throwable cause = e.getCause();
            if (cause == null || !AdminCalls.isRefusal(e)) {
                throw e;
            }
            String problem = "Cannot set " + changes + " on topic " + spec.name() + ": " + AdminCalls.sentence(cause);
            String remedy = "Have that set, or grant this user AlterConfigs on the topic.";
            if (!changes.keySet().stream().allMatch(TopicSpec::onlyRejects)) {
                throw new FluxStreamsException(
                        problem + " As it is, the topic can lose records or their timestamps. " + remedy
                                + " To accept a" + " limited retention, name its setting in "
                                + SettingCatalog.OMITTED_TOPIC_CONFIGS.name() + ".",
                        cause);
            }
            LOG.warn("{} A record beyond its present limits will stop the instance. {}", problem, remedy);
        }
    }

    /**
     * Commits offset 0 for empty repartition partitions. A task with state but no offsets refuses to run, because they
     * may have expired. That must not stop existing state that gets a new repartition topic, as in a takeover.
     */
    private void initializeRepartitionOffsets() {
        if (snapshot.committed.isEmpty() || snapshot.group.isLive()) {
            return;
        }
        List<TopicPartition> unread = new ArrayList<>();
        for (TopicSpec spec : required.values()) {
            for (int partition = 0; spec.role() == Role.REPARTITION && partition < spec.partitions(); partition++) {
                unread.add(new TopicPartition(spec.name(), partition));
            }
        }
        unread.removeAll(snapshot.committed.keySet());
        Map<TopicPartition, Long> ends = cluster.logEndOffsets(unread);
        ends.values().removeIf(end -> end > 0);
        // A refusal is harmless: it means that another instance has done this already, and joined the group.
        cluster.commitOffsets(ends);
    }
}
