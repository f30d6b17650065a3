package io.fluxstreams.internal.commit;

import static org.assertj.core.api.Assertions.assertThat;

import io.fluxstreams.internal.commit.CommitQueue.Entry;
import io.fluxstreams.internal.engine.Engine.Written;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.PendingWatermarks;
import io.fluxstreams.internal.plan.TaskId;
import io.fluxstreams.internal.task.Epoch;
import io.fluxstreams.internal.topics.TopicStatus;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CommitQueueTest {
    private static final long SECOND = 1_000_000_000;
    private static final long MIB = 1 << 20;

    @TempDir
    static Path directory;

    private final Map<String, TopicStatus> cluster = new HashMap<>();
    private final List<Integer> restarted = new ArrayList<>();
    private long now;
    private int lookups;
    private final CommitQueue queue = new CommitQueue(
            new TopicAvailability(
                    topics -> {
                        lookups++;
                        return cluster;
                    },
                    new MissedAbortFile(directory.resolve("missed-aborts"), List.of())),
            Duration.ofSeconds(10),
            () -> now);

    /** Submits an epoch that writes to the partition of topic {@code out} that has the task's number. */
    private Committer.Owner submit(int task, long bytes) {
        Committer.Owner owner = new Committer.Owner() {
            private boolean owned = true;

            @Override
            public boolean isOwned() {
                return owned;
            }

            @Override
            public void onCommitted(Epoch epoch, List<Written> changelogEnds, long beganAt) {}

            @Override
            public void restart(Throwable cause) {
                owned = false;
                restarted.add(task);
            }
        };
        List<OutputRecord> output = List.of(new OutputRecord("out", task, 0, null, null, null));
        queue.add(new Entry(
                owner, new Epoch(new TaskId(0, task), output, List.of(), Map.of(), PendingWatermarks.NONE, bytes)));
        return owner;
    }

    private List<Entry> next(Integer... tasks) throws InterruptedException {
        List<Entry> batch = queue.poll();
        assertThat(batch).extracting(entry -> entry.epoch().task().partition()).containsExactly(tasks);
        return batch;
    }

    private void commit(Integer... tasks) throws InterruptedException {
        queue.onCommitted(next(tasks), 0, () -> false);
    }

    private void timeOut(boolean throttled, Integer... tasks) throws InterruptedException {
        queue.onFailed(next(tasks), 10 * SECOND, throttled, "timeout");
        now += SECOND;
    }

    private long limit() {
        return queue.epochLimit(new TaskId(0, 0));
    }

    @Test
    void whileAllIsWellNothingIsLimitedOrLookedUp() throws InterruptedException {
        submit(0, 4 * MIB);
        submit(1, 4 * MIB);
        queue.onCommitted(next(0, 1), 9 * SECOND, () -> false);

        assertThat(limit()).isEqualTo(Long.MAX_VALUE);
        assertThat(lookups).isZero();
    }

    @Test
    void waitingForAnEpochEndsAfterTheGivenTime() throws InterruptedException {
        assertThat(queue.take(1)).isEmpty();
    }

    @Test
    void aThrottledEpochRestartsSmallerAndGrowsBackSlowly() throws InterruptedException {
        submit(0, 4 * MIB);
        timeOut(true, 0);
        assertThat(restarted).containsExactly(0);

        List<Long> limits = new ArrayList<>();
        for (int second = 0; second < 6; second++, now += SECOND) {
            submit(0, limit());
            commit(0);
            limits.add(limit());
        }
        assertThat(limits).containsExactly(MIB / 2, MIB / 2, MIB, MIB, MIB, 2 * MIB);
    }

    @Test
    void aSlowThrottledCommitHalvesEpochsAndTransactions() throws InterruptedException {
        for (int task = 0; task < 4; task++) {
            submit(task, MIB);
        }
        queue.onCommitted(next(0, 1, 2, 3), 5 * SECOND, () -> true);
        for (int task = 0; task < 4; task++) {
            submit(task, 1);
        }

        assertThat(limit()).isEqualTo(MIB / 2);
        commit(0, 1);
        commit(2, 3);
        assertThat(restarted).isEmpty();
    }

    @Test
    void withoutThrottlingALargeEpochShrinksOnceItHasFailedAlone() throws InterruptedException {
        submit(0, 4 * MIB);
        submit(1, 100);
        timeOut(false, 0, 1);
        assertThat(restarted).isEmpty();

        timeOut(false, 0);
        timeOut(false, 1);
        assertThat(restarted).containsExactly(0);
        assertThat(limit()).isEqualTo(MIB / 2);
    }

    @Test
    void anEpochThatCannotShrinkIsNotRestartedAgain() throws InterruptedException {
        submit(0, MIB);
        timeOut(true, 0);
        submit(0, MIB);
        timeOut(true, 0);
        timeOut(true, 0);

        assertThat(restarted).containsExactly(0);
    }

    @Test
    void anEpochThatFailsWhileOthersCommitLeavesThemTheProducer() throws InterruptedException {
        submit(0, 100);
        timeOut(false, 0);
        submit(1, 100);
        List<Entry> failing = next(0);
        commit(1);
        queue.onFailed(failing, 10 * SECOND, false, "timeout");

        for (int second = 0; second < 40; second++, now += SECOND) {
            submit(1, 100);
            commit(1);
        }
        commit(0);
    }

    @Test
    void anEpochForAnUnavailablePartitionIsNotTriedUntilItIsBack() throws InterruptedException {
        cluster.put("out", new TopicStatus(3, Map.of(0, "has no leader")));
        submit(0, 4 * MIB);
        submit(1, 100);
        submit(2, 100);
        timeOut(false, 0, 1, 2);
        commit(1, 2);
        now += 600 * SECOND;
        next();

        cluster.put("out", new TopicStatus(3, Map.of()));
        now += SECOND;
        commit(0);
        assertThat(restarted).isEmpty();
        assertThat(limit()).isEqualTo(Long.MAX_VALUE);
    }

    @Test
    void anOwnerIsHeldBackOnlyWhileItsEpochIsSetAside() throws InterruptedException {
        cluster.put("out", new TopicStatus(2, Map.of(0, "has no leader")));
        Committer.Owner stuck = submit(0, 100);
        Committer.Owner healthy = submit(1, 100);
        var askedBefore = queue.whenHeldBack(stuck);
        timeOut(false, 0, 1);
        commit(1);
        assertThat(askedBefore).isDone();
        assertThat(queue.whenHeldBack(stuck)).isDone();
        assertThat(queue.whenHeldBack(healthy)).isNotDone();

        cluster.put("out", new TopicStatus(2, Map.of()));
        now += SECOND;
        commit(0);
        assertThat(queue.whenHeldBack(stuck)).isNotDone();
    }

    @Test
    void aDeletedTopicRestartsATaskOnceAndThenHoldsItBack() throws InterruptedException {
        cluster.put("out", new TopicStatus(0, Map.of()));
        submit(0, 100);
        timeOut(false, 0);
        next();
        submit(0, 100);
        now += 600 * SECOND;
        next();
        assertThat(restarted).containsExactly(0);

        cluster.put("out", new TopicStatus(1, Map.of()));
        now += SECOND;
        commit(0);
    }
}
