package io.fluxstreams.state;

import static io.fluxstreams.state.Fixtures.awkwardKey;
import static io.fluxstreams.state.Fixtures.bytes;
import static io.fluxstreams.state.Fixtures.rows;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;

/** Batches that become a table file at once, among those that go through the log. */
class LargeBatchTest {
    private static final int LARGE = 12_000;

    private final Stores stores = Stores.create(64 << 20);
    private final Random random = new Random(8);
    private final Map<byte[], byte[]> model = new TreeMap<>(Arrays::compareUnsigned);

    @TempDir
    Path dir;

    @AfterEach
    void close() {
        stores.close();
    }

    @Test
    void largeAndSmallBatchesApplyInOrderAndLeaveSnapshotsAlone() {
        ByteStore store = stores.open(dir);
        int round = 0;
        for (int changes : List.of(50, LARGE, 50, LARGE, LARGE, 50, LARGE)) {
            List<Entry> before = expected();
            try (Snapshot snapshot = store.snapshot()) {
                store.write(batch(changes).checkpoint(bytes(++round)));
                assertThat(rows(snapshot, KeyRange.all())).isEqualTo(before);
            }
            if (round % 2 == 1) {
                store.close();
                store = stores.open(dir);
            }
            assertThat(rows(store, KeyRange.all())).isEqualTo(expected());
            assertThat(store.checkpoint()).isEqualTo(bytes(round));
        }
    }

    @Test
    void aCrashJustAfterAdoptingAFileDoesNotCostThatFile() throws IOException {
        ByteStore store = stores.open(dir);
        store.write(batch(LARGE));
        store.close();
        try (Stream<Path> files = Files.walk(dir)) {
            Path table = files.filter(file -> file.toString().endsWith(".sst"))
                    .findAny()
                    .orElseThrow();
            Files.createLink(table.resolveSibling("incoming"), table);
        }
        store = stores.open(dir);
        store.write(batch(LARGE));
        assertThat(rows(store, KeyRange.all())).isEqualTo(expected());
    }

    @Test
    void filesAreNotAdoptedWhileCompactionIsBehind() throws Exception {
        try (RocksResources resources = new RocksResources(64 << 20, RocksOptions.defaults());
                Options options = resources.toOpen(true, false);
                RocksDB db = RocksDB.open(options.setDisableAutoCompactions(true), dir.toString())) {
            int files = 0;
            while (SstIngester.shouldIngest(SstIngester.MIN_BYTES, db) && files < 100) {
                SstIngester.ingest(batch(50), ++files, dir.resolve("incoming"), db, resources);
            }
            // The first few find room in the lower levels.
            assertThat(files).isBetween(SstIngester.MAX_UNCOMPACTED_FILES, SstIngester.MAX_UNCOMPACTED_FILES + 6);

            db.compactRange();
            assertThat(SstIngester.shouldIngest(SstIngester.MIN_BYTES, db)).isTrue();
        }
    }

    private Batch batch(int changes) {
        Batch batch = new Batch();
        for (int i = 0; i < changes; i++) {
            byte[] key = awkwardKey(random, 7);
            if (random.nextInt(4) == 0) {
                batch.delete(key);
                model.remove(key);
            } else {
                byte[] value = new byte[random.nextInt(2_048)];
                random.nextBytes(value);
                batch.put(key, value);
                model.put(key, value);
            }
        }
        assertThat(BatchEncoder.sizeOf(batch) >= SstIngester.MIN_BYTES).isEqualTo(changes == LARGE);
        return batch;
    }

    private List<Entry> expected() {
        return model.entrySet().stream()
                .map(row -> new Entry(row.getKey(), row.getValue()))
                .toList();
    }
}
