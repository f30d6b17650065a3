package io.fluxstreams.internal.restore;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.engine.Tables.TopicInfo;
import io.fluxstreams.internal.format.RecordBatch;
import io.fluxstreams.internal.kafka.ExpectedTopic;
import io.fluxstreams.internal.kafka.TopicRecreatedException;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.resources.InstanceMeters;
import io.fluxstreams.internal.resources.RestoreConsumers;
import io.fluxstreams.internal.resources.ThreadPools;
import io.fluxstreams.internal.store.Checkpoint;
import io.fluxstreams.internal.store.GlobalRows;
import io.fluxstreams.internal.store.StorePartition;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.internal.topics.ClusterAdmin;
import io.fluxstreams.state.ByteStore;
import io.fluxstreams.status.Health;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

/** Starts and tracks an instance's {@link StoreRestoration}s. Thread-safe. */
public final class Restorer implements AutoCloseable {
    /** Rows are written in large batches, which the store turns into sorted files. */
    private static final long MAX_BATCH_BYTES = 24 << 20;

    private static final String LOST_CHANGELOG_REMEDY = " Reset the application to rebuild the state that it held.";

    private final EngineConfig config;
    private final RestoreConsumers consumers;
    private final ClusterAdmin admin;
    private final ThreadPools threads;
    private final InstanceMeters meters;
    private final LocalStores stores;
    private final @Nullable Snapshots snapshots;
    private final Consumer<Throwable> onFailure;
    private final Set<StoreRestoration> restorations = ConcurrentHashMap.newKeySet();
    private final Map<String, TopicInfo> topics = new ConcurrentHashMap<>();
    private final Map<String, Integer> globalPartitions = new ConcurrentHashMap<>();
    private final Map<String, LocalStore.Lease> globals = new ConcurrentHashMap<>();

    public Restorer(
            EngineConfig config,
            RestoreConsumers consumers,
            ClusterAdmin admin,
            ThreadPools threads,
            InstanceMeters meters,
            LocalStores stores,
            @Nullable Snapshots snapshots,
            Consumer<Throwable> onFailure) {
        this.config = config;
        this.consumers = consumers;
        this.admin = admin;
        this.threads = threads;
        this.meters = meters;
        this.stores = stores;
        this.snapshots = snapshots;
        this.onFailure = onFailure;
    }

    /** Learns the changelogs of a plan, before any of its stores is restored. Blocks. */
    public void describeChangelogs(Plan plan) {
        plan.internalTopics().stream()
                .filter(Plan.InternalTopic::changelog)
                .forEach(topic -> topics.put(topic.name(), admin.describe(topic.name())));
    }

    /** Opens what an earlier run left, so that the group can learn what this instance holds. Blocks. */
    public void openLocalStores(Plan plan) {
        Map<String, StoreSpec<?>> specs = new HashMap<>();
        plan.stages().forEach(stage -> stage.stores().forEach(spec -> specs.put(spec.name(), spec)));
        for (StorePartition id : stores.onDisk()) {
            StoreSpec<?> spec = specs.get(id.store());
            TopicInfo topic = spec == null ? null : topics.get(spec.changelog(config.applicationId()));
            if (spec != null && topic != null && !spec.inMemory()) {
                LocalStore store = stores.get(id);
                Checkpoint checkpoint = store.lease(false).open();
                if (checkpoint != null && !checkpoint.topicId().equals(topic.id())) {
                    store.forgetCheckpoint();
                }
            }
        }
    }

    /** Starts following the global tables. The result completes when all are loaded. Blocks. */
    public CompletableFuture<Void> loadGlobals(Plan plan) {
        List<CompletableFuture<Void>> loading = new ArrayList<>();
        for (TableSpec<?, ?, ?> table : plan.globalTables()) {
            String topic = table.changelog(config.applicationId());
            TopicInfo info = admin.describe(topic);
            List<TopicPartition> partitions = IntStream.range(
                            0, info.startOffsets().size())
                    .mapToObj(partition -> new TopicPartition(topic, partition))
                    .toList();
            LocalStore.Lease lease = stores.global(table).lease(table.store().inMemory());
            globals.put(table.name(), lease);
            globalPartitions.put(topic, partitions.size());
            StoreRestoration.Source source =
                    new StoreRestoration.Source(table.name(), info, partitions, GlobalRows.of(table));
            loading.add(start(new StoreRestoration(this, lease, source, StoreRestoration.Role.GLOBAL))
                    .caughtUp());
        }
        return CompletableFuture.allOf(loading.toArray(CompletableFuture<?>[]::new));
    }

    /** Throws if a global table's topic has partitions that it does not follow. */
    public void checkGlobalPartitions(Map<String, Integer> partitionCounts) {
        globalPartitions.forEach((topic, followed) -> {
            if (partitionCounts.getOrDefault(topic, followed) > followed) {
                throw new FluxStreamsException(
                        "Topic " + topic + " has grown beyond the " + followed + " partitions that"
                                + " its global table follows. Start the application again to load the new ones.");
            }
        });
    }

    /** Throws if a changelog has been recreated. An active task only writes it, and so would not notice. Blocks. */
    public void checkChangelogIds() {
        admin.topicIds().require(Set.copyOf(topics.keySet())).forEach((topic, id) -> {
            Uuid before = Objects.requireNonNull(topics.get(topic)).id();
            if (ExpectedTopic.differ(before, id)) {
                throw new FluxStreamsException(
                        new TopicRecreatedException(topic, before, id).getMessage() + LOST_CHANGELOG_REMEDY);
            }
        });
    }

    /** The store of a global table that is loaded. */
    public ByteStore global(String name) {
        return Objects.requireNonNull(globals.get(name), name).store();
    }

    /** Starts on one partition of a changelog. Does not block. */
    public StoreRestoration restore(
            StoreSpec<?> spec, int partition, LocalStore.Lease lease, StoreRestoration.Role role) {
        String topic = spec.changelog(config.applicationId());
        StoreRestoration.Source source = new StoreRestoration.Source(
                spec.name(),
                Objects.requireNonNull(topics.get(topic), topic),
                List.of(new TopicPartition(topic, partition)),
                null);
        return start(new StoreRestoration(this, lease, source, role));
    }

    public List<Health.Restore> progress() {
        return restorations.stream()
                .map(StoreRestoration::progress)
                .filter(Objects::nonNull)
                .sorted(Comparator.comparing(Health.Restore::store).thenComparingInt(Health.Restore::partition))
                .toList();
    }

    public void confirmUpToDate() {
        restorations.forEach(StoreRestoration::confirmUpToDate);
    }

    @Override
    public void close() {
        restorations.forEach(StoreRestoration::cancel);
    }

    Flux<RecordBatch> read(TopicPartition partition, Uuid topicId, long offset, StoreRestoration.Role role) {
        boolean global = role == StoreRestoration.Role.GLOBAL;
        ExpectedTopic topic = new ExpectedTopic(partition.topic(), topicId, admin.topicIds());
        String remedy =
                global ? " Start the application again to load the table from the new topic." : LOST_CHANGELOG_REMEDY;
        return consumers
                .read(config, global ? config.globalConsumer() : config.restoreConsumer(), partition, offset, topic)
                .onErrorMap(
                        TopicRecreatedException.class,
                        cause -> new FluxStreamsException(cause.getMessage() + remedy, cause));
    }

    @Nullable
    Snapshots snapshots() {
        return snapshots;
    }

    ClusterAdmin admin() {
        return admin;
    }

    ThreadPools threads() {
        return threads;
    }

    InstanceMeters meters() {
        return meters;
    }

    boolean transactional() {
        return config.exactlyOnce();
    }

    /** The bytes that one restoration may collect before it writes. Its batch can take twice that, as it grows. */
    long batchBytes() {
        return Math.min(MAX_BATCH_BYTES, config.bufferBytes() / 4 / Math.max(1, consumers.partitions()));
    }

    void ended(StoreRestoration restoration) {
        restorations.remove(restoration);
    }

    void fail(Throwable failure) {
        onFailure.accept(failure);
    }

    private StoreRestoration start(StoreRestoration restoration) {
        restorations.add(restoration);
        restoration.start();
        return restoration;
    }
}
