package io.fluxstreams.internal.runtime;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.engine.Tables;
import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.format.RecordBatch;
import io.fluxstreams.internal.group.InstanceContext;
import io.fluxstreams.internal.group.TaskManager;
import io.fluxstreams.internal.group.assignment.AssignmentInfo;
import io.fluxstreams.internal.kafka.ClientMeters;
import io.fluxstreams.internal.kafka.ExpectedTopic;
import io.fluxstreams.internal.kafka.LogReader;
import io.fluxstreams.internal.kafka.PartitionReader;
import io.fluxstreams.internal.lineage.GroupLineage;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.restore.LocalStore;
import io.fluxstreams.internal.store.MemoryBudget;
import io.fluxstreams.internal.store.StorePartition;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.internal.topics.ClusterAdmin;
import io.fluxstreams.status.Instance;
import io.fluxstreams.view.TableUnavailableException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** What queries see of an instance. Before the start and after the stop it has no tables. */
final class KafkaTables implements Tables, AutoCloseable {
    /** The heap for one reader's queues. */
    private static final long READ_BYTES = 4 << 20;

    private record Open(InstanceContext context, TaskManager taskManager) {}

    /** Every read of another instance's partition looks for its owner, so this is worked out once per rebalance. */
    private record KnownInstances(AssignmentInfo assignment, List<Instance> instances) {}

    private final EngineConfig config;
    private final Set<LogReader> readers = ConcurrentHashMap.newKeySet();
    private final AtomicInteger readerCount = new AtomicInteger();
    private final Sinks.Empty<Void> stopped = Sinks.empty();
    private volatile @Nullable Open open;
    private volatile @Nullable KnownInstances knownInstances;
    private volatile boolean closed;

    KafkaTables(EngineConfig config) {
        this.config = config;
    }

    void open(InstanceContext context, TaskManager taskManager) {
        open = new Open(context, taskManager);
    }

    @Override
    public String applicationId() {
        return config.applicationId();
    }

    @Override
    public @Nullable Plan plan() {
        Open now = open;
        return now == null ? null : now.taskManager().plan();
    }

    @Override
    public @Nullable Replica replica(String table, int partition) {
        Open now = open;
        LocalStore store = now == null ? null : now.context().stores().find(new StorePartition(table, partition));
        Replica replica = store == null ? null : store.replica();
        return now != null && replica != null && isFilling(now, replica, table, partition)
                ? new Replica(replica.store(), replica.standby(), true)
                : replica;
    }

    private static boolean isFilling(Open now, Replica replica, String table, int partition) {
        GroupLineage group = now.context().lineage().latest();
        if (group != null && group.awaitsRecords(table)) {
            return true;
        }
        if (replica.standby()) {
            return group != null && group.isFilling(table, partition);
        }
        return now.taskManager().tasks().stream().anyMatch(task -> task.isFilling(table, partition));
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public List<Instance> instances() {
        Open now = open;
        if (now == null) {
            return List.of();
        }
        AssignmentInfo assignment = now.taskManager().assignment();
        if (assignment == null) {
            return List.of(
                    new Instance(now.context().instanceId(), now.context().address(), true, Map.of(), Map.of()));
        }
        KnownInstances known = knownInstances;
        if (known == null || known.assignment() != assignment) {
            known = new KnownInstances(
                    assignment, instances(assignment, now.taskManager().plan()));
            knownInstances = known;
        }
        return known.instances();
    }

    private static List<Instance> instances(AssignmentInfo assignment, Plan plan) {
        Set<String> tables = plan.tables().stream().map(TableSpec::name).collect(Collectors.toSet());
        List<Instance> instances = new ArrayList<>();
        for (AssignmentInfo.MemberStores seat : assignment.members()) {
            instances.add(new Instance(
                    seat.instance(),
                    seat.address().isEmpty() ? null : seat.address(),
                    instances.size() == assignment.self(),
                    byTable(seat.active(), tables),
                    byTable(seat.standby(), tables)));
        }
        return List.copyOf(instances);
    }

    @Override
    public Mono<TopicInfo> describe(String topic) {
        return ask(admin -> admin.describe(topic));
    }

    @Override
    public Mono<Map<TopicPartition, Long>> finishedOffsets() {
        return ask(admin -> CommittedOffset.progress(admin.committed()));
    }

    @Override
    public Map<TopicPartition, Long> appliedOffsets(String table, int partition) {
        Open now = open;
        Map<TopicPartition, Long> applied = new HashMap<>();
        if (now != null) {
            now.taskManager().tasks().forEach(task -> applied.putAll(task.appliedOffsets(table, partition)));
        }
        return applied;
    }

    @Override
    public Mono<Map<TopicPartition, Long>> logEnds(String topic) {
        return ask(admin -> admin.endOffsets(
                IntStream.range(0, admin.partitionCount(topic))
                        .mapToObj(partition -> new TopicPartition(topic, partition))
                        .toList(),
                IsolationLevel.READ_UNCOMMITTED));
    }

    private <T> Mono<T> ask(Function<ClusterAdmin, T> question) {
        // Not on the scheduler: in an outage these calls would take its threads from the reads of local stores.
        return Mono.fromFuture(
                        () -> {
                            InstanceContext context = context();
                            return CompletableFuture.supplyAsync(
                                    () -> question.apply(context.admin()), context.threads().lookups);
                        },
                        true)
                // A pool that is closed drops its work.
                .or(stopped.asMono().then(Mono.error(this::notOpen)))
                .publishOn(scheduler());
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored")
    public Flux<RecordBatch> read(Uuid topicId, Map<TopicPartition, Long> from) {
        return Flux.using(
                        this::newReader,
                        reader -> Flux.fromIterable(from.entrySet())
                                .map(start -> reader.open(
                                        start.getKey(), start.getValue(), expected(start.getKey(), topicId)))
                                .flatMap(PartitionReader::batches, Math.max(1, from.size()), 1),
                        LogReader::close)
                // Subscribers then wait for the end of the application, rather than report a fault.
                .onErrorMap(
                        failure -> closed,
                        failure -> new TableUnavailableException(
                                TableUnavailableException.Reason.STOPPED, "The application has stopped.", failure));
    }

    @Override
    public Scheduler scheduler() {
        return Schedulers.boundedElastic();
    }

    @Override
    public void close() {
        List<CompletableFuture<Void>> closing;
        synchronized (this) {
            closed = true;
            closing = readers.stream().map(LogReader::close).toList();
        }
        stopped.tryEmitEmpty();
        closing.forEach(CompletableFuture::join);
    }

    @SuppressWarnings("FutureReturnValueIgnored")
    private synchronized LogReader newReader() {
        context();
        Map<String, Object> properties = config.restoreConsumer();
        properties.put("client.id", config.clientId() + "-reader-" + readerCount.incrementAndGet());
        // No client metrics: readers are short-lived, and each has a new client id.
        LogReader reader = new LogReader(properties, new MemoryBudget(READ_BYTES), ClientMeters.NONE);
        scheduler().schedule(reader::start);
        readers.add(reader);
        reader.closed().thenRun(() -> readers.remove(reader));
        return reader;
    }

    private ExpectedTopic expected(TopicPartition partition, Uuid topicId) {
        return new ExpectedTopic(partition.topic(), topicId, context().admin().topicIds());
    }

    private InstanceContext context() {
        Open now = open;
        if (now == null || closed) {
            throw notOpen();
        }
        return now.context();
    }

    private FluxStreamsException notOpen() {
        return new FluxStreamsException("The application " + config.applicationId()
                + (closed ? " has stopped." : " has not started. Start it, and try again."));
    }

    private static Map<String, Set<Integer>> byTable(Set<StorePartition> stores, Set<String> tables) {
        Map<String, Set<Integer>> held = new TreeMap<>();
        stores.stream()
                .filter(store -> tables.contains(store.store()))
                .forEach(store -> held.computeIfAbsent(store.store(), name -> new TreeSet<>())
                        .add(store.partition()));
        held.replaceAll((name, partitions) -> Collections.unmodifiableSet(partitions));
        return Collections.unmodifiableMap(held);
    }
}
