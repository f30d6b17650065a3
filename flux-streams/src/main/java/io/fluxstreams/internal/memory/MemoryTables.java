package io.fluxstreams.internal.memory;

import io.fluxstreams.internal.engine.Tables;
import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.RecordBatch;
import io.fluxstreams.internal.format.Unavailability;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.store.Checkpoint;
import io.fluxstreams.internal.store.GlobalRows;
import io.fluxstreams.internal.store.RowLayout;
import io.fluxstreams.internal.store.StorePartition;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.state.Batch;
import io.fluxstreams.state.ByteStore;
import io.fluxstreams.state.Stores;
import io.fluxstreams.status.Instance;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.BiPredicate;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** The test driver's stores. Each is updated from its topic, so like a real store it holds only committed rows. */
final class MemoryTables implements Tables {
    private static final long RETRY_MILLIS = 1_000;

    private final String applicationId;
    private final MemoryLog log;
    private final Scheduler timers;
    private final Map<StorePartition, ByteStore> stores = new ConcurrentHashMap<>();
    private final BiPredicate<String, Integer> filling;
    private final Map<TopicPartition, CommittedOffset> committed;
    private volatile @Nullable Plan plan;
    private boolean retryIsDue;

    MemoryTables(
            String applicationId,
            MemoryLog log,
            Scheduler timers,
            BiPredicate<String, Integer> filling,
            Map<TopicPartition, CommittedOffset> committed) {
        this.committed = committed;
        this.filling = filling;
        this.applicationId = applicationId;
        this.log = log;
        this.timers = timers;
    }

    void use(Plan plan) {
        this.plan = plan;
        for (Stage stage : plan.stages()) {
            for (int partition = 0; partition < stage.partitions(); partition++) {
                for (StoreSpec<?> store : stage.stores()) {
                    catchUp(store, partition);
                }
            }
        }
        catchUpGlobals();
    }

    /** Applies the new records of a store's changelog. */
    void catchUp(StoreSpec<?> store, int partition) {
        applyChangelog(
                new StorePartition(store.name(), partition), store.changelog(applicationId), List.of(partition), null);
    }

    /** As {@link #catchUpGlobals}, but while a serde's registry is away the tables fall behind, as real ones do. */
    void followGlobals(BooleanSupplier alive) {
        try {
            catchUpGlobals();
        } catch (RuntimeException e) {
            if (!Unavailability.isCauseOf(e)) {
                throw e;
            }
            if (!retryIsDue) {
                retryIsDue = true;
                timers.schedule(() -> log.loop().execute(() -> retry(alive)), RETRY_MILLIS, TimeUnit.MILLISECONDS);
            }
        }
    }

    private void retry(BooleanSupplier alive) {
        retryIsDue = false;
        if (alive.getAsBoolean()) {
            followGlobals(alive);
        }
    }

    private void catchUpGlobals() {
        for (TableSpec<?, ?, ?> table : plan == null ? List.<TableSpec<?, ?, ?>>of() : plan.globalTables()) {
            String topic = table.changelog(applicationId);
            List<Integer> all =
                    IntStream.range(0, log.partitions(topic)).boxed().toList();
            applyChangelog(new StorePartition(table.name(), 0), topic, all, GlobalRows.of(table));
        }
    }

    /** A task's store, or the one store of a global table. */
    ByteStore store(StoreSpec<?> store, int partition) {
        return Objects.requireNonNull(stores.getOrDefault(
                new StorePartition(store.name(), partition), stores.get(new StorePartition(store.name(), 0))));
    }

    void wipe() {
        stores.values().forEach(ByteStore::close);
        stores.clear();
    }

    @Override
    public String applicationId() {
        return applicationId;
    }

    @Override
    public @Nullable Plan plan() {
        return plan;
    }

    @Override
    public @Nullable Replica replica(String table, int partition) {
        ByteStore store = stores.get(new StorePartition(table, partition));
        return store == null ? null : new Replica(store, false, filling.test(table, partition));
    }

    @Override
    public List<Instance> instances() {
        Map<String, Set<Integer>> active = new TreeMap<>();
        Plan current = plan;
        for (StorePartition id : stores.keySet()) {
            if (current != null
                    && current.tables().stream()
                            .anyMatch(table ->
                                    table.globalTopic() == null && table.name().equals(id.store()))) {
                active.computeIfAbsent(id.store(), unused -> new TreeSet<>()).add(id.partition());
            }
        }
        return List.of(new Instance("test-driver", null, true, active, Map.of()));
    }

    @Override
    public Mono<TopicInfo> describe(String topic) {
        return Mono.fromCallable(() -> {
            synchronized (log.loop()) {
                List<Long> ends = IntStream.range(0, log.partitions(topic))
                        .mapToObj(p -> (long)
                                log.partition(new TopicPartition(topic, p)).size())
                        .toList();
                return new TopicInfo(log.id(topic), Duration.ofDays(1), Collections.nCopies(ends.size(), 0L), ends);
            }
        });
    }

    @Override
    public Flux<RecordBatch> read(Uuid topicId, Map<TopicPartition, Long> from) {
        return Flux.fromIterable(from.entrySet())
                .flatMap(start -> log.read(start.getKey(), start.getValue()), Math.max(1, from.size()), 1);
    }

    @Override
    public Mono<Map<TopicPartition, Long>> finishedOffsets() {
        return Mono.fromSupplier(() -> CommittedOffset.progress(committed));
    }

    /** An epoch's offsets are committed here only after its stores have been written. */
    @Override
    public Map<TopicPartition, Long> appliedOffsets(String table, int partition) {
        return CommittedOffset.progress(committed);
    }

    @Override
    public Mono<Map<TopicPartition, Long>> logEnds(String topic) {
        return describe(topic)
                .map(info -> IntStream.range(0, info.endOffsets().size())
                        .boxed()
                        .collect(Collectors.toMap(
                                partition -> new TopicPartition(topic, partition), info.endOffsets()::get)));
    }

    @Override
    public Scheduler scheduler() {
        return Schedulers.immediate();
    }

    private void applyChangelog(
            StorePartition id, String topic, List<Integer> partitions, @Nullable GlobalRows global) {
        ByteStore store = stores.containsKey(id) ? stores.get(id) : Stores.inMemory();
        Checkpoint checkpoint = Checkpoint.of(store);
        Map<Integer, Long> offsets = new HashMap<>(checkpoint == null ? Map.of() : checkpoint.offsets());
        Batch batch = new Batch();
        for (int partition : partitions) {
            List<InputRecord> records = log.partition(new TopicPartition(topic, partition));
            for (InputRecord read :
                    records.subList(offsets.getOrDefault(partition, 0L).intValue(), records.size())) {
                InputRecord record = global == null ? read : global.toRow(read);
                byte[] key = record.key();
                if (key != null) {
                    RowLayout.apply(batch, key, record.value(), record.timestamp());
                }
            }
            offsets.put(partition, (long) records.size());
        }
        store.write(
                batch.checkpoint(new Checkpoint(log.id(topic), timers.now(TimeUnit.MILLISECONDS), offsets).encode()));
        stores.put(id, store);
    }
}
