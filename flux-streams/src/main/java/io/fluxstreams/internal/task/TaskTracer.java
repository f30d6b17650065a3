package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.plan.CallObserver;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.plan.TaskId;
import io.fluxstreams.record.StreamRecord;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the span of the record that a task is working on. It is current on the thread while operators run, which gives
 * their logs the trace id, and it is the parent of the calls and writes that they make. A task has no tracer while
 * tracing is off. Used on the task's thread.
 *
 * <p>One record can release others, as when it ends the wait of a record in a join. Those have their own headers, and
 * stay in their own traces.
 */
final class TaskTracer {
    /** The span of one record in this task. It ends when the operators, and all their calls, are done with it. */
    final class RecordSpan implements CallObserver.Trace {
        final TraceSpan span;
        private final byte @Nullable [] parent;
        private int holders = 1;

        private RecordSpan(StreamRecord<?, ?> record, byte @Nullable [] parent) {
            this.span = tracing.startProcess(record, task);
            this.parent = parent;
        }

        @Override
        public void resume(Runnable action) {
            RecordSpan outer = current;
            current = this;
            try {
                span.run(action);
            } finally {
                current = outer;
            }
        }

        @Override
        public void release() {
            if (--holders == 0) {
                span.stop();
            }
        }

        /** Whether a record with this {@code traceparent} stems from this span's. */
        private boolean covers(byte @Nullable [] other) {
            return other == null || (parent != null && TraceHeaders.sameTrace(parent, other));
        }
    }

    private final Tracing tracing;
    private final TaskId task;
    private @Nullable RecordSpan current;

    private TaskTracer(Tracing tracing, TaskId task) {
        this.tracing = tracing;
        this.task = task;
    }

    /** Null if tracing is off. */
    static @Nullable TaskTracer of(TaskSettings settings, TaskId task) {
        Tracing tracing = settings.tracing();
        return tracing == null || tracing.registry().isNoop() ? null : new TaskTracer(tracing, task);
    }

    /** Puts a span around what the operators do with each traced record of an input. */
    static <K, V> Downstream<K, V> reading(@Nullable TaskTracer tracer, Stage.Input input, Downstream<K, V> operators) {
        if (tracer == null) {
            return operators;
        }
        boolean mayStart = !input.repartition();
        return record -> {
            byte[] parent = TraceHeaders.parent(record);
            if (parent != null ? tracer.tracing.follows(parent) : mayStart && tracer.tracing.startsTrace()) {
                tracer.process(record, parent, operators);
            } else {
                operators.forward(record);
            }
        };
    }

    private <K, V> void process(StreamRecord<K, V> record, byte @Nullable [] parent, Downstream<K, V> operators) {
        RecordSpan span = new RecordSpan(record, parent);
        try {
            span.resume(() -> operators.forward(record));
        } finally {
            span.release();
        }
    }

    /** The span that a record belongs to, which the caller must release; null if it is not traced. */
    @Nullable
    RecordSpan hold(StreamRecord<?, ?> record) {
        byte[] parent = TraceHeaders.parent(record);
        if (current != null && current.covers(parent)) {
            current.holders++;
            return current;
        }
        return parent != null && tracing.follows(parent) ? new RecordSpan(record, parent) : null;
    }

    /** The record with the headers that carry the current trace on. */
    OutputRecord sending(OutputRecord record) {
        if (current == null || !current.covers(TraceHeaders.parent(record.headers()))) {
            return record;
        }
        Map<String, String> fields = new LinkedHashMap<>();
        tracing.startSend(record.topic(), current.span.observation(), fields).stop();
        return tracing.withHeaders(record, fields);
    }

    void onFailure(Throwable cause) {
        if (current != null) {
            current.span.error(cause);
        }
    }
}
