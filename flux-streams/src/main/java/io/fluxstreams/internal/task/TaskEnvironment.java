package io.fluxstreams.internal.task;

import io.fluxstreams.internal.store.CacheBudget;
import io.fluxstreams.internal.store.MemoryBudget;
import io.fluxstreams.internal.time.EndOffsets;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.function.ToIntFunction;
import reactor.core.scheduler.Scheduler;

/**
 * What all tasks of an application share.
 *
 * @param cache the heap for cached rows
 * @param buffers the heap for waiting input and uncommitted epochs
 * @param timers tells the time and times delays; runs no task code
 * @param partitionCounts the partition count of a topic to write to; called on workers, may block briefly, and throws
 *     if there is no such topic
 */
public record TaskEnvironment(
        TaskSettings settings,
        CacheBudget cache,
        MemoryBudget buffers,
        Scheduler timers,
        EndOffsets.Source endOffsets,
        MeterRegistry meters,
        ToIntFunction<String> partitionCounts) {}
