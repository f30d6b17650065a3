package io.fluxstreams.internal.operator;

import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.plan.AsyncOperator;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.record.StreamRecord;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxSink;

/**
 * Where the tasks of a stream hand their records to one subscriber at a time. Thread-safe.
 *
 * <p>A record counts as done once it is delivered. Without demand, or without a subscriber, the tasks stop admitting
 * input, and so can commit what they have delivered. A record that is already on its way waits in its task.
 */
public final class FluxBridge<K, V> {
    private record Reader<T>(FluxSink<T> sink, AtomicLong demand) {}

    private final AtomicReference<@Nullable Reader<StreamRecord<K, V>>> reader = new AtomicReference<>();
    private final Set<Tap> waiting = ConcurrentHashMap.newKeySet();

    /** The instances that run the topology, which is usually one. */
    private int instances;

    /** How the last instance ended; null until then. */
    private volatile @Nullable Consumer<FluxSink<?>> ending;

    public Flux<StreamRecord<K, V>> flux() {
        return Flux.create(sink -> {
            Reader<StreamRecord<K, V>> candidate = new Reader<>(sink, new AtomicLong());
            if (!reader.compareAndSet(null, candidate)) {
                sink.error(new IllegalStateException(
                        "This stream already has a subscriber. Use share(), or call toFlux() once for each."));
                return;
            }
            sink.onDispose(() -> reader.compareAndSet(candidate, null));
            sink.onRequest(count -> {
                candidate.demand().accumulateAndGet(count, Times::plus);
                for (Tap tap : List.copyOf(waiting)) {
                    if (waiting.remove(tap)) {
                        tap.context.execute(tap::deliver);
                    }
                }
            });
            Consumer<FluxSink<?>> ended = ending;
            if (ended != null) {
                endReader(ended);
            }
        });
    }

    /** Notes that an instance has been created. */
    public synchronized void open() {
        instances++;
        ending = null;
    }

    /** Notes that an instance has ended. The last one, or a fatal error, ends the subscription. */
    public synchronized void terminate(@Nullable Throwable error) {
        Consumer<FluxSink<?>> signal = error == null ? FluxSink::complete : sink -> sink.error(error);
        if (--instances == 0) {
            ending = signal;
        }
        if (instances == 0 || error != null) {
            endReader(signal);
        }
    }

    public Operator<K, V> tap(OperatorContext context) {
        return new Tap(context);
    }

    private void endReader(Consumer<FluxSink<?>> signal) {
        Reader<StreamRecord<K, V>> current = reader.getAndSet(null);
        if (current != null) {
            signal.accept(current.sink());
        }
    }

    private boolean hasDemand() {
        Reader<StreamRecord<K, V>> current = reader.get();
        return current != null && current.demand().get() > 0;
    }

    /** Only ever emits into demand, and from one thread at a time, so that the sink has nothing to queue and lose. */
    private synchronized boolean offer(StreamRecord<K, V> record) {
        Reader<StreamRecord<K, V>> current = reader.get();
        if (current == null || current.demand().get() == 0) {
            return false;
        }
        current.demand().decrementAndGet();
        current.sink().next(record);
        return true;
    }

    private final class Tap implements AsyncOperator<K, V> {
        private final OperatorContext context;
        private final Queue<StreamRecord<K, V>> undelivered = new ArrayDeque<>();

        Tap(OperatorContext context) {
            this.context = context;
        }

        @Override
        public void accept(StreamRecord<K, V> record) {
            undelivered.add(record);
            deliver();
        }

        void deliver() {
            // A refusal is checked once more after enlisting, in case the demand came in between.
            while (!undelivered.isEmpty()) {
                if (offer(undelivered.element())) {
                    undelivered.remove();
                } else if (!waiting.add(this)) {
                    return;
                }
            }
        }

        @Override
        public boolean busy() {
            return !undelivered.isEmpty();
        }

        @Override
        public boolean full() {
            if (!busy() && hasDemand()) {
                return false;
            }
            waiting.add(this);
            return busy() || !hasDemand();
        }

        @Override
        public void close() {
            waiting.remove(this);
        }
    }
}
