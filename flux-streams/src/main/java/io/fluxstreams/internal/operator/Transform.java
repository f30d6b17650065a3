package io.fluxstreams.internal.operator;

import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.plan.AsyncOperator;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.record.StreamRecord;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.reactivestreams.Publisher;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;

/**
 * Hands runs of records to the user's Reactor operators, each run as a finite {@code Flux}.
 *
 * <p>A run's results are forwarded when it completes. An error cannot be traced to a record, so a run that fails is
 * forgotten and repeated record by record, and the record that fails alone meets the error policy.
 */
public final class Transform<K, V, K2, V2> implements AsyncOperator<K, V> {
    /** The most records in a run. */
    public static final int MAX_RUN = 4_096;

    /** The most results of a run. */
    public static final int MAX_RESULTS = 1_000_000;

    private final OperatorContext context;
    private final Downstream<K2, V2> downstream;
    private final Function<Flux<StreamRecord<K, V>>, ? extends Publisher<StreamRecord<K2, V2>>> function;
    private final Duration timeout;
    private final Deque<StreamRecord<K, V>> waiting = new ArrayDeque<>();
    private @Nullable Run run;
    private Disposable pendingRetry = Disposables.disposed();

    /** How many of the waiting records come from a failed run. Each of those is retried in a run of its own. */
    private int retriedAlone;

    public Transform(
            OperatorContext context,
            Function<Flux<StreamRecord<K, V>>, ? extends Publisher<StreamRecord<K2, V2>>> function,
            Duration timeout) {
        this.context = context;
        this.downstream = context.delayedDownstream();
        this.function = function;
        this.timeout = timeout;
    }

    @Override
    public void accept(StreamRecord<K, V> record) {
        waiting.add(record);
        fillRuns();
    }

    @Override
    public boolean busy() {
        return run != null;
    }

    @Override
    public boolean full() {
        return run != null && (run.closed || run.demand.get() <= run.records.size());
    }

    @Override
    public long watermarkHold() {
        long lowest = run == null ? EventClock.NEVER : run.lowestTimestamp;
        for (StreamRecord<K, V> record : waiting) {
            lowest = Math.min(lowest, record.timestamp());
        }
        return lowest;
    }

    @Override
    public void drain() {
        if (run != null) {
            run.close();
        }
    }

    @Override
    public void close() {
        pendingRetry.dispose();
        if (run != null) {
            run.subscription.dispose();
        }
    }

    private void fillRuns() {
        while (!waiting.isEmpty() && (run == null || !run.closed)) {
            if (run == null) {
                run = new Run();
            }
            run.add(waiting.remove());
            if (retriedAlone > 0 || run.records.size() == MAX_RUN) {
                run.close();
            }
        }
    }

    private void ended(Run ended, List<StreamRecord<K2, V2>> results, @Nullable Throwable failure) {
        retriedAlone = Math.max(0, retriedAlone - 1);
        if (failure == null) {
            results.forEach(downstream::forward);
        } else if (ended.records.size() == 1) {
            Duration delay = context.failCall(ended.records.get(0), failure);
            if (delay != null) {
                retryLater(ended, delay);
                return;
            }
        } else {
            retriedAlone = ended.records.size();
            for (int i = retriedAlone - 1; i >= 0; i--) {
                waiting.addFirst(ended.records.get(i));
            }
        }
        run = null;
        fillRuns();
    }

    /** The failed run stays the current one meanwhile, which holds back the records and the time behind it. */
    private void retryLater(Run failed, Duration delay) {
        failed.close();
        Runnable retry = () -> {
            retriedAlone++;
            waiting.addFirst(failed.records.get(0));
            run = null;
            fillRuns();
        };
        pendingRetry = context.timers().schedule(() -> context.execute(retry), delay.toMillis(), TimeUnit.MILLISECONDS);
    }

    private final class Run {
        final List<StreamRecord<K, V>> records = new ArrayList<>();
        final Sinks.Many<StreamRecord<K, V>> input =
                Sinks.unsafe().many().unicast().onBackpressureBuffer();
        final Sinks.Empty<Void> inputEnded = Sinks.empty();
        final AtomicLong demand = new AtomicLong();
        final Disposable subscription;
        long lowestTimestamp = EventClock.NEVER;
        boolean closed;

        Run() {
            Flux<StreamRecord<K, V>> source = input.asFlux().doOnRequest(count -> {
                demand.accumulateAndGet(count, Times::plus);
                context.execute(() -> {});
            });
            Mono<Long> overdue = inputEnded.asMono().then(Mono.delay(timeout, context.timers()));
            subscription = AsyncCalls.collect(Flux.defer(() -> Flux.from(function.apply(source))), MAX_RESULTS)
                    .timeout(
                            overdue,
                            Mono.error(() -> new TimeoutException(
                                    "The Flux went on for more than " + timeout + " after its input ended")))
                    .subscribe(
                            results -> context.execute(() -> ended(this, results, null)),
                            failure -> context.execute(() -> ended(this, List.of(), failure)));
        }

        void add(StreamRecord<K, V> record) {
            records.add(record);
            lowestTimestamp = Math.min(lowestTimestamp, record.timestamp());
            // This fails only after the user's operators have cancelled, as take() does to drop the rest of a run.
            if (input.tryEmitNext(record).isFailure()) {
                context.drop("transform-cancelled");
            }
        }

        void close() {
            if (!closed) {
                closed = true;
                input.tryEmitComplete();
                inputEnded.tryEmitEmpty();
            }
        }
    }
}
