package io.fluxstreams.internal.view;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.internal.engine.Tables;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.RecordBatch;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.store.Checkpoint;
import io.fluxstreams.internal.store.RowLayout;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.internal.store.WindowKeys;
import io.fluxstreams.state.Batch;
import io.fluxstreams.state.ByteStore;
import io.fluxstreams.state.Stores;
import io.fluxstreams.status.Instance;
import io.fluxstreams.view.TableView;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.utils.Utils;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxSink;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/**
 * A table of strings on two instances, "here" and "there", run wholly on the test's thread. Like Kafka, its changelog
 * has a marker after every commit, which readers pass and checkpoints do not.
 */
final class FakeCluster {
    static final int PARTITIONS = 3;

    final Node here = new Node("here");
    final Node there = new Node("there");
    final TableSpec<String, String, String> spec;
    final Node[] owners = new Node[PARTITIONS];
    final Node[] standbys = new Node[PARTITIONS];
    final List<ByteStore> stores = new ArrayList<>();
    final List<Reader> readers = new ArrayList<>();
    final long[] starts = new long[PARTITIONS];
    Uuid topicId = Uuid.randomUuid();
    boolean started = true;
    boolean repartitioned = true;
    int readersOpened;
    int mostReaders;

    /** While set, commits reach the changelog but not yet the stores. */
    boolean storesLag;

    private final List<List<InputRecord>> log = new ArrayList<>();
    private final long[] ends = new long[PARTITIONS];
    private final int[] applied = new int[PARTITIONS];

    FakeCluster(TableSpec.Kind kind) {
        spec = new TableSpec<>(new StoreSpec<>("t", Serdes.String()), kind, Serdes.String(), Function.identity(), null);
        Arrays.fill(owners, here);
        for (int partition = 0; partition < PARTITIONS; partition++) {
            log.add(new ArrayList<>());
            stores.add(Stores.inMemory());
            stores.get(partition).write(new Batch().checkpoint(checkpoint(partition, 0)));
        }
    }

    static int partitionOf(String key) {
        return Utils.toPositive(Utils.murmur2(key.getBytes(UTF_8))) % PARTITIONS;
    }

    void connect() {
        here.views.attach((instance, request) -> there.views.readLocal(request));
        there.views.attach((instance, request) -> here.views.readLocal(request));
    }

    void put(String key, String value) {
        commit(partitionOf(key), key.getBytes(UTF_8), value);
    }

    void put(String key, long start, long end, String value) {
        commit(partitionOf(key), WindowKeys.encode(key.getBytes(UTF_8), start, end), value);
    }

    void commit(int partition, byte[] key, String value) {
        TopicPartition where = new TopicPartition("app-t-changelog", partition);
        byte[] bytes = value == null ? null : value.getBytes(UTF_8);
        log.get(partition).add(new InputRecord(where, ends[partition], 7, key, bytes, null));
        ends[partition] += 2;
        List.copyOf(readers).forEach(Reader::drain);
        if (!storesLag) {
            updateStores();
        }
    }

    void updateStores() {
        for (int partition = 0; partition < PARTITIONS; partition++) {
            while (applied[partition] < log.get(partition).size()) {
                InputRecord record = log.get(partition).get(applied[partition]++);
                Batch batch = new Batch().checkpoint(checkpoint(partition, record.offset() + 1));
                RowLayout.apply(batch, record.key(), record.value(), record.timestamp());
                stores.get(partition).write(batch);
            }
        }
    }

    private byte[] checkpoint(int partition, long offset) {
        return new Checkpoint(topicId, 0, Map.of(partition, offset)).encode();
    }

    final class Reader {
        final Map<TopicPartition, Long> positions;
        final FluxSink<RecordBatch> sink;
        private boolean draining;

        Reader(Map<TopicPartition, Long> from, FluxSink<RecordBatch> sink) {
            this.positions = new HashMap<>(from);
            this.sink = sink;
        }

        void drain() {
            if (draining) {
                return;
            }
            draining = true;
            for (TopicPartition where : List.copyOf(positions.keySet())) {
                long end = ends[where.partition()];
                while (positions.get(where) < end && sink.requestedFromDownstream() > 0 && !sink.isCancelled()) {
                    long from = positions.get(where);
                    long to = Math.min(end, from + 100);
                    positions.put(where, to);
                    List<InputRecord> records =
                            log.get(where.partition()).subList((int) (from + 1) / 2, (int) (to + 1) / 2);
                    sink.next(new RecordBatch(where, List.copyOf(records), to, end - to));
                }
            }
            draining = false;
        }
    }

    final class Node implements Tables {
        final String id;
        final TableViews views = new TableViews(this);

        Node(String id) {
            this.id = id;
        }

        <K> TableView<K, String> view() {
            return views.view(spec);
        }

        @Override
        public String applicationId() {
            return "app";
        }

        @Override
        public Plan plan() {
            Stage.Input input = new Stage.Input("in", PARTITIONS, repartitioned, null, null, null);
            Stage stage = new Stage(0, PARTITIONS, List.of(input), List.of(), List.of(spec.store()));
            return started ? new Plan("app", List.of(stage), List.of(spec), List.of(), Set.of()) : null;
        }

        @Override
        public Replica replica(String table, int partition) {
            boolean owned = equals(owners[partition]);
            return owned || equals(standbys[partition]) ? new Replica(stores.get(partition), !owned) : null;
        }

        @Override
        public List<Instance> instances() {
            return List.of(here.asSeenBy(this), there.asSeenBy(this));
        }

        private Instance asSeenBy(Node viewer) {
            return new Instance(id, id + ":80", equals(viewer), among(owners), among(standbys));
        }

        private Map<String, Set<Integer>> among(Node[] holders) {
            return Map.of(
                    "t",
                    IntStream.range(0, PARTITIONS)
                            .filter(partition -> equals(holders[partition]))
                            .boxed()
                            .collect(Collectors.toSet()));
        }

        @Override
        public Mono<TopicInfo> describe(String topic) {
            return Mono.fromSupplier(() -> new TopicInfo(
                    topicId,
                    Duration.ofHours(1),
                    Arrays.stream(starts).boxed().toList(),
                    Arrays.stream(ends).boxed().toList()));
        }

        @Override
        public Flux<RecordBatch> read(Uuid topicId, Map<TopicPartition, Long> from) {
            return Flux.create(sink -> {
                Reader reader = new Reader(from, sink);
                readers.add(reader);
                readersOpened++;
                mostReaders = Math.max(mostReaders, readers.size());
                sink.onDispose(() -> readers.remove(reader));
                sink.onRequest(requested -> reader.drain());
            });
        }

        @Override
        public Mono<Map<TopicPartition, Long>> finishedOffsets() {
            return Mono.error(new UnsupportedOperationException("This table has no input"));
        }

        @Override
        public Map<TopicPartition, Long> appliedOffsets(String table, int partition) {
            return Map.of();
        }

        @Override
        public Mono<Map<TopicPartition, Long>> logEnds(String topic) {
            return finishedOffsets();
        }

        @Override
        public Scheduler scheduler() {
            return Schedulers.immediate();
        }
    }
}
