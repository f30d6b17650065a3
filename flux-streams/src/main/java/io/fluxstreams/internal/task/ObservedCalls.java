package io.fluxstreams.internal.task;

import io.fluxstreams.internal.plan.CallObserver;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.record.StreamRecord;
import io.micrometer.core.instrument.Clock;
import io.micrometer.core.instrument.Timer;
import io.micrometer.observation.Observation;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

/** Times each attempt of an operator's calls, and gives those of traced records a span. */
final class ObservedCalls implements CallObserver {
    private final String operator;
    private final Pipeline pipeline;
    private final Clock clock;
    private final Timer successes;
    private final Timer errors;
    private final Timer timeouts;

    ObservedCalls(Node node, Pipeline pipeline) {
        this.operator = TaskMeters.tagOf(node);
        this.pipeline = pipeline;
        this.clock = pipeline.environment().meters().config().clock();
        this.successes = pipeline.meters().calls(node, "success");
        this.errors = pipeline.meters().calls(node, "error");
        this.timeouts = pipeline.meters().calls(node, "timeout");
    }

    @Override
    public @Nullable Trace hold(StreamRecord<?, ?> record) {
        TaskTracer tracer = pipeline.tracer();
        return tracer == null ? null : tracer.hold(record);
    }

    @Override
    public <T> Mono<T> observe(Mono<T> attempt, @Nullable Trace trace) {
        return Mono.defer(() -> {
            long start = clock.monotonicTime();
            Mono<T> timed = attempt.doOnEach(signal -> {
                Throwable failure = signal.getThrowable();
                if (failure != null || signal.isOnComplete()) {
                    Timer outcome =
                            failure == null ? successes : failure instanceof TimeoutException ? timeouts : errors;
                    outcome.record(clock.monotonicTime() - start, TimeUnit.NANOSECONDS);
                }
            });
            return trace instanceof TaskTracer.RecordSpan held ? traced(timed, held.span.observation()) : timed;
        });
    }

    /** The span is current while the function runs and is subscribed to, and in Reactor's context from then on. */
    private <T> Mono<T> traced(Mono<T> attempt, Observation parent) {
        Tracing tracing =
                Objects.requireNonNull(pipeline.environment().settings().tracing());
        TraceSpan call = tracing.startCall(operator, parent);
        Mono<T> observed = attempt.doOnError(call::error)
                .doFinally(signal -> call.stop())
                .contextWrite(context -> context.put(Tracing.CONTEXT_KEY, call.observation()));
        return Mono.fromDirect(subscriber -> call.run(() -> observed.subscribe(subscriber)));
    }
}
