package io.fluxstreams.internal.operator;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.processor.Processor;
import io.fluxstreams.processor.ProcessorContext;
import io.fluxstreams.processor.Store;
import io.fluxstreams.processor.TimeDomain;
import io.fluxstreams.record.KeyValue;
import io.fluxstreams.record.Origin;
import io.fluxstreams.record.StreamRecord;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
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

    private final class StreamTimerListener implements EventClock.Listener {
        @Override
        public void onEventTime(long now) {
            fireStreamTimers(now);
        }

        @Override
        public long deadline() {
            return streamTimers.stream()
                    .filter(timer -> !timer.handle.isDisposed())
                    .mapToLong(timer -> timer.due)
                    .min()
                    .orElse(EventClock.NEVER);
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

    /** The thread that is inside the processor, if any. */
    private @Nullable Thread caller;

    /** The timestamp that stored rows get. */
    private long timestamp;

    private @Nullable Origin origin;
    private boolean initialized;

    public ProcessorOperator(
            OperatorContext context,
            Node node,
            Processor<K, V, K2, V2> processor,
            Map<Store<?, ?>, StoreSpec<?>> specs) {
        this.context = context;
        this.node = node;
        this.processor = processor;
        this.downstream = context.downstream();
        this.clock = context.clock(new StreamTimerListener());
        node.children().stream()
                .filter(child -> child.name() != null)
                .forEach(child -> children.put(child.name(), context.downstream(child)));
        specs.forEach((store, spec) -> stores.put(
                store,
                new ProcessorStore<>(
                        context,
                        context.store(spec),
                        store.keySerde(),
                        this::beforeWrite,
                        this::requireProcessorCall)));
    }

    @Override
    public void start() {
        enter(Math.max(0, clock.now()), null);
        try {
            processor.init(this);
            initialized = true;
        } catch (Exception e) {
            throw new FluxStreamsException("The init method of " + node + " failed: " + e, e);
        } finally {
            caller = null;
        }
    }

    @Override
    public void accept(StreamRecord<K, V> record) {
        long now = clock.observe(record.timestamp());
        enter(record.timestamp(), record.origin());
        try {
            processor.process(record, this);
        } catch (Exception e) {
            // Handled here so that the timers still fire: a restart would take them as fired.
            context.fail(record, Phase.PROCESSING, e);
        } finally {
            caller = null;
        }
        fireStreamTimers(now);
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
        ProcessorStore<?, ?> found = stores.get(store);
        if (found == null) {
            throw new IllegalArgumentException("Store '" + store.name() + "' was not given to " + node
                    + ". Pass this same instance along with the processor");
        }
        return (ProcessorStore<SK, SV>) found;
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
        requireProcessorCall();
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
        requireProcessorCall();
        ProcessorStore<SK, SV> rows = store(store);
        if (initialized || !swept.add(store)) {
            throw new IllegalStateException("The sweeper of store '" + store.name() + "' in " + node
                    + " must be made once, in init, so that a restarted task can finish a sweep. Keep it in a field");
        }
        CachedStore<long[]> cursors = context.store(Objects.requireNonNull(node.timeStore()));
        StoreSweeper<SV> sweeper = new StoreSweeper<>(
                context, rows.cached(), cursors, (row, time) -> call(now -> action.accept(rows.typed(row), now), time));
        return time -> {
            requireProcessorCall();
            sweeper.start(time);
        };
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
        enter(Math.max(0, time), null);
        try {
            callback.accept(time);
        } catch (Exception e) {
            context.fail(null, Phase.PROCESSING, e);
        } finally {
            caller = null;
        }
    }

    private void enter(long timestamp, @Nullable Origin origin) {
        this.caller = Thread.currentThread();
        this.timestamp = timestamp;
        this.origin = origin;
    }

    @SuppressWarnings("unchecked")
    private StreamRecord<K2, V2> outgoing(StreamRecord<? extends K2, ? extends V2> record) {
        requireProcessorCall();
        if (record.timestamp() < 0) {
            throw new IllegalArgumentException("The timestamp " + record.timestamp() + " is negative");
        }
        return (StreamRecord<K2, V2>) (record.origin() == null ? record.withOrigin(origin) : record);
    }

    /** Gives the timestamp for a row that is about to be written. */
    private long beforeWrite() {
        context.countWrite(origin);
        return timestamp;
    }

    private void requireProcessorCall() {
        if (!Thread.currentThread().equals(caller)) {
            throw new IllegalStateException("The context of " + node
                    + " works only inside init, process and timers. For asynchronous work use mapAsync or transform");
        }
    }
}
