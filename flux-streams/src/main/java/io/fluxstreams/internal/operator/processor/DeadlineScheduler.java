package io.fluxstreams.internal.operator.processor;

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

        /** The timestamp of the record that is being processed. After a repartition, stream time lags behind it. */
        private long recordTime = EventClock.UNKNOWN;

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
            return firing != EventClock.NEVER ? firing : Math.max(recordTime, now());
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

        /** Fires a key's timers out of turn, earliest first. They may set each other again. */
        private void fireKey(Object key, long until) {
            for (int i = 0; i < MAX_BEFORE_RECORD && firstTime() <= until; i++) {
                Deadlines first = Collections.min(queues, Comparator.comparingLong(queue -> queue.timeOf(key)));
                long due = first.timeOf(key);
                if (due > until || due == EventClock.NEVER) {
                    return;
                }
                first.fireKey(key);
            }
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

    /** Fires what a record must not overtake: what is due, and its own key's timers up to its timestamp. */
    void beginRecord(@Nullable Object key, long timestamp) {
        int fired = 0;
        while (fired < MAX_BEFORE_RECORD && (streamTime.fireOne() || wallClock.fireOne())) {
            fired++;
        }
        if (key != null) {
            streamTime.fireKey(key, Math.max(timestamp, streamTime.now()));
            if (fired == MAX_BEFORE_RECORD) {
                wallClock.fireKey(key, wallClock.now());
            }
        }
        streamTime.recordTime = timestamp;
    }

    void endRecord() {
        streamTime.recordTime = EventClock.UNKNOWN;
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
