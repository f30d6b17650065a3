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
 * Hands a stream's records from its tasks to one subscriber at a time. Thread-safe.
 *
 * <p>A record counts as done once it is delivered. Without demand, or without a subscriber, the tasks stop admitting
 * input, and so can commit what they have delivered. A record that is already on its way waits in its task.
 */
public final class FluxBridge<K, V> {
    private record Subscriber<T>(FluxSink<T> sink, AtomicLong demand) {}

    private final AtomicReference<@Nullable Subscriber<StreamRecord<K, V>>> subscriber = new AtomicReference<>();
    private final Set<TaskSink> waiting = ConcurrentHashMap.newKeySet();

    /** The instances that run the topology, which is usually one. */
    private int instances;

    /** How the last instance ended; null until then. */
    private volatile @Nullable Consumer<FluxSink<?>> terminalSignal;

    public Flux<StreamRecord<K, V>> flux() {
        return Flux.create(sink -> {
            Subscriber<StreamRecord<K, V>> candidate = new Subscriber<>(sink, new AtomicLong());
            if (!subscriber.compareAndSet(null, candidate)) {
                sink.error(new IllegalStateException(
                        "This stream already has a subscriber. Use share(), or call toFlux() once for each."));
                return;
            }
            sink.onDispose(() -> subscriber.compareAndSet(candidate, null));
            sink.onRequest(count -> {
                candidate.demand().accumulateAndGet(count, Times::plus);
                for (TaskSink taskSink : List.copyOf(waiting)) {
                    if (waiting.remove(taskSink)) {
                        taskSink.context.execute(taskSink::deliver);
                    }
                }
            });
            Consumer<FluxSink<?>> ended = terminalSignal;
            if (ended != null) {
                endSubscriber(ended);
            }
        });
    }

    /** Notes that an instance has been created. */
    public synchronized void open() {
        instances++;
        terminalSignal = null;
    }

    /** Notes that an instance has ended. The last one, or a fatal error, ends the subscription. */
    public synchronized void terminate(@Nullable Throwable error) {
        Consumer<FluxSink<?>> signal = error == null ? FluxSink::complete : sink -> sink.error(error);
        if (--instances == 0) {
            terminalSignal = signal;
        }
        if (instances == 0 || error != null) {
            endSubscriber(signal);
        }
    }

    public Operator<K, V> taskSink(OperatorContext context) {
        return new TaskSink(context);
    }

    private void endSubscriber(Consumer<FluxSink<?>> signal) {
        Subscriber<StreamRecord<K, V>> current = subscriber.getAndSet(null);
        if (current != null) {
            signal.accept(current.sink());
        }
    }

    private boolean hasDemand() {
        Subscriber<StreamRecord<K, V>> current = subscriber.get();
        return current != null && current.demand().get() > 0;
    }

    /**
     * Emits only if there is demand, and from one thread at a time. So the sink never queues a record that a cancel
     * would lose.
     */
    private synchronized boolean offer(StreamRecord<K, V> record) {
        Subscriber<StreamRecord<K, V>> current = subscriber.get();
        if (current == null || current.demand().get() == 0) {
            return false;
        }
        current.demand().decrementAndGet();
        current.sink().next(record);
        return true;
    }

    private final class TaskSink implements AsyncOperator<K, V> {
        private final OperatorContext context;
        private final Queue<StreamRecord<K, V>> undelivered = new ArrayDeque<>();

        TaskSink(OperatorContext context) {
            this.context = context;
        }

        @Override
        public void accept(StreamRecord<K, V> record) {
            undelivered.add(record);
            deliver();
        }

        void deliver() {
            // After joining the waiting set, try once more: demand may have arrived just before that.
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
