package io.fluxstreams.simulation;

import io.fluxstreams.Blueprints;
import io.fluxstreams.Topology;
import io.fluxstreams.config.Settings;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.PendingWatermarks;
import io.fluxstreams.internal.format.RecordBatch;
import io.fluxstreams.internal.format.Watermark;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.TaskId;
import io.fluxstreams.internal.store.CacheBudget;
import io.fluxstreams.internal.store.MemoryBudget;
import io.fluxstreams.internal.store.RowLayout;
import io.fluxstreams.internal.task.Epoch;
import io.fluxstreams.internal.task.Task;
import io.fluxstreams.internal.task.TaskEnvironment;
import io.fluxstreams.internal.task.TaskSettings;
import io.fluxstreams.internal.time.EndOffsets;
import io.fluxstreams.internal.time.TimeStoreSerde;
import io.fluxstreams.simulation.RandomTopology.Event;
import io.fluxstreams.state.Batch;
import io.fluxstreams.state.ByteStore;
import io.fluxstreams.state.Stores;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.reactivestreams.Subscription;
import reactor.core.publisher.BaseSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxSink;
import reactor.test.scheduler.VirtualTimeScheduler;

/**
 * Runs the production tasks on a log in memory and a virtual clock. A seeded generator decides, step by step, which task
 * takes a turn, gets a batch, commits, or hears from the brokers, and which is stalled, cut off, crashed or moved.
 */
final class Cluster {
    private static final String APPLICATION = "app";
    private static final long PROBE_INTERVAL = 200;

    /** Longer than any delay of the engine's own, so that a cluster which has been silent this long has finished. */
    private static final long SILENCE = 8_000;

    private static final int MAX_STEPS = 3_000_000;

    Plan plan;
    final VirtualTimeScheduler clock;
    final MeterRegistry meters = new SimpleMeterRegistry();

    /** False to give every proof the same date, which makes idleness a flag that stands until it is revoked. */
    boolean datesProofs = true;

    /** True for buffers and batches of a realistic size. Otherwise they are often tiny, to bring out races. */
    boolean ample;

    /** Until this time, tasks often crash as they can under at-least-once: with some rows written, and no offsets. */
    long tearsCommitsUntil;

    int faults;
    int seeks;
    int commits;

    /** Told of each row that is committed, with the name of its store. */
    BiConsumer<String, OutputRecord> onChange = (store, row) -> {};

    private final Random random;
    private final TaskSettings settings;
    private final Map<String, Integer> counts;
    private final Map<TopicPartition, List<InputRecord>> log = new HashMap<>();
    private final Map<TopicPartition, CommittedOffset> committed = new HashMap<>();
    private final Map<String, ByteStore> disks = new HashMap<>();
    private final List<Host> hosts = new ArrayList<>();
    private int generation = 1;
    private long lastCommit;

    Cluster(Random random, VirtualTimeScheduler clock, Topology topology, Map<String, Integer> topics, Settings given) {
        this.random = random;
        this.clock = clock;
        this.plan = Blueprints.of(topology).plan(APPLICATION, topics);
        this.settings = EngineConfig.of(given).taskSettings();
        this.counts = new HashMap<>(topics);
        plan.internalTopics().forEach(topic -> counts.put(topic.name(), topic.partitions()));
        plan.tasks().forEach(id -> hosts.add(new Host(id)));
    }

    long now() {
        return clock.now(TimeUnit.MILLISECONDS);
    }

    void append(OutputRecord record) {
        int number = record.partition() != OutputRecord.ANY_PARTITION
                ? record.partition()
                : OutputRecord.partitionOf(record.key(), counts.getOrDefault(record.topic(), 1));
        TopicPartition partition = new TopicPartition(record.topic(), number);
        List<InputRecord> records = records(partition);
        records.add(new InputRecord(
                partition, records.size(), record.timestamp(), record.key(), record.value(), record.headers()));
    }

    List<InputRecord> records(TopicPartition partition) {
        return log.computeIfAbsent(partition, unused -> new ArrayList<>());
    }

    /** The records of a topic that has one partition, and strings as keys and values. */
    List<Event> events(String topic) {
        return records(new TopicPartition(topic, 0)).stream()
                .map(record -> new Event(
                        new String(record.key(), StandardCharsets.UTF_8),
                        record.value() == null ? null : new String(record.value(), StandardCharsets.UTF_8),
                        record.timestamp()))
                .toList();
    }

    /** Runs with faults until a time, and then without until nothing commits any more. */
    void run(long faultsUntil) {
        for (int steps = 0; now() < faultsUntil || now() - lastCommit < SILENCE; steps++) {
            if (steps > MAX_STEPS) {
                throw new AssertionError("The tasks never come to rest");
            }
            if (now() < faultsUntil && random.nextInt(60 * hosts.size()) == 0) {
                hosts.get(random.nextInt(hosts.size())).fail();
            }
            step();
        }
        committed.forEach((partition, at) -> {
            if (at.offset() != records(partition).size()) {
                throw new AssertionError("Deadlock at offset " + at.offset() + " of " + partition);
            }
        });
    }

    /** Runs without faults until a condition holds. */
    void runUntil(BooleanSupplier done) {
        for (int steps = 0; !done.getAsBoolean(); steps++) {
            if (steps > MAX_STEPS) {
                throw new AssertionError("The condition never holds");
            }
            step();
        }
    }

    void runUntil(long time) {
        runUntil(() -> now() >= time);
    }

    /** Stalls the task that reads a partition. */
    void stall(String topic, int partition, long until) {
        hosts.stream()
                .filter(host -> plan.stageOf(host.id)
                        .partitionsOf(host.id.partition())
                        .contains(new TopicPartition(topic, partition)))
                .forEach(host -> host.stalledUntil = until);
    }

    /** Crashes every task, and starts a topology on what they have committed. */
    void deploy(Topology topology) {
        hosts.stream().filter(host -> host.owner != null).forEach(host -> host.owner.crash());
        hosts.clear();
        generation++;
        plan = Blueprints.of(topology).plan(APPLICATION, counts);
        plan.tasks().forEach(id -> hosts.add(new Host(id)));
    }

    private void step() {
        int first = random.nextInt(hosts.size());
        boolean acted = false;
        for (int i = 0; i < hosts.size() && !acted; i++) {
            acted = hosts.get((first + i) % hosts.size()).step();
        }
        if (!acted || random.nextInt(4 * hosts.size()) == 0) {
            clock.advanceTimeBy(Duration.ofMillis(acted ? random.nextInt(10) : 1 + random.nextInt(150)));
        }
    }

    /** One task's successive owners, each as if on an instance of its own. */
    private final class Host implements EndOffsets.Source {
        private final TaskId id;
        private final int slowness = 1 + random.nextInt(3) * random.nextInt(4);
        private Owner owner;
        private long stalledUntil;
        private long cutOffUntil;
        private boolean moves;

        private EndOffsets latest;
        private Map<TopicPartition, Long> answer;
        private long askedAt = -PROBE_INTERVAL;
        private long answeredAt;
        private boolean wanted;

        Host(TaskId id) {
            this.id = id;
        }

        @Override
        public EndOffsets latest() {
            return latest;
        }

        @Override
        public void refreshSoon() {
            wanted = true;
        }

        void fail() {
            faults++;
            long until = now() + (random.nextBoolean() ? random.nextInt(300) : random.nextInt(9_000));
            lastCommit = Math.max(lastCommit, until);
            switch (random.nextInt(4)) {
                case 0 -> stalledUntil = until;
                case 1 -> cutOffUntil = until;
                case 2 -> {
                    if (owner != null && !owner.readers.isEmpty()) {
                        owner.readers.get(random.nextInt(owner.readers.size())).stalledUntil = until;
                    }
                }
                default -> {
                    if (owner != null) {
                        owner.crash();
                    }
                    owner = null;
                    latest = null;
                    answer = null;
                    stalledUntil = until;
                    moves = random.nextBoolean();
                }
            }
        }

        /** Does one thing that is due. Returns false if nothing is. */
        boolean step() {
            if (now() < stalledUntil) {
                return false;
            }
            if (owner == null) {
                generation += moves ? 1 : 0;
                owner = new Owner(this);
                return true;
            }
            List<Runnable> due = new ArrayList<>();
            if (owner.task.waitingFor() != null) {
                // Retries can outlast the silence that ends a run.
                lastCommit = Math.max(lastCommit, now());
            }
            if (!owner.turns.isEmpty()) {
                due.add(() -> owner.turns.remove().run());
            }
            if (now() >= cutOffUntil) {
                owner.addRequests(due);
                if (now() < tearsCommitsUntil && owner.sealed != null && random.nextBoolean()) {
                    due.add(() -> {
                        owner.crashWithinCommit();
                        owner = null;
                    });
                }
                addProbe(due);
            }
            if (!due.isEmpty() && random.nextInt(slowness) == 0) {
                due.get(random.nextInt(due.size())).run();
            }
            return !due.isEmpty();
        }

        private void addProbe(List<Runnable> due) {
            boolean soon = wanted || latest == null || latest.date() != latest.earlierDate();
            if (answer != null) {
                due.add(this::hearAnswer);
            } else if (now() - askedAt >= (soon ? PROBE_INTERVAL : 1_000)) {
                due.add(() -> {
                    wanted = false;
                    askedAt = now();
                    answer = plan.sourcePartitions().stream().collect(Collectors.toMap(source -> source, source ->
                            (long) records(source).size()));
                });
            }
        }

        private void hearAnswer() {
            boolean prompt = latest != null && now() - answeredAt <= 2_000;
            latest = new EndOffsets(
                    answer,
                    askedAt,
                    datesProofs ? EndOffsets.dateOf(answer) : 0,
                    latest == null ? Watermark.UNKNOWN : latest.date(),
                    prompt ? latest.inContactSince() : now());
            answer = null;
            answeredAt = now();
            owner.task.onEndOffsets();
        }
    }

    /** One unbroken ownership of a task. */
    private final class Owner extends BaseSubscriber<Epoch> {
        final Task task;
        final Queue<Runnable> turns = new ArrayDeque<>();
        final List<Reader> readers = new ArrayList<>();
        private final TaskId id;
        private int knownGeneration = generation;
        private Epoch sealed;
        private Throwable failure;

        Owner(Host host) {
            id = host.id;
            Map<TopicPartition, Task.Input> inputs = new LinkedHashMap<>();
            List<CommittedOffset> starts = new ArrayList<>();
            for (TopicPartition partition : plan.stageOf(id).partitionsOf(id.partition())) {
                CommittedOffset start =
                        committed.computeIfAbsent(partition, unused -> new CommittedOffset(0, PendingWatermarks.NONE));
                starts.add(start);
                seeks--;
                inputs.put(
                        partition,
                        new Task.Input(
                                start.offset(),
                                from -> Flux.create(sink -> {
                                    Reader reader = new Reader(partition, (int) from, sink);
                                    seeks++;
                                    readers.add(reader);
                                    sink.onDispose(() -> readers.remove(reader));
                                })));
            }
            TaskEnvironment environment = new TaskEnvironment(
                    settings,
                    new CacheBudget(1 << 20),
                    new MemoryBudget(ample || random.nextBoolean() ? 1 << 24 : 1 << 15),
                    clock,
                    host,
                    meters,
                    topic -> counts.getOrDefault(topic, 1));
            task = new Task(plan, id, environment, store -> disk(store.name()), turns::add);
            task.setGeneration(generation);
            task.run(inputs, PendingWatermarks.latestOf(starts)).subscribe(this);
        }

        void addRequests(List<Runnable> due) {
            if (failure != null) {
                throw new AssertionError("Task " + id + " failed", failure);
            }
            if (sealed != null) {
                due.add(this::commit);
            }
            if (knownGeneration != generation) {
                due.add(() -> {
                    knownGeneration = generation;
                    task.setGeneration(generation);
                });
            }
            readers.stream().filter(Reader::hasNews).forEach(reader -> due.add(reader::deliver));
        }

        /** The last epoch may or may not have reached the brokers. */
        void crash() {
            if (sealed != null && random.nextBoolean()) {
                commit();
            }
            dispose();
            while (!turns.isEmpty()) {
                turns.remove().run();
            }
        }

        /** In the committer's order: the output, the stores other than those of time, and then any part of those. */
        void crashWithinCommit() {
            sealed.output().forEach(Cluster.this::append);
            for (Epoch.Changes changes : sealed.changes()) {
                int rows = changes.records().size();
                Batch batch = new Batch();
                changes.records().stream()
                        .limit(TimeStoreSerde.SERDE.equals(changes.store().serde()) ? random.nextInt(rows + 1) : rows)
                        .forEach(row -> RowLayout.apply(batch, row.key(), row.value(), row.timestamp()));
                disk(changes.store().name()).write(batch);
            }
            sealed = null;
            crash();
        }

        private void commit() {
            sealed.output().forEach(Cluster.this::append);
            for (Epoch.Changes changes : sealed.changes()) {
                Batch batch = new Batch();
                changes.records().forEach(row -> RowLayout.apply(batch, row.key(), row.value(), row.timestamp()));
                changes.records().forEach(row -> onChange.accept(changes.store().name(), row));
                disk(changes.store().name()).write(batch);
            }
            commits++;
            committed.putAll(sealed.toCommit());
            lastCommit = Math.max(lastCommit, now());
            sealed = null;
            request(1);
        }

        private ByteStore disk(String store) {
            return disks.computeIfAbsent(store + "-" + id.partition(), name -> Stores.inMemory());
        }

        @Override
        protected void hookOnSubscribe(Subscription subscription) {
            request(1);
        }

        @Override
        protected void hookOnNext(Epoch epoch) {
            sealed = epoch;
        }

        @Override
        protected void hookOnError(Throwable cause) {
            failure = cause;
        }
    }

    private final class Reader {
        private final TopicPartition partition;
        private final FluxSink<RecordBatch> sink;
        private final int maxBatch = ample ? 1_000 : 1 + random.nextInt(60);
        private int position;
        private boolean toldLag;
        long stalledUntil;

        Reader(TopicPartition partition, int position, FluxSink<RecordBatch> sink) {
            this.partition = partition;
            this.position = position;
            this.sink = sink;
        }

        boolean hasNews() {
            return now() >= stalledUntil
                    && sink.requestedFromDownstream() > 0
                    && (!toldLag || position < records(partition).size());
        }

        void deliver() {
            List<InputRecord> records = records(partition);
            int end = Math.min(records.size(), position + 1 + random.nextInt(maxBatch));
            List<InputRecord> batch = List.copyOf(records.subList(position, end));
            position = end;
            toldLag = true;
            sink.next(new RecordBatch(partition, batch, end, records.size() - end));
        }
    }
}
