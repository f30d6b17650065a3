package io.fluxstreams.state;

import static io.fluxstreams.state.Fixtures.PATIENCE;
import static io.fluxstreams.state.Fixtures.assertFails;
import static io.fluxstreams.state.Fixtures.awaitNoReaders;
import static io.fluxstreams.state.Fixtures.awkwardKey;
import static io.fluxstreams.state.Fixtures.bytes;
import static io.fluxstreams.state.Fixtures.drain;
import static io.fluxstreams.state.Fixtures.numbered;
import static io.fluxstreams.state.Fixtures.rows;
import static io.fluxstreams.state.StoreException.Reason.CLOSED;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.test.StepVerifier;

/** What every store promises, directly and through {@link ReactiveStore}. */
abstract class StoreContract {
    ByteStore store;
    private ReactiveStore reactive;

    abstract ByteStore openEmpty();

    abstract void closeAll();

    @BeforeEach
    void open() {
        store = openEmpty();
        reactive = ReactiveStore.of(store);
    }

    @AfterEach
    void nothingIsLeftOpen() {
        try {
            awaitNoReaders(store);
        } finally {
            closeAll();
        }
    }

    @Test
    void agreesWithANavigableMapUnderRandomUse() {
        Random random = new Random(1);
        TreeMap<byte[], byte[]> model = new TreeMap<>(Arrays::compareUnsigned);
        byte[] checkpoint = null;
        for (int round = 0; round < 30; round++) {
            TreeMap<byte[], byte[]> modelBefore = new TreeMap<>(model);
            byte[] checkpointBefore = checkpoint;
            try (Snapshot before = store.snapshot()) {
                for (int batches = 0; batches < 5; batches++) {
                    Batch batch = new Batch();
                    for (int changes = random.nextInt(100); changes > 0; changes--) {
                        byte[] key = awkwardKey(random, 4);
                        if (random.nextInt(3) == 0) {
                            batch.delete(key);
                            model.remove(key);
                        } else {
                            // Large enough for a store on disk to flush several times.
                            byte[] value =
                                    new byte[random.nextInt(10) == 0 ? random.nextInt(20_000) : random.nextInt(3)];
                            random.nextBytes(value);
                            batch.put(key, value);
                            model.put(key, value);
                        }
                    }
                    if (random.nextBoolean()) {
                        checkpoint = awkwardKey(random, 3);
                        batch.checkpoint(checkpoint);
                    }
                    store.write(batch);
                }
                assertAgrees(store, model, checkpoint, random);
                assertAgrees(before, modelBefore, checkpointBefore, random);
            }
        }
    }

    private static void assertAgrees(
            ByteReader reader, NavigableMap<byte[], byte[]> model, byte[] checkpoint, Random random) {
        assertThat(reader.checkpoint()).isEqualTo(checkpoint);
        List<byte[]> keys =
                Stream.generate(() -> awkwardKey(random, 4)).limit(20).toList();
        assertThat(reader.getAll(keys))
                .containsExactlyElementsOf(keys.stream().map(model::get).toList());
        keys.forEach(key -> assertThat(reader.get(key)).isEqualTo(model.get(key)));
        assertScans(reader, KeyRange.all(), model, key -> true);
        for (int i = 0; i < 4; i++) {
            byte[] from = awkwardKey(random, 3);
            byte[] to = awkwardKey(random, 3);
            Predicate<byte[]> above = key -> Arrays.compareUnsigned(key, from) >= 0;
            Predicate<byte[]> below = key -> Arrays.compareUnsigned(key, to) < 0;
            Predicate<byte[]> prefixed =
                    key -> key.length >= to.length && Arrays.equals(Arrays.copyOf(key, to.length), to);
            assertScans(reader, KeyRange.range(from, to), model, above.and(below));
            assertScans(reader, KeyRange.range(null, to), model, below);
            assertScans(reader, KeyRange.prefix(to), model, prefixed);
            assertScans(reader, KeyRange.prefix(to).intersect(KeyRange.range(from, null)), model, prefixed.and(above));
        }
    }

    private static void assertScans(
            ByteReader reader, KeyRange range, NavigableMap<byte[], byte[]> model, Predicate<byte[]> wanted) {
        List<Entry> expected = new ArrayList<>();
        model.forEach((key, value) -> {
            if (wanted.test(key)) {
                expected.add(new Entry(key, value));
            }
        });
        assertThat(model.keySet()).allMatch(key -> range.contains(key) == wanted.test(key));
        assertThat(rows(reader, range)).as("%s", range).isEqualTo(expected);
        Collections.reverse(expected);
        assertThat(rows(reader, range.reversed())).as("%s reversed", range).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 5, 24, 25, 1000})
    void theLastChangeWinsAmongLongKeysThatDifferLate(int endings) {
        Random random = new Random(2);
        TreeMap<byte[], byte[]> model = new TreeMap<>(Arrays::compareUnsigned);
        Batch batch = new Batch();
        for (int i = 0; i < 20_000; i++) {
            byte[] key = bytes("shared/" + random.nextInt(3) + "/a long middle/" + random.nextInt(endings));
            if (random.nextBoolean()) {
                batch.put(key, bytes(i));
                model.put(key, bytes(i));
            } else {
                batch.delete(key);
                model.remove(key);
            }
        }
        store.write(batch);
        assertScans(store, KeyRange.all(), model, key -> true);
    }

    @Test
    void theEmptyKeyAndValueAreARowAndTheCheckpointIsNot() {
        byte[] empty = {};
        store.write(new Batch().checkpoint(bytes("offset")));
        assertThat(rows(store, KeyRange.all())).isEmpty();
        assertThat(store.get(empty)).isNull();
        store.write(new Batch().put(empty, empty));
        assertThat(rows(store, KeyRange.all().reversed())).containsExactly(new Entry(empty, empty));
        assertThat(store.checkpoint()).isEqualTo(bytes("offset"));
        assertThat(store.getAll(List.of())).isEmpty();
    }

    @Test
    void pagingVisitsEveryRowOnceInEitherDirection() {
        Random random = new Random(3);
        Batch batch = new Batch();
        IntStream.range(0, 200).forEach(i -> batch.put(awkwardKey(random, 3), bytes(i)));
        store.write(batch);
        for (KeyRange whole : List.of(
                KeyRange.all(),
                KeyRange.all().reversed(),
                KeyRange.prefix(new byte[1]).reversed())) {
            List<Entry> paged = new ArrayList<>();
            for (List<Entry> rest = rows(store, whole);
                    !rest.isEmpty();
                    rest = rows(store, whole.after(rest.get(0).key()))) {
                paged.add(rest.get(0));
            }
            assertThat(paged).isNotEmpty().isEqualTo(rows(store, whole));
        }
    }

    @Test
    void aCursorShowsNoLaterWriteAndStaysAtItsEnd() {
        store.write(numbered(2, 1));
        try (Cursor cursor = store.scan(KeyRange.all())) {
            store.write(numbered(3, 2));
            assertThat(drain(cursor)).containsExactly(new Entry(bytes(0), bytes(1)), new Entry(bytes(1), bytes(1)));
            assertThat(cursor.next()).isNull();
        }
    }

    @Test
    void closingASnapshotClosesItsCursorsOnly() {
        store.write(numbered(1, 1));
        Snapshot snapshot = store.snapshot();
        Cursor inner = snapshot.scan(KeyRange.all());
        try (Cursor outer = store.scan(KeyRange.all())) {
            assertThat(store.openReaders()).isEqualTo(3);
            snapshot.close();
            assertFails(CLOSED, inner::next).hasMessageContaining("a scan of a snapshot of");
            assertFails(CLOSED, snapshot::checkpoint);
            assertThat(drain(outer)).hasSize(1);
        }
    }

    @Test
    void everythingFailsPlainlyOnceClosedAndClosesAgainQuietly() {
        Snapshot snapshot = store.snapshot();
        Cursor cursor = store.scan(KeyRange.all());
        store.close();
        assertFails(CLOSED, () -> store.get(bytes(1)));
        assertFails(CLOSED, () -> store.getAll(List.of(bytes(1))));
        assertFails(CLOSED, () -> store.scan(KeyRange.all()));
        assertFails(CLOSED, () -> store.write(new Batch()));
        assertFails(CLOSED, store::snapshot);
        assertFails(CLOSED, () -> snapshot.get(bytes(1)));
        assertFails(CLOSED, cursor::next);
        cursor.close();
        snapshot.close();
        store.close();
    }

    @Test
    void concurrentReadersSeeWholeBatchesUntilAPlainErrorAtClose() throws Exception {
        ExecutorService threads = Executors.newCachedThreadPool();
        List<byte[]> keys = IntStream.range(0, 50).mapToObj(Fixtures::bytes).toList();
        for (int round = 0; round < 10; round++) {
            ByteStore racing = openEmpty();
            racing.write(numbered(50, 0));
            AtomicInteger version = new AtomicInteger();
            List<Runnable> users = List.of(
                    () -> racing.write(numbered(50, version.incrementAndGet())),
                    () -> assertAllEqual(racing.getAll(keys)),
                    () -> assertAllEqual(rows(racing, KeyRange.all()).stream()
                            .map(Entry::value)
                            .toList()),
                    () -> {
                        try (Snapshot snapshot = racing.snapshot()) {
                            byte[] checkpoint = snapshot.checkpoint();
                            assertThat(rows(snapshot, KeyRange.all().reversed()))
                                    .hasSize(50)
                                    .allMatch(row -> Arrays.equals(row.value(), checkpoint));
                        }
                    });
            CountDownLatch busy = new CountDownLatch(users.size());
            List<Future<?>> results = new ArrayList<>();
            for (Runnable user : users) {
                results.add(threads.submit(() -> assertFails(CLOSED, () -> {
                    try {
                        IntStream.range(0, 20).forEach(i -> user.run());
                    } finally {
                        busy.countDown();
                    }
                    while (true) {
                        user.run();
                    }
                })));
            }
            busy.await();
            racing.close();
            for (Future<?> result : results) {
                result.get();
            }
            assertThat(racing.openReaders()).isZero();
        }
        threads.shutdown();
    }

    private static void assertAllEqual(List<byte[]> values) {
        assertThat(values).hasSize(50).allMatch(value -> Arrays.equals(value, values.get(0)));
    }

    @Test
    void monosAreLazyAndNeverBlockANonBlockingCaller() {
        Mono<Void> put = reactive.put(bytes("a"), bytes("1"));
        assertThat(store.get(bytes("a"))).isNull();
        assertThat(fromParallel(put)).isNull();
        assertThat(fromParallel(reactive.get(bytes("a")))).isEqualTo(bytes("1"));
        assertThat(fromParallel(
                        reactive.write(new Batch().put(bytes("b"), bytes("2")).checkpoint(bytes(7)))))
                .isNull();
        assertThat(fromParallel(reactive.delete(bytes("a")))).isNull();
        assertThat(fromParallel(reactive.get(bytes("a")))).isNull();
        assertThat(fromParallel(reactive.getAll(List.of(bytes("a"), bytes("b")))))
                .containsExactly(null, bytes("2"));
        assertThat(fromParallel(reactive.checkpoint())).isEqualTo(bytes(7));
    }

    private static <T> T fromParallel(Mono<T> mono) {
        return mono.subscribeOn(Schedulers.parallel()).block(PATIENCE);
    }

    @Test
    void closingDuringASlowScanFailsItWithNoRowReadAhead() {
        store.write(numbered(100, 1));
        StepVerifier.create(reactive.scan(KeyRange.all()), 2)
                .expectNextCount(2)
                .then(store::close)
                .thenRequest(1)
                .expectErrorMatches(error -> error instanceof StoreException e && e.reason() == CLOSED)
                .verify(PATIENCE);
    }

    @Test
    void aFinishedScanIsFreedBeforeItsCompletionIsSignalled() {
        store.write(numbered(3, 1));
        assertThat(reactive.scan(KeyRange.all())
                        .then(Mono.fromCallable(store::openReaders))
                        .block(PATIENCE))
                .isZero();
    }

    @Test
    void scansThatCompleteFailAndAreCancelledLeaveNothingOpen() {
        store.write(numbered(40, 1));
        Flux<Entry> direct = reactive.scan(KeyRange.all());
        Flux<Entry> frozen =
                reactive.inSnapshot(snapshot -> snapshot.scan(KeyRange.all()).publishOn(Schedulers.parallel(), 4));
        for (Flux<Entry> source : List.of(direct, frozen)) {
            // Subscribes, requests and cancels from threads that BlockHound watches.
            Flux<Entry> scan = source.subscribeOn(Schedulers.parallel()).publishOn(Schedulers.parallel(), 2);
            for (int i = 0; i < 100; i++) {
                assertThat(scan.count().block(PATIENCE)).isEqualTo(40);
                assertThat(scan.take(3, false).count().block(PATIENCE)).isEqualTo(3);
                StepVerifier.create(scan.handle((row, sink) -> sink.error(new ArithmeticException())))
                        .expectError(ArithmeticException.class)
                        .verify(PATIENCE);
                source.subscribe().dispose();
            }
        }
        StepVerifier.create(reactive.inSnapshot(snapshot -> {
                    throw new ArithmeticException();
                }))
                .expectError(ArithmeticException.class)
                .verify(PATIENCE);
        awaitNoReaders(store);
    }

    @Test
    void readsWithinASnapshotIgnoreWritesBetweenThem() {
        store.write(numbered(1, 1));
        Flux<byte[]> reads = reactive.inSnapshot(snapshot ->
                reactive.write(numbered(1, 2)).thenMany(Flux.concat(snapshot.get(bytes(0)), snapshot.checkpoint())));
        assertThat(reads.collectList().block(PATIENCE)).containsExactly(bytes(1), bytes(1));
        assertThat(store.get(bytes(0))).isEqualTo(bytes(2));
    }
}
