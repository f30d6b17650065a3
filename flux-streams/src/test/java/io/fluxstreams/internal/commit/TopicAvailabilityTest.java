package io.fluxstreams.internal.commit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.PendingWatermarks;
import io.fluxstreams.internal.plan.TaskId;
import io.fluxstreams.internal.task.Epoch;
import io.fluxstreams.internal.topics.TopicStatus;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An abort that a partition has missed must be repeated, or the next commit there doubles its records. */
class TopicAvailabilityTest {
    private static final Map<String, TopicStatus> UP = Map.of("out", new TopicStatus(1, Map.of()));
    private static final Map<String, TopicStatus> DOWN = Map.of("out", new TopicStatus(1, Map.of(0, "has no leader")));
    private static final Map<String, TopicStatus> NO_ANSWER = Map.of();
    private static final List<Epoch> EPOCHS = List.of(new Epoch(
            new TaskId(0, 0),
            List.of(new OutputRecord("out", 0, 0, null, null, null)),
            List.of(),
            Map.of(),
            PendingWatermarks.NONE,
            1));

    private Map<String, TopicStatus> cluster = UP;
    private TopicAvailability topics;

    @TempDir
    Path directory;

    @BeforeEach
    void restart() {
        topics = new TopicAvailability(
                names -> cluster, new MissedAbortFile(directory.resolve("missed-aborts"), List.of("main", "spare")));
    }

    private void stall() throws InterruptedException {
        topics.onStall("main", EPOCHS, Set.of(new TopicPartition("out", 0)));
        cluster = DOWN;
        topics.refresh(EPOCHS, 0);
    }

    /** Aborts as the id {@code main}, and goes on as {@code nextId}. */
    private void abort(Map<String, TopicStatus> before, Map<String, TopicStatus> after, String nextId)
            throws InterruptedException {
        topics.onAbort("main", EPOCHS, Set.of(new TopicPartition("out", 0)));
        cluster = before;
        topics.refresh(EPOCHS, 0);
        cluster = after;
        topics.verifyAbort(nextId, () -> EPOCHS, 0);
    }

    private void assertRepeatedOnceBack() throws InterruptedException {
        cluster = UP;
        topics.refresh(List.of(), 0);
        assertThat(topics.abortsToRepeat("spare")).isEmpty();
        List<OutputRecord> records = topics.abortsToRepeat("main");
        assertThat(records).extracting(OutputRecord::partition).containsExactly(0);
        topics.onAbortsRepeated("main", records);
        assertThat(topics.abortsToRepeat("main")).isEmpty();
    }

    @Test
    void anAbortInAnAvailablePartitionIsNotRepeated() throws InterruptedException {
        abort(UP, UP, "main");
        assertThat(topics.abortsToRepeat("main")).isEmpty();
    }

    @Test
    void anAbortIsRepeatedIfTheLeaderWasFoundGoneOnlyAfterIt() throws InterruptedException {
        abort(UP, DOWN, "main");
        assertThat(topics.abortsToRepeat("main")).isEmpty();
        assertRepeatedOnceBack();
    }

    @Test
    void anAbortIsRepeatedIfTheBrokersGaveNoAnswer() throws InterruptedException {
        abort(NO_ANSWER, UP, "main");
        assertRepeatedOnceBack();
    }

    @Test
    void anAbortThatTheBrokersCouldNotEndIsRepeatedUnderItsOwnId() throws InterruptedException {
        abort(UP, UP, "spare");
        assertRepeatedOnceBack();
    }

    @Test
    void aMissedAbortOutlivesARestartUntilItIsRepeated() throws InterruptedException {
        abort(DOWN, DOWN, "main");
        restart();
        assertRepeatedOnceBack();
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void aCrashDuringAStalledWriteCountsAsAMissedAbort() throws InterruptedException {
        stall();
        restart();
        assertRepeatedOnceBack();
    }

    @Test
    void aStalledTransactionThatTimedOutIsAbortedAgainThoughThePartitionIsBack() throws InterruptedException {
        stall();
        abort(UP, UP, "main");
        topics.beforeCommit();
        assertRepeatedOnceBack();
    }

    @Test
    void aStalledTransactionThatCommitsIsNeverAborted() throws InterruptedException {
        stall();
        topics.beforeCommit();
        assertThat(topics.hasMissedAborts("main")).isFalse();
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void aFileThatCannotBeUnderstoodIsRefused() throws IOException {
        Files.writeString(directory.resolve("missed-aborts"), "flux-streams-missed-aborts 2\n");
        assertThatThrownBy(this::restart).hasMessageContainingAll("format 2", "Upgrade");
        Files.writeString(directory.resolve("missed-aborts"), "flux-streams-missed-aborts 1\nout");
        assertThatThrownBy(this::restart).hasMessageContainingAll("damaged", "find-hanging");
    }

    @Test
    void keylessOutputWaitsUntilTheMissedAbortOfItsTopicCanBeRepeated() throws InterruptedException {
        OutputRecord record = new OutputRecord("out", OutputRecord.ANY_PARTITION, 0, null, null, null);
        Epoch keyless = new Epoch(new TaskId(0, 1), List.of(record), List.of(), Map.of(), PendingWatermarks.NONE, 1);
        cluster = Map.of("out", new TopicStatus(2, Map.of(0, "has no leader")));
        topics.refresh(EPOCHS, 0);
        assertThat(topics.problemOf(keyless)).isNull();

        abort(cluster, cluster, "main");
        assertThat(topics.problemOf(keyless).description()).isEqualTo("partition 0 of topic out has no leader");

        assertRepeatedOnceBack();
        assertThat(topics.problemOf(keyless)).isNull();
    }

    @Test
    void aMissedAbortOutlivesAnotherFailureAfterThePartitionIsBack() throws InterruptedException {
        abort(DOWN, DOWN, "main");
        abort(UP, UP, "main");
        assertRepeatedOnceBack();
    }
}
