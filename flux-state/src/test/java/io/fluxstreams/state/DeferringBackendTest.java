package io.fluxstreams.state;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DeferringBackendTest {
    private static final int BUDGET = 64 << 10;

    private final Storage storage = new Storage();
    private final Semaphore free = new Semaphore(BUDGET);
    private final Backend store = new DeferringBackend(storage, free);

    @Test
    void aCrashLeavesSomeFirstBatchesWholeAndAReaderSeesThemAll() {
        Random random = new Random(1);
        List<Map<String, String>> states = new ArrayList<>();
        Map<String, String> model = new TreeMap<>();
        for (int number = 0; number < 2_000; number++) {
            Batch batch = randomBatch(random, model, number);
            states.add(new TreeMap<>(model));
            if (random.nextInt(40) == 0) {
                store.write(batch);
            } else {
                store.writeDeferred(batch);
            }
            assertThat(rows(storage)).isEqualTo(states.get(Integer.parseInt(text(storage.checkpoint()))));
            if (random.nextInt(30) == 0) {
                assertThat(rows(store)).isEqualTo(model);
            }
        }
        store.close();
        assertThat(rows(storage)).isEqualTo(model);
        assertThat(storage.writes).isLessThan(1_000);
        assertThat(free.availablePermits()).isEqualTo(BUDGET);
    }

    @Test
    void everyKindOfReadWritesWhatIsGatheredFirst() {
        List<Consumer<Backend>> reads = List.of(
                from -> from.get(bytes("k")),
                from -> from.getAll(List.of(bytes("k"))),
                from -> from.scan(KeyRange.all()).close(),
                from -> from.snapshot().close(),
                Backend::checkpoint);
        for (Consumer<Backend> read : reads) {
            gather();
            assertThat(text(storage.get(bytes("k")))).isNotEqualTo("9");
            read.accept(store);
            assertThat(text(storage.get(bytes("k")))).isEqualTo("9");
        }
    }

    @Test
    void aStoreThatIsBeingReadWritesAtOnce() {
        for (int i = 0; i < 20; i++) {
            store.writeDeferred(new Batch().put(bytes("k"), bytes("" + i)));
            assertThat(text(storage.get(bytes("k")))).isEqualTo("" + i);
            store.get(bytes("other"));
        }
    }

    @Test
    void aBatchThatCannotBeWrittenFailsEveryLaterCallRatherThanShowOldRows() {
        gather();
        storage.broken = true;
        assertThatThrownBy(() -> store.get(bytes("k"))).isInstanceOf(StoreException.class);
        assertThatThrownBy(() -> store.get(bytes("k"))).isInstanceOf(StoreException.class);
        assertThatThrownBy(() -> store.writeDeferred(new Batch().delete(bytes("k"))))
                .isInstanceOf(StoreException.class);
        assertThatThrownBy(store::close).isInstanceOf(StoreException.class);
        assertThat(storage.closed).isTrue();
        assertThat(free.availablePermits()).isEqualTo(BUDGET);
    }

    @Test
    void aStoreOnDiskHasEveryDeferredBatchAfterClosing(@TempDir Path dir) {
        Random random = new Random(2);
        Map<String, String> model = new TreeMap<>();
        try (Stores stores = Stores.create(Stores.MIN_MEMORY_BUDGET)) {
            ByteStore disk = stores.open(dir);
            for (int number = 0; number < 500; number++) {
                disk.writeDeferred(randomBatch(random, model, number));
            }
        }
        try (Stores stores = Stores.create(Stores.MIN_MEMORY_BUDGET)) {
            ByteStore disk = stores.open(dir);
            assertThat(rows(disk)).isEqualTo(model);
            assertThat(text(disk.checkpoint())).isEqualTo("499");
        }
    }

    private void gather() {
        for (int i = 0; i < 10; i++) {
            store.writeDeferred(new Batch().put(bytes("k"), bytes("" + i)));
        }
    }

    /** The long keys differ only beyond the bytes by which changes are first sorted. */
    private static Batch randomBatch(Random random, Map<String, String> model, int number) {
        Batch batch = new Batch().checkpoint(bytes("" + number));
        for (int left = random.nextInt(30); left > 0; left--) {
            String key = (random.nextBoolean() ? "" : "a long common start ") + random.nextInt(15);
            if (random.nextInt(4) == 0) {
                batch.delete(bytes(key));
                model.remove(key);
            } else {
                model.put(key, number + "/" + left + (random.nextInt(60) == 0 ? "x".repeat(2_000) : ""));
                batch.put(bytes(key), bytes(model.get(key)));
            }
        }
        return batch;
    }

    private static Map<String, String> rows(ByteReader reader) {
        Map<String, String> rows = new TreeMap<>();
        try (Cursor cursor = reader.scan(KeyRange.all())) {
            for (Entry row = cursor.next(); row != null; row = cursor.next()) {
                rows.put(text(row.key()), text(row.value()));
            }
        }
        return rows;
    }

    private static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }

    private static String text(byte[] bytes) {
        return new String(bytes, UTF_8);
    }

    /** What a crash would leave. */
    private static final class Storage implements Backend {
        private final Backend rows = new MemoryBackend();
        int writes;
        boolean broken;
        boolean closed;

        @Override
        public void write(Batch batch) {
            if (broken) {
                throw new StoreException(StoreException.Reason.IO, "The disk is full.", null);
            }
            writes++;
            rows.write(batch);
        }

        @Override
        public byte[] get(byte[] key) {
            return rows.get(key);
        }

        @Override
        public List<byte[]> getAll(List<byte[]> keys) {
            return rows.getAll(keys);
        }

        @Override
        public Cursor scan(KeyRange range) {
            return rows.scan(range);
        }

        @Override
        public byte[] checkpoint() {
            return rows.checkpoint();
        }

        @Override
        public Snapshot snapshot() {
            return rows.snapshot();
        }

        @Override
        public void close() {
            closed = true;
        }
    }
}
