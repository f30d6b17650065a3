package io.fluxstreams.state;

import static io.fluxstreams.state.Fixtures.PATIENCE;
import static io.fluxstreams.state.Fixtures.assertFails;
import static io.fluxstreams.state.Fixtures.bytes;
import static io.fluxstreams.state.Fixtures.numbered;
import static io.fluxstreams.state.Fixtures.rows;
import static io.fluxstreams.state.StoreException.Reason.DAMAGED;
import static io.fluxstreams.state.StoreException.Reason.IO;
import static io.fluxstreams.state.StoreException.Reason.LOCKED;
import static io.fluxstreams.state.StoreException.Reason.NEWER_FORMAT;
import static io.fluxstreams.state.StoreException.Reason.NOT_A_STORE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.test.StepVerifier;

@Tag("slow")
class StoreDirectoryTest {
    private static final int ROWS = 5000;

    private final Stores stores = Stores.create(Stores.MIN_MEMORY_BUDGET);
    private Path dir;

    @TempDir
    Path root;

    @BeforeEach
    void name() {
        dir = root.resolve("a table").resolve("0");
    }

    @AfterEach
    void close() {
        stores.close();
    }

    @Test
    void rowsAndCheckpointOutliveAClose() {
        fill();
        assertThat(dir.resolve(StoreDirectory.MARK)).hasContent("flux-state 1");
        assertWhole(stores.open(dir), 1);
    }

    @Test
    void anOpenStoreIsNeitherOpenedAgainNorDestroyed() {
        ByteStore store = stores.open(dir);
        try (Stores others = Stores.create(Stores.MIN_MEMORY_BUDGET)) {
            assertFails(LOCKED, () -> others.open(dir.resolve("../0"))).hasMessageContaining("this process");
            assertFails(LOCKED, () -> Stores.destroy(dir));
            store.write(numbered(ROWS, 1));
            store.close();
            assertWhole(others.open(dir), 1);
        }
    }

    @Test
    void aNewerFormatIsRefusedByNameAndLeftAlone() throws IOException {
        fill();
        Files.writeString(dir.resolve(StoreDirectory.MARK), "flux-state 2\nmore");
        List<Path> before = files(".*");
        assertFails(NEWER_FORMAT, () -> stores.open(dir)).hasMessageContaining("flux-state format 2");
        assertThat(files(".*")).isEqualTo(before);
    }

    @Test
    void somebodyElsesDirectoryIsNeitherUsedNorDestroyed() throws IOException {
        Path letter = Files.writeString(Files.createDirectories(dir).resolve("letter.txt"), "dear");
        assertFails(NOT_A_STORE, () -> stores.open(dir)).hasMessageContaining("letter.txt");
        assertFails(NOT_A_STORE, () -> Stores.destroy(dir));
        assertThat(files(".*")).containsExactly(letter);
    }

    @Test
    void aFileInPlaceOfTheDirectoryIsNamed() throws IOException {
        Files.writeString(dir.getParent(), "a file");
        assertFails(IO, () -> stores.open(dir)).hasMessageContainingAll(dir.toString(), "may write to");
    }

    @Test
    void aReadOnlyDirectoryIsNamed() throws IOException {
        Files.createDirectories(dir).toFile().setWritable(false);
        assumeFalse(Files.isWritable(dir), "this user may write anywhere");
        assertFails(IO, () -> stores.open(dir)).hasMessageContaining("may write to");
    }

    @Test
    void aCreationThatWasCutShortIsContinued() throws IOException {
        Files.createDirectories(dir.resolve(StoreDirectory.DATABASE));
        Files.createFile(dir.resolve(StoreDirectory.MARK));
        fill();
        assertWhole(stores.open(dir), 1);
    }

    @ParameterizedTest
    @ValueSource(strings = {"FLUX-STORE", "CURRENT", "MANIFEST.*", ".*\\.sst", "(?!FLUX-STORE).*"})
    void lostFilesAreDamageThatDestroyingCures(String names) throws IOException {
        fill();
        for (Path file : files(names)) {
            Files.delete(file);
        }
        assertDamagedUntilDestroyed();
    }

    @ParameterizedTest
    @ValueSource(strings = {"FLUX-STORE", "CURRENT", "MANIFEST.*", ".*\\.sst"})
    void overwrittenFilesAreDamageThatDestroyingCures(String names) throws IOException {
        fill();
        for (Path file : files(names)) {
            Files.writeString(file, "x".repeat((int) Files.size(file)));
        }
        assertDamagedUntilDestroyed();
    }

    @Test
    void aFlippedBitFailsAReadRatherThanHidingRows() throws IOException {
        fill();
        Path table = files(".*\\.sst").get(0);
        byte[] content = Files.readAllBytes(table);
        content[100] ^= 1;
        Files.write(table, content);
        ByteStore store = stores.open(dir);
        assertFails(DAMAGED, () -> store.get(bytes(0)));
        assertFails(DAMAGED, () -> store.getAll(List.of(bytes(0), bytes(ROWS - 1))));
        StepVerifier.create(
                        ReactiveStore.of(store).scan(KeyRange.all().reversed()).then())
                .expectErrorMatches(error -> error instanceof StoreException e && e.reason() == DAMAGED)
                .verify(PATIENCE);
        assertThat(store.openReaders()).isZero();
    }

    @Test
    void aTornLogLosesItsLastBatchWholly() throws IOException {
        try (ByteStore store = stores.open(dir)) {
            store.write(numbered(ROWS, 1));
            store.write(numbered(ROWS, 2));
        }
        Path log = files(".*\\.log").get(0);
        Files.write(log, Arrays.copyOf(Files.readAllBytes(log), (int) Files.size(log) - 100));
        assertWhole(stores.open(dir), 1);
    }

    @Test
    void aManifestThatIsCutShortNeverLeavesEarlierRowsMissingUnderALaterCheckpoint() throws IOException {
        int refused = 0;
        for (int cut = 1; cut < 200; cut += 15) {
            dir = root.resolve("cut-" + cut);
            for (String key : List.of("earlier", "later")) {
                try (ByteStore store = stores.open(dir)) {
                    store.write(new Batch().put(bytes(key), bytes("row")).checkpoint(bytes(key)));
                }
            }
            Path manifest = files("MANIFEST-.*").get(0);
            Files.write(manifest, Arrays.copyOf(Files.readAllBytes(manifest), (int) Files.size(manifest) - cut));
            try (ByteStore store = stores.open(dir)) {
                assertThat(store.get(bytes("earlier")) == null).isEqualTo(store.checkpoint() == null);
            } catch (StoreException e) {
                assertThat(e.reason()).isEqualTo(DAMAGED);
                refused += e.getMessage().contains("1 of its 2 batches are missing") ? 1 : 0;
            }
        }
        assertThat(refused).isPositive();
    }

    @Test
    void aKilledWriterHoldsTheLockUntilItDiesAndLosesNoFinishedBatch() throws Exception {
        Random random = new Random(5);
        for (int run = 0; run < 2; run++) {
            Process writer = new ProcessBuilder(
                            Path.of(System.getProperty("java.home"), "bin", "java")
                                    .toString(),
                            "-XX:TieredStopAtLevel=1",
                            "-Djava.io.tmpdir=" + root,
                            "-cp",
                            System.getProperty("java.class.path"),
                            Writer.class.getName(),
                            dir.toString())
                    .redirectError(root.resolve("errors").toFile())
                    .start();
            int finished = 0;
            try (BufferedReader output = writer.inputReader()) {
                for (int wanted = 20 + random.nextInt(30); wanted > 0; wanted--) {
                    finished = Integer.parseInt(output.readLine());
                }
                assertFails(LOCKED, () -> stores.open(dir)).hasMessageContaining("another process");
            } finally {
                writer.destroyForcibly().waitFor();
            }
            try (ByteStore store = stores.open(dir)) {
                int recovered = ByteBuffer.wrap(store.checkpoint()).getInt();
                assertThat(recovered).isGreaterThanOrEqualTo(finished);
                assertWhole(store, recovered);
            }
        }
    }

    /** Prints the number of each batch that it has written, until it is killed. */
    static final class Writer {
        private Writer() {}

        public static void main(String[] args) {
            ByteStore store = Stores.create(Stores.MIN_MEMORY_BUDGET).open(Path.of(args[0]));
            int first = store.checkpoint() == null
                    ? 1
                    : ByteBuffer.wrap(store.checkpoint()).getInt() + 1;
            for (int version = first; version < first + 100_000; version++) {
                store.write(numbered(ROWS, version));
                System.out.println(version);
            }
        }
    }

    private void assertDamagedUntilDestroyed() {
        assertFails(DAMAGED, () -> stores.open(dir)).hasMessageContaining("rebuild");
        assertFails(DAMAGED, () -> stores.open(dir));
        Stores.destroy(dir);
        assertThat(dir).doesNotExist();
        Stores.destroy(dir);
        assertThat(stores.open(dir).checkpoint()).isNull();
    }

    private static void assertWhole(ByteStore store, int version) {
        assertThat(store.checkpoint()).isEqualTo(bytes(version));
        assertThat(rows(store, KeyRange.all()))
                .hasSize(ROWS)
                .allMatch(row -> Arrays.equals(row.value(), bytes(version)));
    }

    /** Leaves the rows in a table file, which is where reopening puts those of the log. */
    private void fill() {
        try (ByteStore store = stores.open(dir)) {
            store.write(numbered(ROWS, 1));
        }
        stores.open(dir).close();
    }

    private List<Path> files(String names) throws IOException {
        try (Stream<Path> all = Files.walk(dir)) {
            return all.filter(file -> Files.isRegularFile(file)
                            && file.getFileName().toString().matches(names))
                    .sorted()
                    .toList();
        }
    }
}
