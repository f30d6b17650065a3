package io.fluxstreams.internal.resources;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** One application's executors. Their work may block, except the timers'. Work that comes after closing is dropped. */
public final class ThreadPools implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ThreadPools.class);
    private static final int MAX_LOOKUPS = 32;
    private static final int MAX_DOWNLOADS = 4;
    private static final int MAX_PERIODIC_JOBS = 3;
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(5);

    /** How many applications that share threads do one kind of work at a time, unless there are many. */
    private static final int PLACES = 4;

    private static final Duration SHORT_TURN = Duration.ofMillis(200);
    private static final Duration LONG_TURN = Duration.ofSeconds(2);

    /** An admin client sends a broker one request at a time, so when that is slow, more threads only wait longer. */
    private static final Duration LOOKUP_TURN = Duration.ofSeconds(4);

    /** For admin requests, which can take long. */
    public final Executor lookups;

    /** For restoring and closing stores. */
    public final Executor disk;

    /** For loading snapshots, which can take minutes and must hold up nothing else. */
    public final Executor downloads;

    /** For writing committed epochs to their stores, which no restore may hold up. */
    public final Executor stores;

    /** Runs on a thread that no other application needs meanwhile, since a timeout can run user code. */
    public final Scheduler timers;

    private final String prefix;
    private final SharedThreads threads;
    private final List<LimitedExecutor> pools = new ArrayList<>();
    private final List<ThreadQuota.Borrower> borrowers = new ArrayList<>();
    private final LimitedExecutor workers;
    private final Executor maintenance;
    private final Disposable.Composite periodicJobs = Disposables.composite();

    ThreadPools(SharedThreads threads, String prefix, int workerCount) {
        this.threads = threads;
        this.prefix = prefix;
        int cores = Runtime.getRuntime().availableProcessors();
        int busyPlaces = Math.max(PLACES, cores);
        workers = new LimitedExecutor(
                lender("worker", busyPlaces, SHORT_TURN), number -> prefix + "-worker-" + number, workerCount);
        pools.add(workers);
        lookups = pool("lookup", MAX_LOOKUPS, PLACES, LOOKUP_TURN);
        disk = pool("restore", Math.max(2, cores), PLACES, LONG_TURN);
        downloads = pool("snapshot", MAX_DOWNLOADS, PLACES, LONG_TURN);
        stores = pool("store", Math.max(2, workerCount), busyPlaces, SHORT_TURN);
        maintenance = pool("maintenance", MAX_PERIODIC_JOBS, PLACES, LONG_TURN);
        Scheduler clock = threads.clock;
        timers = clock == null ? ownTimers() : new SharedTimers(clock, pool("timer", 1, PLACES, SHORT_TURN));
    }

    /** Runs one task's turns in order, each on whichever worker is free. */
    public Executor newTaskQueue() {
        return new TaskQueue(workers);
    }

    /** Repeats a job that may block, but never overlaps it with itself. A failure is logged. */
    public void every(Duration period, String what, Runnable job) {
        AtomicBoolean pending = new AtomicBoolean();
        Runnable logged = () -> {
            try {
                job.run();
            } catch (RuntimeException e) {
                if (!periodicJobs.isDisposed()) {
                    LOG.warn("Cannot {} just now: {}", what, e.getMessage());
                }
            } finally {
                pending.set(false);
            }
        };
        tick(period, () -> {
            if (!pending.getAndSet(true)) {
                maintenance.execute(logged);
            }
        });
    }

    /**
     * Repeats an action on the thread that all applications share, so it must neither block nor fail. The first run
     * comes up to a second early, so that all jobs fall due together and cost one wake-up of each thread that they use.
     */
    public void tick(Duration period, Runnable action) {
        long millis = Math.max(10, period.toMillis());
        long early = Math.floorMod(Math.floorDiv(System.nanoTime(), 1_000_000), Math.min(millis, 1000));
        periodicJobs.add(threads.ticker.schedulePeriodically(action, millis - early, millis, TimeUnit.MILLISECONDS));
    }

    /** For a thread of the application's own. */
    public ThreadFactory named(String role) {
        return work -> {
            Thread thread = new Thread(work, prefix + "-" + role);
            thread.setDaemon(true);
            return thread;
        };
    }

    @Override
    public void close() throws InterruptedException {
        periodicJobs.dispose();
        borrowers.forEach(ThreadQuota.Borrower::leave);
        // Workers first get the chance to run what closes their tasks.
        workers.shutdown();
        long deadline = System.nanoTime() + CLOSE_TIMEOUT.toNanos() / 2;
        try {
            workers.awaitIdle(deadline);
        } finally {
            // The workers' queue has the last turns of the tasks, in which they give back their memory.
            pools.forEach(pool -> pool.shutdownNow(pool.equals(workers)));
            timers.dispose();
        }
        deadline = System.nanoTime() + CLOSE_TIMEOUT.toNanos() / 2;
        for (LimitedExecutor pool : pools) {
            if (!pool.awaitIdle(deadline)) {
                LOG.warn("A thread of {} is still busy, and is left behind. Does user code block for long?", prefix);
            }
        }
    }

    private Scheduler ownTimers() {
        ScheduledThreadPoolExecutor timer =
                new ScheduledThreadPoolExecutor(1, named("timer"), new ThreadPoolExecutor.DiscardPolicy());
        timer.setRemoveOnCancelPolicy(true);
        timer.setKeepAliveTime(2, TimeUnit.SECONDS);
        timer.allowCoreThreadTimeOut(true);
        return Schedulers.fromExecutorService(timer);
    }

    private LimitedExecutor pool(String role, int limit, int places, Duration turn) {
        LimitedExecutor pool = new LimitedExecutor(lender(role, places, turn), number -> prefix + "-" + role, limit);
        pools.add(pool);
        return pool;
    }

    private Executor lender(String role, int places, Duration turn) {
        ThreadQuota quota = threads.quota(role, places, turn);
        if (quota == null) {
            return threads;
        }
        ThreadQuota.Borrower borrower = quota.join();
        borrowers.add(borrower);
        return borrower;
    }
}
