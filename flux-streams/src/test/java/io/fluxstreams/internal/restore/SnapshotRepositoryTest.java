package io.fluxstreams.internal.restore;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.internal.store.Checkpoint;
import io.fluxstreams.internal.store.RowLayout;
import io.fluxstreams.state.Batch;
import io.fluxstreams.state.ByteStore;
import io.fluxstreams.state.StoreException;
import io.fluxstreams.state.Stores;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SnapshotRepositoryTest {
    @TempDir
    Path directory;

    private final Stores stores = Stores.create(8 << 20);
    private ByteStore store;
    private Path remote;
    private int copies;

    @BeforeEach
    void open() {
        store = stores.open(directory.resolve("store"));
        remote = directory.resolve("remote");
    }

    @AfterEach
    void close() {
        stores.close();
    }

    @Test
    void aSnapshotSharesTableFilesWithTheOneBeforeAndOlderOnesGo() throws IOException {
        SnapshotManifest first = snapshotWithRow(1);
        Path foreign = Files.writeString(remote.resolve("notes.txt"), "mine");
        SnapshotManifest second = snapshotWithRow(2);
        SnapshotManifest third = snapshotWithRow(3);

        assertThat(tables(first)).hasSize(1);
        assertThat(tables(third)).hasSize(3).containsAll(tables(second)).containsAll(tables(first));
        assertThat(new SnapshotRepository(remote).list())
                .containsExactly("000000000003.snapshot", "000000000002.snapshot");
        try (Stream<Path> files = Files.list(remote)) {
            assertThat(files.map(file -> file.getFileName().toString()).filter(name -> name.endsWith(".data")))
                    .hasSameElementsAs(Stream.concat(second.files().stream(), third.files().stream())
                            .map(SnapshotManifest.File::storedAs)
                            .toList());
        }
        assertThat(foreign).exists();
        assertHoldsRows(remote, 3);
    }

    @Test
    void theNextSnapshotReplacesAFileThatIsLost() throws IOException {
        Files.delete(remote.resolve(tables(snapshotWithRow(1)).get(0).storedAs()));
        assertThatThrownBy(() -> assertHoldsRows(remote, 1)).hasMessageContaining("missing or damaged");
        assertThat(new SnapshotRepository(remote).hasSnapshotAt(checkpoint(1))).isFalse();

        snapshotWithRow(2);

        assertHoldsRows(remote, 2);
        assertThat(new SnapshotRepository(remote).hasSnapshotAt(checkpoint(2))).isTrue();
    }

    @Test
    void aSnapshotOfALaterFormatIsNotDeleted() throws IOException {
        snapshotWithRow(1);
        Path later = Files.writeString(remote.resolve("000000000002.snapshot"), "flux-streams-snapshot 2\n");

        assertThatThrownBy(() -> snapshotWithRow(2)).hasMessageContaining("format 2");

        Files.delete(later);
        assertHoldsRows(remote, 1);
    }

    @Test
    void aManifestThatIsCutChangedNewerOrLeavesItsDirectoryIsRefused() throws IOException {
        SnapshotManifest manifest = snapshotWithRow(1);
        byte[] whole = manifest.encode();
        for (int at = 0; at < whole.length; at++) {
            byte[] cut = Arrays.copyOf(whole, at);
            byte[] changed = whole.clone();
            changed[at] ^= 1;
            assertThatThrownBy(() -> SnapshotManifest.decode(cut)).isInstanceOf(IOException.class);
            assertThatThrownBy(() -> SnapshotManifest.decode(changed)).isInstanceOf(IOException.class);
        }
        assertThatThrownBy(() -> SnapshotManifest.decode("flux-streams-snapshot 2\n".getBytes(UTF_8)))
                .hasMessage("it is in snapshot format 2, but this release reads format 1");
        SnapshotManifest.File file = manifest.files().get(0);
        for (String path : List.of("../outside", "/outside", "a/..")) {
            var outside = new SnapshotManifest.File(path, file.bytes(), file.sha256(), file.storedAs());
            byte[] bytes = new SnapshotManifest(manifest.checkpoint(), List.of(outside)).encode();
            assertThatThrownBy(() -> SnapshotManifest.decode(bytes)).isInstanceOf(IOException.class);
        }
    }

    @Test
    void damageFromBeforeTheSnapshotShowsWhenItIsVerified() throws IOException {
        Batch batch = new Batch();
        for (int row = 0; row < 5_000; row++) {
            RowLayout.apply(batch, ("a" + row).getBytes(UTF_8), new byte[8], row);
        }
        store.write(batch);
        Path table = directory
                .resolve("store")
                .resolve(tables(snapshotWithRow(1)).get(0).path());
        byte[] bytes = Files.readAllBytes(table);
        bytes[100]++;
        Files.write(table, bytes);
        snapshotWithRow(2);

        assertThatThrownBy(() -> assertHoldsRows(remote, 2))
                .isInstanceOfSatisfying(
                        StoreException.class, e -> assertThat(e.reason()).isEqualTo(StoreException.Reason.DAMAGED));
    }

    /** The fixture has the snapshots after rows 1 and 2, and is never written again. */
    @Test
    void aSnapshotOfFormat1Loads() throws IOException {
        try (FileSystem zip = FileSystems.newFileSystem(Path.of("src/test/snapshots/format-1.zip"))) {
            assertHoldsRows(zip.getPath("/counts-0"), 2);
        }
    }

    /** Each has a repository of its own, as after a restart. */
    private SnapshotManifest snapshotWithRow(int row) throws IOException {
        Batch batch = new Batch().checkpoint(checkpoint(row).encode());
        RowLayout.apply(batch, ("key" + row).getBytes(UTF_8), ("value" + row).getBytes(UTF_8), row);
        store.writeDeferred(batch);
        Path copy = directory.resolve("copy" + ++copies);
        store.copyTo(copy);
        SnapshotRepository repository = new SnapshotRepository(remote);
        repository.write(copy, checkpoint(row));
        return repository.read(repository.list().get(0));
    }

    private void assertHoldsRows(Path snapshots, int rows) throws IOException {
        SnapshotRepository repository = new SnapshotRepository(snapshots);
        SnapshotManifest newest = repository.read(repository.list().get(0));
        Path copy = directory.resolve("copy" + ++copies);
        repository.download(newest, copy, () -> false);
        try (ByteStore loaded = stores.open(copy)) {
            loaded.verify();
            assertThat(Checkpoint.of(loaded)).isEqualTo(checkpoint(rows)).isEqualTo(newest.checkpoint());
            for (int row = 1; row <= rows; row++) {
                assertThat(RowLayout.value(loaded.get(("key" + row).getBytes(UTF_8))))
                        .asString(UTF_8)
                        .isEqualTo("value" + row);
            }
        }
    }

    private static Checkpoint checkpoint(long offset) {
        return new Checkpoint(new Uuid(7, 8), 1_000 * offset, Map.of(0, offset));
    }

    private static List<SnapshotManifest.File> tables(SnapshotManifest snapshot) {
        return snapshot.files().stream()
                .filter(file -> file.path().endsWith(".sst"))
                .toList();
    }
}
