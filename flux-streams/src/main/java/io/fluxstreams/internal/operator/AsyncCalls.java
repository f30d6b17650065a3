package io.fluxstreams.internal.operator;

import io.fluxstreams.async.AsyncOptions;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.plan.AsyncOperator;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.plan.Phase;
import io.fluxstreams.internal.store.Immutables;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.record.StreamRecord;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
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
 * <p>Calls for one key form a chain, in which each starts when the one before has ended. The task stops admitting input
 * when a chain grows long, since a seal has to wait for all of it.
 */
public final class AsyncCalls<K, V, R> implements AsyncOperator<K, V> {
    /** The most results of one call. They are held until the calls before it have ended. */
    public static final int MAX_RESULTS = 100_000;

    private static final int MAX_CHAIN = 8;

    private final class Call {
        final StreamRecord<K, V> record;
        final @Nullable Object key;
        Disposable subscription = Disposables.disposed();

        /** Kept, rather than looked up again, in case the call changes a key that is compared by {@code equals}. */
        @Nullable
        Queue<Call> chain;

        @Nullable
        List<R> results;

        @Nullable
        Throwable failure;

        Call(StreamRecord<K, V> record, @Nullable Object key) {
            this.record = record;
            this.key = key;
        }
    }

    private final OperatorContext context;
    private final Downstream<K, R> downstream;
    private final BiFunction<? super K, ? super V, ? extends Publisher<? extends R>> function;
    private final AsyncOptions options;
    private final @Nullable TopicCodec<K> keys;

    private final Queue<Call> inOrder = new ArrayDeque<>();
    private final Queue<Call> startable = new ArrayDeque<>();
    private final Map<Object, Queue<Call>> chains = new HashMap<>();
    private int longChains;
    private int running;

    /** Keys are told apart by {@code equals}, or by their serialized form where they have a codec and could change. */
    public AsyncCalls(
            OperatorContext context,
            BiFunction<? super K, ? super V, ? extends Publisher<? extends R>> function,
            AsyncOptions options,
            @Nullable TopicCodec<K> keys) {
        this.context = context;
        this.downstream = context.downstream();
        this.function = function;
        this.options = options;
        this.keys = keys;
    }

    @Override
    public void accept(StreamRecord<K, V> record) {
        Call call = new Call(record, options.overlappingKeys() ? null : identity(record.key()));
        inOrder.add(call);
        if (call.key == null) {
            startable.add(call);
        } else {
            Queue<Call> chain = chains.computeIfAbsent(call.key, unused -> new ArrayDeque<>(2));
            call.chain = chain;
            chain.add(call);
            longChains += chain.size() == MAX_CHAIN ? 1 : 0;
            if (chain.size() == 1) {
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
        return running == options.concurrency() || longChains > 0 || inOrder.size() >= 4L * options.concurrency();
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
    public void close() {
        inOrder.forEach(call -> call.subscription.dispose());
        context.callsInFlight(-running);
    }

    private void startCalls() {
        while (running < options.concurrency() && !startable.isEmpty()) {
            Call call = startable.remove();
            running++;
            context.callsInFlight(1);
            call.subscription = attempts(call.record)
                    .subscribe(
                            results -> context.execute(() -> ended(call, results, null)),
                            failure -> context.execute(() -> ended(call, null, failure)));
        }
    }

    private Mono<List<R>> attempts(StreamRecord<K, V> record) {
        Mono<List<R>> attempt = collect(
                        Flux.<R>defer(() -> Flux.from(function.apply(record.key(), record.value()))), MAX_RESULTS)
                .timeout(
                        options.timeout(),
                        Mono.error(() -> new TimeoutException("The call took longer than " + options.timeout())),
                        context.timers());
        Retry retry = options.retry();
        return retry == null ? attempt : attempt.retryWhen(retry);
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

    private void ended(Call call, @Nullable List<R> results, @Nullable Throwable failure) {
        call.results = results;
        call.failure = failure;
        running--;
        context.callsInFlight(-1);
        Queue<Call> chain = call.chain;
        if (chain != null) {
            longChains -= chain.size() == MAX_CHAIN ? 1 : 0;
            chain.remove();
            if (chain.isEmpty()) {
                chains.remove(call.key);
            } else {
                startable.add(chain.element());
            }
        }
        forwardFinished();
        if (inOrder.isEmpty() && !chains.isEmpty()) {
            chains.clear();
        }
        startCalls();
    }

    private void forwardFinished() {
        for (Call call = inOrder.peek(); call != null; call = inOrder.peek()) {
            if (call.failure != null) {
                Throwable cause = Exceptions.isRetryExhausted(call.failure) ? call.failure.getCause() : null;
                context.fail(call.record, Phase.CALL, cause == null ? call.failure : cause);
            } else if (call.results != null) {
                for (R result : call.results) {
                    downstream.forward(call.record.withValue(result));
                }
            } else {
                return;
            }
            inOrder.remove();
        }
    }

    private @Nullable Object identity(@Nullable K key) {
        if (key instanceof byte[] bytes) {
            return Bytes.wrap(bytes.clone());
        }
        return key == null || keys == null || Immutables.test(key) ? key : Bytes.wrap(keys.write(key));
    }
}
