package io.fluxstreams.internal.operator;

import io.fluxstreams.async.AsyncOptions;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.plan.AsyncOperator;
import io.fluxstreams.internal.plan.CallObserver;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.store.Immutables;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.record.Origin;
import io.fluxstreams.record.StreamRecord;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BiFunction;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.Exceptions;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.util.retry.Retry;

/**
 * Makes a call for each record, several at a time, and forwards the results in input order.
 *
 * <p>Calls for one key run one after another, from that key's queue. The task stops admitting input when such a queue
 * grows long, since a seal has to wait for all of it.
 */
public final class AsyncCalls<K, V, R> implements AsyncOperator<K, V> {
    /** The most results of one call. They are held until the calls before it have ended. */
    public static final int MAX_RESULTS = 100_000;

    private static final int MAX_KEY_QUEUE = 8;

    /** What it means that a call has no result. */
    public enum WhenEmpty {
        /** The function chose to forward nothing, as a filter may. */
        EXPECTED,
        /** The record is lost to the result, and so is counted. */
        DROPPED
    }

    private final class Call {
        final StreamRecord<K, V> record;
        final @Nullable Object key;
        final CallObserver.@Nullable Trace trace;
        Disposable subscription = Disposables.disposed();

        /** Kept here rather than looked up again, because the call could mutate the key and so change its hash. */
        @Nullable
        Queue<Call> keyQueue;

        @Nullable
        List<R> results;

        @Nullable
        Throwable failure;

        long failedAt;

        Call(StreamRecord<K, V> record, @Nullable Object key) {
            this.record = record;
            this.key = key;
            this.trace = observer.hold(record);
        }

        void release() {
            if (trace != null) {
                trace.release();
            }
        }
    }

    private final OperatorContext context;
    private final CallObserver observer;
    private final Downstream<K, R> downstream;
    private final BiFunction<? super K, ? super V, ? extends Publisher<? extends R>> function;
    private final AsyncOptions options;
    private final WhenEmpty whenEmpty;
    private final @Nullable TopicCodec<K> keys;

    private final Queue<Call> inOrder = new ArrayDeque<>();
    private final Queue<Call> startable = new ArrayDeque<>();
    private final Map<Object, Queue<Call>> keyQueues = new HashMap<>();
    private int longKeyQueues;
    private int running;

    /**
     * Keys are compared by {@code equals}. Mutable keys are compared in serialized form instead, if there is a codec.
     */
    public AsyncCalls(
            OperatorContext context,
            BiFunction<? super K, ? super V, ? extends Publisher<? extends R>> function,
            AsyncOptions options,
            WhenEmpty whenEmpty,
            @Nullable TopicCodec<K> keys) {
        this.context = context;
        this.downstream = context.delayedDownstream();
        this.observer = context.callObserver();
        this.function = function;
        this.options = options;
        this.whenEmpty = whenEmpty;
        this.keys = keys;
    }

    @Override
    public void accept(StreamRecord<K, V> record) {
        Call call = new Call(record, options.overlappingKeys() ? null : identity(record.key()));
        inOrder.add(call);
        if (call.key == null) {
            startable.add(call);
        } else {
            Queue<Call> keyQueue = keyQueues.computeIfAbsent(call.key, unused -> new ArrayDeque<>(2));
            call.keyQueue = keyQueue;
            keyQueue.add(call);
            longKeyQueues += keyQueue.size() == MAX_KEY_QUEUE ? 1 : 0;
            if (keyQueue.size() == 1) {
                startable.add(call);
            }
        }
        startCalls();
    }

    @Override
    public boolean busy() {
        return !inOrder.isEmpty();
    }

    @Override
    public boolean full() {
        return running == options.concurrency() || longKeyQueues > 0 || inOrder.size() >= 4L * options.concurrency();
    }

    @Override
    public long watermarkHold() {
        long lowest = EventClock.NEVER;
        for (Call call : inOrder) {
            lowest = Math.min(lowest, call.record.timestamp());
        }
        return lowest;
    }

    @Override
    public @Nullable Origin oldest() {
        return inOrder.isEmpty() ? null : inOrder.element().record.origin();
    }

    @Override
    public void close() {
        for (Call call : inOrder) {
            call.subscription.dispose();
            call.release();
        }
        context.callsInFlight(-running);
    }

    private void startCalls() {
        while (running < options.concurrency() && !startable.isEmpty()) {
            Call call = startable.remove();
            running++;
            context.callsInFlight(1);
            call.subscription = callWithRetries(call.record, call.trace)
                    .subscribe(
                            results -> context.execute(() -> onCallEnded(call, results, null)),
                            failure -> context.execute(() -> onCallEnded(call, null, failure)));
        }
    }

    private Mono<List<R>> callWithRetries(StreamRecord<K, V> record, CallObserver.@Nullable Trace trace) {
        Mono<List<R>> attempt = collect(
                        Flux.<R>defer(() -> Flux.from(function.apply(record.key(), record.value()))), MAX_RESULTS)
                .timeout(
                        options.timeout(),
                        Mono.error(() -> new TimeoutException("The call took longer than " + options.timeout())),
                        context.timers());
        Retry retry = options.retry();
        Mono<List<R>> observed = observer.observe(attempt, trace);
        return retry == null ? observed : observed.retryWhen(retry);
    }

    /** All that a publisher gives, up to a limit. */
    static <T> Mono<List<T>> collect(Flux<T> results, int limit) {
        return results.collect(ArrayList::new, (list, result) -> {
            if (list.size() == limit) {
                throw new IllegalStateException("There are more than " + limit + " results, which is the limit");
            }
            list.add(result);
        });
    }

    private void onCallEnded(Call call, @Nullable List<R> results, @Nullable Throwable failure) {
        call.results = results;
        call.failure = failure;
        running--;
        context.callsInFlight(-1);
        if (failure == null) {
            releaseKey(call);
        } else {
            call.failedAt = context.wallClock();
        }
        forwardFinished();
        if (inOrder.isEmpty() && !keyQueues.isEmpty()) {
            keyQueues.clear();
        }
        startCalls();
    }

    /** Lets the key's next call start. One that has failed keeps its key until it is known not to be retried. */
    private void releaseKey(Call call) {
        Queue<Call> keyQueue = call.keyQueue;
        if (keyQueue != null) {
            longKeyQueues -= keyQueue.size() == MAX_KEY_QUEUE ? 1 : 0;
            keyQueue.remove();
            if (keyQueue.isEmpty()) {
                keyQueues.remove(call.key);
            } else {
                startable.add(keyQueue.element());
            }
        }
    }

    /** The delay counts from the failure, which may have waited behind other calls. */
    private void retryLater(Call call, Duration delay) {
        long waited = Math.max(0, context.wallClock() - call.failedAt);
        call.failure = null;
        Runnable retry = () -> {
            startable.add(call);
            startCalls();
        };
        call.subscription = context.timers()
                .schedule(() -> context.execute(retry), Math.max(1, delay.toMillis() - waited), TimeUnit.MILLISECONDS);
    }

    private void forwardFinished() {
        for (Call call = inOrder.peek(); call != null && hasEnded(call); call = inOrder.peek()) {
            Call ended = call;
            if (call.trace == null) {
                finish(call);
            } else {
                call.trace.resume(() -> finish(ended));
            }
            if (!hasEnded(call)) {
                // It is being retried.
                return;
            }
            inOrder.remove().release();
        }
    }

    private boolean hasEnded(Call call) {
        return call.failure != null || call.results != null;
    }

    private void finish(Call call) {
        if (call.failure != null) {
            Throwable cause = Exceptions.isRetryExhausted(call.failure) ? call.failure.getCause() : null;
            Duration delay = context.failCall(call.record, cause == null ? call.failure : cause);
            if (delay != null) {
                retryLater(call, delay);
            } else {
                releaseKey(call);
            }
        } else if (call.results != null) {
            if (call.results.isEmpty() && whenEmpty == WhenEmpty.DROPPED) {
                context.drop("empty-result");
            }
            for (R result : call.results) {
                downstream.forward(call.record.withValue(result));
            }
        }
    }

    private @Nullable Object identity(@Nullable K key) {
        if (key instanceof byte[] bytes) {
            return Bytes.wrap(bytes.clone());
        }
        return key == null || keys == null || Immutables.test(key) ? key : Bytes.wrap(keys.write(key));
    }
}
