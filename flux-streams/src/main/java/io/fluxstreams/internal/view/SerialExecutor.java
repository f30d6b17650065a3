package io.fluxstreams.internal.view;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/**
 * Runs tasks one at a time, in order, and never reentrantly. Unlike a scheduler's worker, it does so on the immediate
 * scheduler too, and holds no thread while idle. The queue is unbounded, so callers must limit what they submit.
 */
final class SerialExecutor implements Executor {
    private static final Logger LOG = LoggerFactory.getLogger(SerialExecutor.class);
    private static final int MAX_TASKS_BEFORE_YIELD = 1_024;

    private final Scheduler scheduler;
    private final Queue<Runnable> tasks = new ConcurrentLinkedQueue<>();
    private final AtomicInteger queued = new AtomicInteger();

    SerialExecutor(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    @Override
    public void execute(Runnable task) {
        tasks.add(task);
        if (queued.getAndIncrement() == 0) {
            schedule();
        }
    }

    private void schedule() {
        try {
            scheduler.schedule(() -> drain(scheduler != Schedulers.immediate()));
        } catch (RejectedExecutionException stopped) {
            drain(false);
        }
    }

    /** Yields now and then, since other work may be queued on the scheduler's thread. */
    private void drain(boolean mayYield) {
        int done = 0;
        do {
            if (mayYield && ++done > MAX_TASKS_BEFORE_YIELD) {
                schedule();
                return;
            }
            try {
                tasks.remove().run();
            } catch (RuntimeException e) {
                LOG.error("A step of a table subscription failed", e);
            }
        } while (queued.decrementAndGet() > 0);
    }
}
