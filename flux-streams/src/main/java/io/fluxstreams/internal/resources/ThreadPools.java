package io.fluxstreams.internal.resources;

import io.fluxstreams.internal.plan.TaskId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** An instance's pools. Their threads may block, except the timers'. Work that comes after closing is dropped. */
public final class ThreadPools implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ThreadPools.class);
    private static final int MAX_LOOKUPS = 32;
    private static final int CHORES = 3;
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(5);

    /** For questions to the brokers, which can take long. */
    public final Executor lookups;

    /** For restoring and closing stores. */
    public final Executor disk;

    /** For writing committed epochs to their stores, which no restore may hold up. */
    public final Executor stores;

    public final Scheduler timers;

    private final String prefix;
    private final List<ExecutorService> pools = new ArrayList<>();
    private final List<Worker> workers = new ArrayList<>();
    private final ScheduledThreadPoolExecutor chores;

    public ThreadPools(String prefix, int workerCount) {
        this.prefix = prefix;
        for (int i = 1; i <= workerCount; i++) {
            workers.add(new Worker(pool("worker-" + i, 1)));
        }
        lookups = pool("lookup", MAX_LOOKUPS);
        disk = pool("restore", Math.max(2, Runtime.getRuntime().availableProcessors()));
        stores = pool("store", Math.max(2, workerCount));
        timers = Schedulers.newSingle(prefix + "-timer", true);
        chores = new ScheduledThreadPoolExecutor(CHORES, named("chore"), new ThreadPoolExecutor.DiscardPolicy());
        pools.add(chores);
    }

    /** Gives a task the worker with the fewest tasks of its stage, and then of any. Call on the poll thread. */
    public Worker assignWorker(TaskId task) {
        Worker worker = workers.stream()
                .min(Comparator.comparingLong((Worker next) -> next.tasks.stream()
                                .filter(other -> other.stage() == task.stage())
                                .count())
                        .thenComparingInt(next -> next.tasks.size()))
                .orElseThrow();
        worker.tasks.add(task);
        return worker;
    }

    /** Call on the poll thread. */
    public void releaseWorker(TaskId task) {
        workers.forEach(worker -> worker.tasks.remove(task));
    }

    /** Repeats a chore that may block. If it fails, it runs again all the same. */
    @SuppressWarnings("FutureReturnValueIgnored")
    public void every(Duration period, String what, Runnable chore) {
        long millis = Math.max(10, period.toMillis());
        chores.scheduleWithFixedDelay(
                () -> {
                    try {
                        chore.run();
                    } catch (RuntimeException e) {
                        if (!chores.isShutdown()) {
                            LOG.warn("Cannot {} just now: {}", what, e.getMessage());
                        }
                    }
                },
                millis,
                millis,
                TimeUnit.MILLISECONDS);
    }

    public ThreadFactory named(String role) {
        AtomicInteger count = new AtomicInteger();
        return work -> {
            int number = count.incrementAndGet();
            Thread thread = new Thread(work, prefix + "-" + role + (number == 1 ? "" : "-" + number));
            // User code that never returns must not keep the process alive.
            thread.setDaemon(true);
            return thread;
        };
    }

    @Override
    public void close() throws InterruptedException {
        // Workers first get the chance to run what closes their tasks.
        workers.forEach(worker -> worker.pool.shutdown());
        long deadline = System.nanoTime() + CLOSE_TIMEOUT.toNanos() / 2;
        try {
            for (Worker worker : workers) {
                worker.pool.awaitTermination(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
            }
        } finally {
            pools.forEach(ExecutorService::shutdownNow);
            timers.dispose();
        }
        deadline = System.nanoTime() + CLOSE_TIMEOUT.toNanos() / 2;
        for (ExecutorService pool : pools) {
            if (!pool.awaitTermination(deadline - System.nanoTime(), TimeUnit.NANOSECONDS)) {
                LOG.warn("A thread of {} is still busy, and is left behind. Does user code block for long?", prefix);
            }
        }
    }

    private ExecutorService pool(String role, int size) {
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                size,
                size,
                10,
                TimeUnit.SECONDS,
                new LinkedTransferQueue<>(),
                named(role),
                new ThreadPoolExecutor.DiscardPolicy());
        pool.allowCoreThreadTimeOut(size > 1);
        if (size == 1) {
            // Starting a thread takes the pool's lock, which whoever hands over work may not wait for.
            pool.prestartCoreThread();
        }
        pools.add(pool);
        return pool;
    }

    /** One thread that runs the code of several tasks. */
    static final class Worker implements Executor {
        private final ExecutorService pool;
        private final List<TaskId> tasks = new ArrayList<>();

        private Worker(ExecutorService pool) {
            this.pool = pool;
        }

        @Override
        public void execute(Runnable work) {
            pool.execute(work);
        }
    }
}
