package io.fluxstreams.internal.operator;

import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.plan.PagedSweep;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.processor.TimeDomain;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;

/** Fires all of one processor's {@link Deadlines}, on each clock in the order of their times. */
final class DeadlineScheduler {
    /** A record cannot be put aside, so what fires before it must fit in its epoch. */
    private static final int MAX_BEFORE_RECORD = 1_000;

    /** The wall clock can be set forward, which a delay does not notice. */
    private static final long MAX_SLEEP_MILLIS = 3_600_000;

    /** The queues of one clock. */
    static final class Clock {
        private final LongSupplier time;
        private final List<Deadlines> queues = new ArrayList<>();
        private long firing = EventClock.NEVER;

        private Clock(LongSupplier time) {
            this.time = time;
        }

        /** Of items with equal times, those of the queue that was added first go first. */
        void add(Deadlines queue) {
            queues.add(queue);
        }

        long now() {
            return time.getAsLong();
        }

        /** The time by which entries count as expired. A timer that fires late still finds what there was at its time. */
        long readTime() {
            return Math.min(firing, now());
        }

        /** Runs a timer's action. */
        void at(long timerTime, Runnable action) {
            firing = timerTime;
            try {
                action.run();
            } finally {
                firing = EventClock.NEVER;
            }
        }

        long firstTime() {
            long first = EventClock.NEVER;
            for (int i = 0; i < queues.size(); i++) {
                first = Math.min(first, queues.get(i).firstTime());
            }
            return first;
        }

        private boolean isDue() {
            long first = firstTime();
            return first != EventClock.NEVER && first <= now();
        }

        private boolean fireOne() {
            if (!isDue()) {
                return false;
            }
            Collections.min(queues, Comparator.comparingLong(Deadlines::firstTime))
                    .fireFirst();
            return true;
        }
    }

    private final OperatorContext context;
    private final Clock streamTime;
    private final Clock wallClock;
    private final PagedSweep sweep;
    private Disposable wakeUp = Disposables.disposed();
    private long wakeUpAt = EventClock.NEVER;

    DeadlineScheduler(OperatorContext context, EventClock clock) {
        this.context = context;
        this.streamTime = new Clock(clock::now);
        this.wallClock = new Clock(context::wallClock);
        this.sweep = new PagedSweep(context, this::fireOne);
    }

    Clock clock(TimeDomain domain) {
        return domain == TimeDomain.STREAM_TIME ? streamTime : wallClock;
    }

    boolean isUnused() {
        return streamTime.queues.isEmpty() && wallClock.queues.isEmpty();
    }

    /** Fires what a record must not overtake. */
    void fireBefore(@Nullable Object key) {
        for (int i = 0; i < MAX_BEFORE_RECORD; i++) {
            if (!streamTime.fireOne() && !wallClock.fireOne()) {
                return;
            }
        }
        if (key != null) {
            for (Clock clock : List.of(streamTime, wallClock)) {
                clock.queues.forEach(queue -> queue.fireKey(key, clock.now()));
            }
        }
    }

    /** Fires what is due, and wakes the task for what is not. The processor must not be running. */
    void fireDue() {
        sweep.run();
    }

    /** As {@link #fireDue}, for a task that is starting. */
    void fireLater() {
        sweep.runLater();
    }

    private boolean fireOne() {
        if (streamTime.fireOne() || wallClock.fireOne()) {
            return true;
        }
        long first = wallClock.firstTime();
        if (first < wakeUpAt) {
            long now = wallClock.now();
            long delay = Math.max(0, Math.min(first - now, MAX_SLEEP_MILLIS));
            wakeUp.dispose();
            wakeUpAt = now + delay;
            wakeUp = context.schedule(Duration.ofMillis(delay), () -> {
                wakeUpAt = EventClock.NEVER;
                fireDue();
            });
        }
        return false;
    }
}
