package io.fluxstreams.internal.runtime;

import static io.fluxstreams.internal.runtime.Rig.eventually;
import static io.fluxstreams.internal.runtime.Rig.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.internal.runtime.Rig.App;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A new instance starts from a snapshot if it can, and has what the changelog has in any case. */
@Tag("slow")
class SnapshotTest {
    @TempDir
    Path directory;

    private Rig rig;
    private Path snapshots;
    private int instances;

    @BeforeEach
    void open() {
        rig = new Rig(directory, 2);
        snapshots = directory.resolve("snapshots");
    }

    @AfterEach
    void close() {
        rig.close();
    }

    @Test
    void aNewInstanceReadsOnlyTheTailFromAnyFileSystem() throws IOException {
        try (FileSystem zip = FileSystems.newFileSystem(directory.resolve("all.zip"), Map.of("create", "true"))) {
            snapshots = zip.getPath("/snapshots");
            takeSnapshots(rig);

            assertThat(recordsRestoredByANewInstance()).isZero();
            assertThat(recordsRestoredByANewInstance())
                    .as("what the last added")
                    .isEqualTo(20);
        }
    }

    @Test
    void aDamagedSnapshotAndOneOfAnotherPartitionFallBackToTheChangelog() throws IOException {
        takeSnapshots(rig);
        for (Path file : files(partition(rig, 1), "")) {
            Files.delete(file);
        }
        for (Path file : files(partition(rig, 0), "")) {
            byte[] bytes = Files.readAllBytes(Files.copy(file, partition(rig, 1).resolve(file.getFileName())));
            if (file.toString().endsWith(".data") && bytes.length > 0) {
                bytes[bytes.length / 2]++;
                Files.write(file, bytes);
            }
        }

        assertThat(recordsRestoredByANewInstance()).isEqualTo(20);
    }

    @Test
    void aSnapshotOfAnotherApplicationIsPassedOver() throws IOException {
        try (Rig other = new Rig(directory, 2)) {
            takeSnapshots(other);
            Files.move(snapshots.resolve(other.id), snapshots.resolve(rig.id));
        }

        assertThat(recordsRestoredByANewInstance()).isZero();
    }

    @Test
    void aSnapshotThatMayHaveMissedDeletionsIsPassedOver() {
        takeSnapshots(rig);
        assertThat(recordsRestoredByANewInstance()).isZero();
        ConfigResource topic = new ConfigResource(ConfigResource.Type.TOPIC, rig.changelog);
        AlterConfigOp change = new AlterConfigOp(new ConfigEntry("delete.retention.ms", "1"), AlterConfigOp.OpType.SET);
        get(rig.admin.incrementalAlterConfigs(Map.of(topic, List.of(change))).all());
        eventually(
                () -> assertThat(get(rig.admin.describeConfigs(List.of(topic)).all())
                                .get(topic)
                                .get("delete.retention.ms")
                                .value())
                        .isEqualTo("1"));

        assertThat(recordsRestoredByANewInstance()).isEqualTo(40);
    }

    @Test
    void aDirectoryThatCannotBeUsedStopsNothing() throws IOException {
        Files.writeString(snapshots, "a file");
        App app = rig.start("a", rig.counting(), "state.snapshot.dir", snapshots, "state.snapshot.interval.ms", 10);
        rig.feed(2);

        rig.assertCountedExactlyOnce(app);
    }

    /** Counts one record for each key, and waits until the only snapshots are of that. */
    private void takeSnapshots(Rig of) {
        of.feed(1);
        App counting = of.start("first", of.counting());
        of.assertCountedExactlyOnce(counting);
        counting.stop();
        App app = of.start("first", of.counting(), "state.snapshot.dir", snapshots, "state.snapshot.interval.ms", 10);
        for (int partition = 0; partition < 2; partition++) {
            Path own = partition(of, partition);
            eventually(() ->
                    assertThat(Files.readString(files(own, ".snapshot").get(0))).contains("crc32c"));
        }
        app.stop();
    }

    private long recordsRestoredByANewInstance() {
        App app = rig.start("new" + ++instances, rig.counting(), "state.snapshot.dir", snapshots);
        assertThat(app.counts(false)).isEqualTo(rig.sent);
        rig.feed(1);
        rig.assertCountedExactlyOnce(app);
        app.stop();
        return (long) app.count("restore.records");
    }

    private Path partition(Rig of, int partition) {
        return snapshots.resolve(of.id).resolve("counts-" + partition);
    }

    private static List<Path> files(Path directory, String suffix) throws IOException {
        try (Stream<Path> files = Files.list(directory)) {
            return files.filter(file -> file.toString().endsWith(suffix))
                    .sorted(Comparator.reverseOrder())
                    .toList();
        }
    }
}
