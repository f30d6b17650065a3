package io.fluxstreams.internal.operator.processor;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoredRow;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.processor.Processor;
import io.fluxstreams.processor.ProcessorContext;
import io.fluxstreams.processor.ReadableTable;
import io.fluxstreams.processor.Store;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.processor.Timeline;
import io.fluxstreams.processor.TimelineStore;
import io.fluxstreams.processor.Timers;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.record.StreamRecord;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BiConsumer;
import java.util.function.LongConsumer;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;

/** Runs a user's processor, and is its context. */
public final class ProcessorOperator<K, V, K2, V2> implements Operator<K, V>, ProcessorContext<K2, V2> {
    private static final class StreamTimer {
        final long interval;
        final LongConsumer callback;
        final Disposable handle = Disposables.single();
        long due;

        StreamTimer(long interval, LongConsumer callback) {
            this.interval = interval;
            this.callback = callback;
        }

        void dueAfter(long now) {
            due = now == EventClock.UNKNOWN ? 0 : Times.plus(now - now % interval, interval);
        }
    }

    private record Table(Attachments.Lookup rows, boolean global) {}

    private final class StreamTimerListener implements EventClock.Listener {
        @Override
        public void onEventTime(long now) {
            expiries.forEach(StoreExpiry::keepMark);
            fireDeadlines();
            fireStreamTimers(now);
        }

        @Override
        public long deadline() {
            long repeating = streamTimers.stream()
                    .filter(timer -> !timer.handle.isDisposed())
                    .mapToLong(timer -> timer.due)
                    .min()
                    .orElse(EventClock.NEVER);
            return scheduler == null
                    ? repeating
                    : Math.min(
                            repeating, scheduler.clock(TimeDomain.STREAM_TIME).firstTime());
        }

        @Override
        public boolean holdsWatermark() {
            return !timersOnStreamTime.isEmpty();
        }

        /** What a timer forwards usually has the timer's time. */
        @Override
        public long watermarkHold() {
            long first = EventClock.NEVER;
            for (int i = 0; i < timersOnStreamTime.size(); i++) {
                first = Math.min(first, timersOnStreamTime.get(i).firstTime());
            }
            return first;
        }

        @Override
        public boolean skipsMissedDeadlines() {
            return true;
        }
    }

    private final OperatorContext context;
    private final Node node;
    private final Processor<K, V, K2, V2> processor;
    private final Downstream<K2, V2> downstream;
    private final Map<String, Downstream<K2, V2>> children = new TreeMap<>();
    private final Map<Store<?, ?>, ProcessorStore<?, ?>> stores = new HashMap<>();
    private final Set<Store<?, ?>> swept = new HashSet<>();
    private final EventClock clock;
    private final List<StreamTimer> streamTimers = new CopyOnWriteArrayList<>();

    private final ProcessorCalls calls;

    /** Null if nothing that the processor was given has deadlines. */
    private final @Nullable DeadlineScheduler scheduler;

    private final List<StoreExpiry> expiries = new ArrayList<>();
    private final Map<Timers<?>, ProcessorTimers<?>> timers = new HashMap<>();
    private final List<ProcessorTimers<?>> timersOnStreamTime = new ArrayList<>();
    private final Map<Timeline<?, ?>, ProcessorTimeline<?, ?>> timelines = new HashMap<>();
    private final Map<ReadableTable<?, ?>, Table> tables = new HashMap<>();
    private boolean initialized;

    public ProcessorOperator(
            OperatorContext context, Node node, Processor<K, V, K2, V2> processor, Attachments attachments) {
        this.context = context;
        this.node = node;
        this.processor = processor;
        this.downstream = context.downstream();
        this.clock = context.clock(new StreamTimerListener());
        node.children().stream()
                .filter(child -> child.name() != null)
                .forEach(child -> children.put(child.name(), context.downstream(child)));
        this.calls = new ProcessorCalls(context, node);
        // Expiry comes before timers, so that a timer never finds a row whose time is up.
        DeadlineScheduler deadlines = new DeadlineScheduler(context, clock);
        attachments.stores.forEach(store -> open(store, deadlines));
        attachments.timelines.forEach((timeline, spec) -> {
            DeadlineScheduler.Clock time = deadlines.clock(TimeDomain.STREAM_TIME);
            ProcessorTimeline<?, ?> opened = new ProcessorTimeline<>(context, calls, time, spec, timeline);
            timelines.put(timeline, opened);
            time.add(opened);
        });
        attachments.timers.forEach((given, spec) -> {
            DeadlineScheduler.Clock time = deadlines.clock(given.domain());
            ProcessorTimers<?> opened = new ProcessorTimers<>(context, calls, time, spec, given.keySerde());
            timers.put(given, opened);
            time.add(opened);
            if (given.domain() == TimeDomain.STREAM_TIME) {
                timersOnStreamTime.add(opened);
            }
        });
        attachments.tables.forEach(
                (table, given) -> tables.put(table, new Table(given.lookup().apply(context), given.global())));
        this.scheduler = deadlines.isUnused() ? null : deadlines;
    }

    private <SK, SV> void open(Attachments.StoreOf<SK, SV> given, DeadlineScheduler deadlines) {
        CachedStore<SV> rows = context.store(given.rows());
        StoreExpiry expiry = null;
        if (given.deadlines() != null) {
            expiry = new StoreExpiry(context, given, timeStore(), deadlines);
            expiries.add(expiry);
            deadlines.clock(given.store().expiryDomain()).add(expiry);
        }
        stores.put(
                given.store(), new ProcessorStore<>(calls, rows, given.store().keySerde(), expiry));
    }

    @Override
    public void start() {
        stores.keySet().stream()
                .filter(store -> store.timeToLive() == null)
                .forEach(store -> StoreExpiry.unmark(store, timeStore()));
        calls.enter(clock.now(), null, null);
        try {
            processor.init(this);
            initialized = true;
        } catch (Exception e) {
            throw new FluxStreamsException("The init method of " + node + " failed: " + e, e);
        } finally {
            calls.leave();
        }
        timers.forEach((given, opened) -> {
            if (!opened.hasAction()) {
                throw new FluxStreamsException(node + " does not say what to do when timers '" + given.name()
                        + "' fire. Call context.onTimer in its init method.");
            }
        });
        DeadlineScheduler deadlines = scheduler;
        if (deadlines != null) {
            expiries.forEach(expiry -> expiry.start(deadlines::fireLater));
            deadlines.fireLater();
        }
    }

    @Override
    public void accept(StreamRecord<K, V> record) {
        long now = clock.observe(record.timestamp());
        if (scheduler != null) {
            scheduler.beginRecord(record.key(), record.timestamp());
            context.beginEffects();
        }
        calls.enter(record.timestamp(), record.key(), record.origin());
        try {
            processor.process(record, this);
        } catch (Exception e) {
            // Handled here so that the timers still fire: a restart would take them as fired.
            context.fail(record, Phase.PROCESSING, e);
        } finally {
            calls.leave();
            if (scheduler != null) {
                scheduler.endRecord();
            }
        }
        fireDeadlines();
        fireStreamTimers(now);
    }

    @Override
    public void flush() {
        timelines.values().forEach(ProcessorTimeline::flush);
        expiries.forEach(StoreExpiry::keepMark);
    }

    @Override
    public void close() {
        processor.close();
    }

    @Override
    public void forward(StreamRecord<? extends K2, ? extends V2> record) {
        downstream.forward(outgoing(record));
    }

    @Override
    public void forwardTo(String child, StreamRecord<? extends K2, ? extends V2> record) {
        Downstream<K2, V2> target = children.get(child);
        if (target == null) {
            throw new IllegalArgumentException(
                    node + " has no child named '" + child + "'. It has " + children.keySet());
        }
        target.forward(outgoing(record));
    }

    @Override
    @SuppressWarnings("unchecked")
    public <SK, SV> ProcessorStore<SK, SV> store(Store<SK, SV> store) {
        return (ProcessorStore<SK, SV>) given(stores.get(store), "Store", store.name());
    }

    @Override
    @SuppressWarnings("unchecked")
    public <SK, SV> TimelineStore<SK, SV> timeline(Timeline<SK, SV> timeline) {
        return (TimelineStore<SK, SV>) given(timelines.get(timeline), "Timeline", timeline.name());
    }

    @Override
    @SuppressWarnings("unchecked")
    public <TK> ProcessorTimers<TK> timers(Timers<TK> wanted) {
        return (ProcessorTimers<TK>) given(timers.get(wanted), "The set of timers", wanted.name());
    }

    @Override
    public <TK> void onTimer(Timers<TK> wanted, BiConsumer<? super TK, Instant> action) {
        Objects.requireNonNull(action, "action");
        calls.requireInside();
        ProcessorTimers<TK> opened = timers(wanted);
        if (opened.hasAction()) {
            throw new IllegalStateException("Timers '" + wanted.name() + "' of " + node
                    + " already have an action. Call onTimer once, in init");
        }
        opened.setAction(action);
    }

    @Override
    @SuppressWarnings("unchecked")
    public <TK, TV> @Nullable TV lookup(ReadableTable<TK, TV> table, TK key) {
        Objects.requireNonNull(key, "A table's key cannot be null");
        calls.requireInside();
        Table found = tables.get(table);
        if (found == null) {
            throw new IllegalArgumentException(
                    "That table was not given to " + node + ". Pass it along with the processor");
        }
        if (!found.global() && !Objects.deepEquals(key, calls.key())) {
            throw new IllegalArgumentException(node + " looks up another key than that of its current record, timer or"
                    + " row, whose row may be in another task. Change the stream's key first, or use a global table");
        }
        return calls.<@Nullable TV>reading(() -> (TV) found.rows().find(key, calls.timestamp()));
    }

    @Override
    public int partition() {
        return context.partition();
    }

    @Override
    public long streamTime() {
        return clock.now();
    }

    @Override
    public long wallClock() {
        return context.wallClock();
    }

    @Override
    public Disposable schedule(Duration interval, TimeDomain domain, LongConsumer callback) {
        calls.requireInside();
        if (interval.compareTo(Duration.ofMillis(1)) < 0) {
            throw new IllegalArgumentException("A timer's interval must be a millisecond or more, not " + interval);
        }
        if (domain == TimeDomain.WALL_CLOCK) {
            Disposable.Swap handle = Disposables.swap();
            repeat(interval, callback, handle);
            return handle;
        }
        StreamTimer timer = new StreamTimer(Times.millis(interval), callback);
        timer.dueAfter(clock.now());
        streamTimers.removeIf(old -> old.handle.isDisposed());
        streamTimers.add(timer);
        return timer.handle;
    }

    @Override
    public <SK, SV> LongConsumer sweeper(Store<SK, SV> store, ObjLongConsumer<KeyValue<SK, SV>> action) {
        Objects.requireNonNull(action, "action");
        calls.requireInside();
        ProcessorStore<SK, SV> rows = store(store);
        if (initialized || !swept.add(store)) {
            throw new IllegalStateException("The sweeper of store '" + store.name() + "' in " + node
                    + " must be made once, in init, so that a restarted task can finish a sweep. Keep it in a field");
        }
        StoreSweeper<SV> sweeper =
                new StoreSweeper<>(context, rows.cached(), timeStore(), (row, time) -> visit(rows, row, time, action));
        return time -> {
            calls.requireInside();
            sweeper.start(time);
        };
    }

    private CachedStore<long[]> timeStore() {
        return context.store(Objects.requireNonNull(node.timeStore()));
    }

    private void repeat(Duration interval, LongConsumer callback, Disposable.Swap handle) {
        handle.replace(context.schedule(interval, () -> {
            repeat(interval, callback, handle);
            call(callback, context.wallClock());
        }));
    }

    private void fireStreamTimers(long now) {
        for (StreamTimer timer : streamTimers) {
            if (now >= timer.due && timer.due != EventClock.NEVER && !timer.handle.isDisposed()) {
                timer.dueAfter(now);
                call(timer.callback, now);
            }
        }
    }

    private void call(LongConsumer callback, long time) {
        calls.run(time, null, () -> callback.accept(time));
        fireDeadlines();
    }

    private <SK, SV> void visit(
            ProcessorStore<SK, SV> rows, StoredRow<SV> row, long time, ObjLongConsumer<KeyValue<SK, SV>> action) {
        if (rows.isLive(row.key())) {
            KeyValue<SK, SV> typed = rows.typed(row);
            calls.run(time, typed.key(), () -> action.accept(typed, time));
            fireDeadlines();
        }
    }

    /** Any call of the processor may have set a timer. */
    private void fireDeadlines() {
        if (scheduler != null) {
            scheduler.fireDue();
        }
    }

    private <T> T given(@Nullable T opened, String kind, String name) {
        if (opened == null) {
            throw new IllegalArgumentException(kind + " '" + name + "' was not given to " + node
                    + ". Pass this same instance along with the processor");
        }
        return opened;
    }

    @SuppressWarnings("unchecked")
    private StreamRecord<K2, V2> outgoing(StreamRecord<? extends K2, ? extends V2> record) {
        calls.requireInside();
        if (record.timestamp() < 0) {
            throw new IllegalArgumentException("The timestamp " + record.timestamp() + " is negative");
        }
        return (StreamRecord<K2, V2>) (record.origin() == null ? record.withOrigin(calls.origin()) : record);
    }
}
