package io.fluxstreams.internal.commit;

import io.fluxstreams.internal.plan.TaskId;
import io.fluxstreams.internal.task.Obstacle;
import io.fluxstreams.status.Health;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Why tasks' epochs do not commit. The commit thread takes the notes, and any thread may read them. */
public final class CommitObstacles {
    private static final Obstacle THROTTLED = new Obstacle(
            Health.StallCause.QUOTA,
            "The brokers are throttling the producer, so its commit does not end. Raise its producer_byte_rate quota.");
    private static final Obstacle STORES = new Obstacle(
            Health.StallCause.DISK,
            "A committed transaction is still being written to the local stores. Check the disk.");
    private static final Obstacle UNANSWERED = new Obstacle(
            Health.StallCause.BROKERS,
            "The brokers have not completed its commit. Check them, and the producer's warnings.");

    private final Map<TaskId, Obstacle> byTask = new ConcurrentHashMap<>();

    /** What the transaction under way is waiting for, and with it every epoch behind it. */
    private volatile Obstacle current = UNANSWERED;

    /** For a task whose epoch has waited for long. */
    public Obstacle of(TaskId task) {
        return byTask.getOrDefault(task, current);
    }

    void onFailed(TaskId task, boolean throttled, String cause) {
        byTask.put(
                task,
                throttled ? THROTTLED : new Obstacle(Health.StallCause.BROKERS, "It cannot commit: " + cause + "."));
    }

    void onCommitted(TaskId task) {
        byTask.remove(task);
    }

    void onSlowWrite(boolean throttled) {
        current = throttled ? THROTTLED : UNANSWERED;
    }

    void onWritingStores() {
        current = STORES;
    }

    void onStoresWritten() {
        current = UNANSWERED;
    }
}
