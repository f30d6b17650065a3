package io.fluxstreams.internal.task;

import io.fluxstreams.internal.log.RecordBatch;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.plan.TaskId;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.state.ByteStore;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.function.Function;
import org.apache.kafka.common.TopicPartition;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/** One stage for one partition number. Every method may be called from any thread and returns at once. */
public final class Task {
    /** An input partition: the offset that it starts at, and its batches from there on. */
    public record Input(long offset, Flux<RecordBatch> batches) {}

    /**
     * Creates a task that has not started.
     *
     * @param stores the restored store of this partition for each of the stage's specs, and each global table's store;
     *     the task only reads them
     * @param worker runs the task's code in order, on one thread at a time, which may block on disk
     */
    public Task(
            Plan plan,
            TaskId id,
            TaskEnvironment environment,
            Function<StoreSpec<?>, ByteStore> stores,
            Executor worker) {}

    /**
     * Runs the task; subscribe once. Each input is asked for one batch at a time, and the task waits for an input until
     * a batch tells it that the lag is zero.
     *
     * <p>Request one epoch at a time. <b>A request also says that the previous epoch is committed and in the
     * stores.</b> Meanwhile the task works ahead on the next. A failed record arrives as an error. Cancelling discards
     * all unsealed work and cancels calls in flight.
     */
    public Flux<Epoch> run(Map<TopicPartition, Input> inputs) {
        throw new UnsupportedOperationException();
    }

    /** Stops admitting input, seals what has been admitted once its calls are done, and completes the epochs. */
    public void finish() {}

    /** Completes when the task has ended in any way and no longer touches its stores. */
    public Mono<Void> closed() {
        throw new UnsupportedOperationException();
    }

    /** Stops or resumes admitting input and firing timers. */
    public void setPaused(boolean paused) {}

    /** Says whether the lags that the task was last told are still true. While they are not, it never counts as idle. */
    public void setConnected(boolean connected) {}

    /** Tells the group's generation, before {@link #run} and after every rebalance. Idleness lasts one generation. */
    public void setGeneration(int generation) {}
}
