package io.fluxstreams.internal.runtime;

import static io.fluxstreams.internal.runtime.Rig.PATIENCE;
import static io.fluxstreams.internal.runtime.Rig.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.internal.runtime.Rig.App;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** An instance with six workers and six tasks has two consumers and two committers. */
@Tag("slow")
class LanesTest {
    /** The long timeout lets a test pass only if the application itself ends each lane's open transaction. */
    private static final Object[] TWO_LANES = {"num.stream.threads", 6, "transaction.timeout.ms", 600_000};

    @TempDir
    Path directory;

    private final Faults faults = new Faults();
    private Rig rig;

    @BeforeEach
    void open() {
        rig = new Rig(directory, 6);
    }

    @AfterEach
    void close() {
        rig.close();
    }

    @Test
    void aLaneCommitsWhileTheOtherIsStuck() {
        App app = start();
        assertThat(Thread.getAllStackTraces().keySet())
                .extracting(Thread::getName)
                .contains(rig.id + "-a-commit-2", rig.id + "-a-consumer-2-poll");
        CompletableFuture<Void> go = new CompletableFuture<>();
        try {
            CompletableFuture<Void> stuck = faults.at("after Writer.write", go::join);
            rig.feed(1);
            assertThat(stuck).succeedsWithin(PATIENCE);
            rig.feed(1);
            eventually(() -> assertThat(rig.committed().entrySet())
                    .filteredOn(at -> at.getValue() == rig.end(rig.in, at.getKey()))
                    .hasSize(3));
        } finally {
            go.complete(null);
        }
        rig.assertCountedExactlyOnce(app);
    }

    @Test
    void aCrashOfTheSecondLaneLosesAndDoublesNothing() {
        App app = start();
        for (String point : List.of("after Writer.write", "after Writer.sendOffsets", "after Writer.commit")) {
            crashSecondLane(app, point);
            app = start();
            rig.assertCountedExactlyOnce(app);
        }
    }

    @Test
    void aSurvivorEndsTheOpenTransactionOfADeadInstancesSecondLane() {
        App survivor = rig.start("b", rig.counting(), TWO_LANES);
        App doomed = start();
        doomed.awaitRunningWith(3);
        crashSecondLane(doomed, "after Writer.sendOffsets");

        survivor.awaitRunningWith(6);
        rig.assertCountedExactlyOnce(survivor);
    }

    @ParameterizedTest
    @ValueSource(strings = {"exactly_once_v2", "at_least_once"})
    void tasksPassBetweenInstancesWithDifferentNumbersOfLanes(String guarantee) {
        App two = rig.start("a", rig.counting(), "num.stream.threads", 6, "processing.guarantee", guarantee);
        rig.feed(3);
        App one = rig.start("b", rig.counting(), "num.stream.threads", 1, "processing.guarantee", guarantee);
        rig.feed(3);
        eventually(() -> assertThat(one.active()).isNotEmpty());
        rig.feed(3);
        one.stop();
        rig.feed(3);
        two.awaitRunningWith(6);
        rig.assertCountedExactlyOnce(two);
    }

    @Test
    void aLaneThatIsNoLongerNeededStillRepeatsItsMissedAbort() throws IOException {
        App before = start();
        String transactionalId = rig.id + "-" + before.self().id() + "-2";
        before.stop();
        Path missed = rig.stateDir("a").resolve("missed-aborts-2");
        Files.writeString(missed, "flux-streams-missed-aborts 1\n" + rig.out + " 0 " + transactionalId + "\n");

        App after = rig.start("a", rig.counting(), "num.stream.threads", 1);

        eventually(() -> assertThat(missed).doesNotExist());
        eventually(() ->
                assertThat(rig.end(rig.out, 0)).as("a record and its abort").isEqualTo(2));
        rig.feed(1);
        rig.assertCountedExactlyOnce(after);
    }

    private App start() {
        return rig.app("a", rig.counting(), faults.seams(), TWO_LANES).start();
    }

    private void crashSecondLane(App app, String point) {
        CompletableFuture<Void> crashed = new CompletableFuture<>();
        armSecondLane(point, crashed);
        eventually(() -> {
            rig.feed(1);
            assertThat(crashed).isDone();
        });
        assertThat(app.failure()).hasMessage("crash");
    }

    private void armSecondLane(String point, CompletableFuture<Void> crashed) {
        var unused = faults.at(point, () -> {
            if (Thread.currentThread().getName().endsWith("-commit-2")) {
                crashed.complete(null);
                throw new InternalError("crash");
            }
            armSecondLane(point, crashed);
        });
    }
}
