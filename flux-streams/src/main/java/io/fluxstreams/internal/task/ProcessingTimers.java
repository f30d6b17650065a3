package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.Times;
import java.time.Duration;
import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.scheduler.Scheduler;

/** A task's wall-clock timers, and the one alarm that wakes the task for them and for its own deadlines. */
final class ProcessingTimers {
    static final long NEVER = Long.MAX_VALUE;

    private static final int MIN_PURGE = 64;

    private final class Timer implements Disposable {
        private final long due;
        private final long sequence = created++;
        private final Runnable action;
        private volatile boolean disposed;

        Timer(long due, Runnable action) {
            this.due = due;
            this.action = action;
        }

        @Override
        public void dispose() {
            disposed = true;
        }

        @Override
        public boolean isDisposed() {
            return disposed;
        }
    }

    private final Queue<Timer> timers = new PriorityQueue<>(
            Comparator.<Timer>comparingLong(timer -> timer.due).thenComparingLong(timer -> timer.sequence));
    private final Scheduler scheduler;
    private final Runnable wake;
    private long created;
    private int purgeAt = MIN_PURGE;
    private Disposable alarm = Disposables.disposed();
    private long alarmAt = NEVER;
    private AtomicBoolean alarmRang = new AtomicBoolean();

    ProcessingTimers(Scheduler scheduler, Runnable wake) {
        this.scheduler = scheduler;
        this.wake = wake;
    }

    Scheduler scheduler() {
        return scheduler;
    }

    /** Milliseconds on a clock that never jumps. */
    long now() {
        return Math.floorDiv(scheduler.now(TimeUnit.NANOSECONDS), 1_000_000);
    }

    long wallClock() {
        return scheduler.now(TimeUnit.MILLISECONDS);
    }

    Disposable schedule(Duration delay, Runnable action) {
        Timer timer = new Timer(Times.plus(now(), Times.millis(delay)), action);
        timers.add(timer);
        if (timers.size() >= purgeAt) {
            // A timer that is cancelled and set anew for every record would otherwise pile up until it is due.
            timers.removeIf(Timer::isDisposed);
            purgeAt = 2 * timers.size() + MIN_PURGE;
        }
        return timer;
    }

    /** Runs the timers that are due, but none that those schedule. */
    void fire(long now) {
        long existing = created;
        for (Timer timer = timers.peek();
                timer != null && timer.due <= now && timer.sequence < existing;
                timer = timers.peek()) {
            timers.remove();
            if (!timer.disposed) {
                timer.action.run();
            }
        }
    }

    long nextDue() {
        while (!timers.isEmpty() && timers.element().disposed) {
            timers.remove();
        }
        return timers.isEmpty() ? NEVER : timers.element().due;
    }

    /** Wakes the task at this time, or earlier. */
    void wakeAt(long time) {
        if (time == NEVER || (time >= alarmAt && !alarmRang.get())) {
            return;
        }
        alarm.dispose();
        AtomicBoolean rang = new AtomicBoolean();
        alarmRang = rang;
        alarmAt = time;
        // Far-off times are reached in steps, since schedulers overflow on them.
        long delay = Math.min(Math.max(0, Times.minus(time, now())), TimeUnit.DAYS.toMillis(365));
        alarm = scheduler.schedule(
                () -> {
                    rang.set(true);
                    wake.run();
                },
                delay,
                TimeUnit.MILLISECONDS);
    }

    void close() {
        alarm.dispose();
    }
}
