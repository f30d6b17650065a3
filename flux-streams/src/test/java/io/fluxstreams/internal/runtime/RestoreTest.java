package io.fluxstreams.internal.runtime;

import static io.fluxstreams.internal.runtime.Rig.BROKER;
import static io.fluxstreams.internal.runtime.Rig.PATIENCE;
import static io.fluxstreams.internal.runtime.Rig.bytes;
import static io.fluxstreams.internal.runtime.Rig.eventually;
import static io.fluxstreams.internal.runtime.Rig.get;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.internal.runtime.Rig.App;
import io.fluxstreams.internal.store.Checkpoint;
import io.fluxstreams.internal.store.RowLayout;
import io.fluxstreams.state.Batch;
import io.fluxstreams.state.ByteStore;
import io.fluxstreams.state.Stores;
import io.fluxstreams.status.Health;
import io.fluxstreams.status.State;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Whatever an instance finds on its disk, it ends up with what the changelog has. */
@Tag("slow")
class RestoreTest {
    @TempDir
    Path directory;

    private Rig rig;

    @BeforeEach
    void open() {
        rig = new Rig(directory, 2);
    }

    @AfterEach
    void close() {
        rig.close();
    }

    /** Runs an instance over new input, and returns how many changelog records it read first. */
    private long run(String name) {
        App app = rig.start(name, rig.counting());
        assertThat(app.counts(false)).isEqualTo(rig.sent);
        rig.feed(1);
        rig.assertCountedExactlyOnce(app);
        app.stop();
        return (long) app.count("restore.records");
    }

    private Path store(int partition) {
        return rig.stateDir("a").resolve("stores/counts-" + partition);
    }

    /** Changes the checkpoint, and adds a row that only a rebuild removes. */
    private void tamper(UnaryOperator<Checkpoint> change) {
        try (Stores stores = Stores.create(8 << 20);
                ByteStore store = stores.open(store(0))) {
            Batch batch = new Batch();
            RowLayout.apply(batch, bytes("ghost"), bytes(1), 0);
            store.write(batch.checkpoint(change.apply(Checkpoint.of(store)).encode()));
        }
    }

    @Test
    void aRestartReadsOnlyTheTailAndALostDirectoryEverything() throws IOException {
        assertThat(run("a")).isZero();
        assertThat(run("a")).as("a changelog that ends in a marker").isZero();
        assertThat(run("b")).isEqualTo(40);
        assertThat(run("a")).as("what b added").isEqualTo(20);
        Utils.delete(rig.stateDir("a").toFile());
        assertThat(run("a")).isEqualTo(80);
    }

    @Test
    void damagedFilesAreRebuilt() throws IOException {
        run("a");
        try (Stream<Path> files = Files.walk(rig.stateDir("a"))) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                String name = file.getFileName().toString();
                if (file.startsWith(store(0)) ? name.startsWith("MANIFEST") : name.equals("instance")) {
                    Files.writeString(file, "rubbish that is long enough to have a header");
                } else if (file.startsWith(store(1)) && name.equals("CURRENT")) {
                    Files.delete(file);
                }
            }
        }
        assertThat(run("a")).isEqualTo(20);
    }

    @Test
    void aCheckpointOfAnotherTopicBeyondTheEndOrTooOldForcesARebuild() {
        run("a");
        tamper(old -> new Checkpoint(Uuid.randomUuid(), old.caughtUpAt(), old.offsets()));
        run("a");
        tamper(old -> new Checkpoint(old.topicId(), old.caughtUpAt(), Map.of(0, 1_000_000L)));
        run("a");
        long longAgo = System.currentTimeMillis() - Duration.ofDays(30).toMillis();
        tamper(old -> new Checkpoint(old.topicId(), longAgo, Map.of(0, 1L)));
        run("a");
    }

    @Test
    void aChangelogThatIsEmptyAtALaterOffsetRebuildsToNothing() {
        run("a");
        run("b");
        ConfigResource topic = new ConfigResource(ConfigResource.Type.TOPIC, rig.changelog);
        for (String policy : List.of("delete", "compact")) {
            AlterConfigOp change =
                    new AlterConfigOp(new ConfigEntry("cleanup.policy", policy), AlterConfigOp.OpType.SET);
            get(rig.admin
                    .incrementalAlterConfigs(Map.of(topic, List.of(change)))
                    .all());
            if (policy.equals("delete")) {
                RecordsToDelete all = RecordsToDelete.beforeOffset(-1);
                eventually(() -> get(rig.admin
                        .deleteRecords(Map.of(
                                new TopicPartition(rig.changelog, 0), all, new TopicPartition(rig.changelog, 1), all))
                        .all()));
            }
        }
        eventually(
                () -> assertThat(get(rig.admin.describeConfigs(List.of(topic)).all())
                                .get(topic)
                                .get("cleanup.policy")
                                .value())
                        .isEqualTo("compact"));

        App app = rig.start("a", rig.counting());
        assertThat(app.engine().tables().replica("counts", 0)).isNotNull();
        assertThat(app.counts(false)).isEmpty();
    }

    @Test
    void anOpenTransactionIsWaitedOutAndDelaysNoOtherTask() {
        BROKER.createTopic(rig.changelog, 2, Map.of("cleanup.policy", "compact"));
        rig.start("a", rig.counting()).stop();
        try (KafkaProducer<byte[], byte[]> open = rig.producer(Map.of("transactional.id", rig.id + "-open"))) {
            open.initTransactions();
            open.beginTransaction();
            var unused = open.send(new ProducerRecord<>(rig.changelog, 0, bytes("aborted"), bytes(1)));
            open.flush();
            rig.send(rig.changelog, 0, "hidden", bytes(5));

            App app = rig.app("a", rig.counting(), TestHooks.NONE);
            CompletableFuture<Void> started = app.engine().start().toFuture();
            rig.send(rig.in, 0, "hidden", bytes("v"));
            rig.send(rig.in, 1, "free", bytes("v"));
            rig.awaitCounts(Map.of("free", 1L), app);
            eventually(() -> assertThat(app.engine().health().restores())
                    .containsExactly(new Health.Restore("counts", 0, 0, 2)));
            assertThat(app.state()).isEqualTo(State.RESTORING);
            assertThat(app.engine().tables().replica("counts", 0)).isNull();

            open.abortTransaction();
            assertThat(started).succeedsWithin(PATIENCE);
            rig.awaitCounts(Map.of("free", 1L, "hidden", 6L), app);
        }
    }
}
