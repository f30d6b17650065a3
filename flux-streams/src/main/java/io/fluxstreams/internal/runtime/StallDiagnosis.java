package io.fluxstreams.internal.runtime;

import io.fluxstreams.internal.group.ActiveTask;
import io.fluxstreams.internal.kafka.BrokerLiveness;
import io.fluxstreams.internal.task.Obstacle;
import io.fluxstreams.internal.task.Task;
import io.fluxstreams.internal.task.TaskProbe;
import io.fluxstreams.status.Health;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.kafka.common.TopicPartition;

/** Says for each stalled task what holds it up. It only reads what tasks and the committer have noted, on any thread. */
final class StallDiagnosis {
    private static final Duration LONG_STEP = Duration.ofSeconds(1);

    private final BrokerLiveness brokers;
    private final Duration stallTimeout;
    private final int workers;

    /** A turn or a commit that has lasted this long is taken for the cause, rather than for ordinary work. */
    private final Duration longStep;

    StallDiagnosis(BrokerLiveness brokers, Duration stallTimeout, int workers) {
        this.workers = workers;
        this.brokers = brokers;
        this.stallTimeout = stallTimeout;
        this.longStep = Collections.min(List.of(LONG_STEP, stallTimeout.dividedBy(2)));
    }

    /** Whether the brokers have been away for so long that the instance is stalled, whatever its lag. */
    boolean isCutOff() {
        return !brokers.isFresh() && brokers.silence().compareTo(stallTimeout) > 0;
    }

    List<Health.Stall> stalls(Collection<ActiveTask> tasks) {
        boolean cutOff = isCutOff();
        List<ActiveTask> stalled = tasks.stream()
                .filter(task -> cutOff || task.lag().isStalledFor(stallTimeout))
                .sorted(Comparator.comparing(ActiveTask::id))
                .toList();
        if (stalled.isEmpty()) {
            return List.of();
        }
        Map<ActiveTask, Obstacle> blocked = new HashMap<>();
        for (ActiveTask task : tasks) {
            probeOf(task).map(probe -> probe.blockedFor(longStep)).ifPresent(found -> blocked.put(task, found));
        }
        return stalled.stream()
                .map(task -> describe(task, obstacleOf(task, blocked)))
                .toList();
    }

    String silence() {
        return "The brokers have not answered for " + brokers.silence().toSeconds() + " s. Check them and the network.";
    }

    private Obstacle obstacleOf(ActiveTask task, Map<ActiveTask, Obstacle> blocked) {
        if (!brokers.isFresh()) {
            return new Obstacle(Health.StallCause.BROKERS, silence());
        }
        return Optional.ofNullable(blocked.get(task))
                .or(() -> blockedNeighbour(task, blocked))
                .or(() -> Optional.ofNullable(task.commitObstacle(longStep)))
                .or(() -> probeOf(task).map(TaskProbe::waitingFor))
                .orElse(new Obstacle(
                        Health.StallCause.UNKNOWN, "Look for warnings in the log, and take a thread dump."));
    }

    /** A blocked task holds up the others only once no worker is left for them. */
    private Optional<Obstacle> blockedNeighbour(ActiveTask task, Map<ActiveTask, Obstacle> blocked) {
        if (task.task() == null || blocked.size() < workers) {
            return Optional.empty();
        }
        return blocked.entrySet().stream()
                .min(Comparator.comparing(other -> other.getKey().id()))
                .map(other -> new Obstacle(
                        other.getValue().cause(),
                        other.getValue().operator(),
                        null,
                        "Task " + other.getKey().id() + " holds the thread that it needs, and no other is free. "
                                + other.getValue().detail()));
    }

    private static Health.Stall describe(ActiveTask task, Obstacle obstacle) {
        TopicPartition input = Objects.requireNonNullElseGet(
                obstacle.input(),
                () -> task.lag().byPartition().stream()
                        .max(Comparator.comparingLong(Health.Lag::lag))
                        .map(lag -> new TopicPartition(lag.topic(), lag.partition()))
                        .orElseGet(() -> task.inputs().get(0)));
        return new Health.Stall(
                task.id().toString(),
                input.topic(),
                input.partition(),
                obstacle.operator() == null ? null : obstacle.operator().toString(),
                obstacle.cause(),
                obstacle.detail());
    }

    private static Optional<TaskProbe> probeOf(ActiveTask task) {
        return Optional.ofNullable(task.task()).map(Task::probe);
    }
}
