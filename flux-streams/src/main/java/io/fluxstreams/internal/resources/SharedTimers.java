package io.fluxstreams.internal.resources;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/**
 * The timers of an application that shares its resources. One thread waits for those of all applications. A timeout can
 * run user code, so what is due runs on a thread that the application borrows. Thread-safe.
 */
final class SharedTimers implements Scheduler, Scheduler.Worker {
    private final Scheduler clock;
    private final Executor executor;
    private final Set<Disposable> pending = ConcurrentHashMap.newKeySet();
    private volatile boolean disposed;

    /** @param executor runs its work in order */
    SharedTimers(Scheduler clock, Executor executor) {
        this.clock = clock;
        this.executor = executor;
    }

    @Override
    public Disposable schedule(Runnable task) {
        Timer timer = new Timer(task);
        executor.execute(timer);
        return timer;
    }

    @Override
    public Disposable schedule(Runnable task, long delay, TimeUnit unit) {
        Timer timer = new Timer(task);
        try {
            timer.alarm.replace(clock.schedule(() -> executor.execute(timer), delay, unit));
        } catch (RejectedExecutionException closed) {
            timer.dispose();
        }
        return timer;
    }

    @Override
    public Disposable schedulePeriodically(Runnable task, long initialDelay, long period, TimeUnit unit) {
        throw new RejectedExecutionException("An application's timers fire once. Use ThreadPools.every.");
    }

    @Override
    public Worker createWorker() {
        return new SharedTimers(clock, executor);
    }

    @Override
    public void dispose() {
        disposed = true;
        pending.forEach(Disposable::dispose);
    }

    @Override
    public boolean isDisposed() {
        return disposed;
    }

    private final class Timer implements Runnable, Disposable {
        private final Disposable.Swap alarm = Disposables.swap();
        private final Runnable task;

        Timer(Runnable task) {
            this.task = Schedulers.onSchedule(task);
            pending.add(this);
            if (disposed) {
                dispose();
            }
        }

        @Override
        public void run() {
            if (pending.remove(this)) {
                task.run();
            }
        }

        @Override
        public void dispose() {
            if (pending.remove(this)) {
                alarm.dispose();
            }
        }

        @Override
        public boolean isDisposed() {
            return !pending.contains(this);
        }
    }
}
