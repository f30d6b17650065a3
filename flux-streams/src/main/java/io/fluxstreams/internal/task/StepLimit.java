package io.fluxstreams.internal.task;

import io.fluxstreams.error.RecordFailedException;
import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.record.Origin;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a single step that would fill the heap. An epoch can be sealed only between steps, so everything that one
 * record or timer causes must fit into memory at once.
 */
final class StepLimit {
    /** The limit is checked once in this many calls, which keeps it off the path of most records. */
    private static final int CALLS_PER_CHECK = 16;

    /** Counts what one operator passes on or stores in the open epoch. */
    final class Meter {
        private final Node operator;
        private long calls;

        private Meter(Node operator) {
            this.operator = operator;
        }

        void count(@Nullable Origin origin) {
            if (++calls % CALLS_PER_CHECK == 0 && epochBytes.getAsLong() > limit) {
                throw errors.abort(refusal(origin));
            }
        }
    }

    private final long limit;
    private final LongSupplier epochBytes;
    private final ErrorHandler errors;
    private final List<Meter> meters = new ArrayList<>();

    StepLimit(long budgetBytes, LongSupplier epochBytes, ErrorHandler errors) {
        this.limit = Math.max(budgetBytes, Runtime.getRuntime().maxMemory() / 4);
        this.epochBytes = epochBytes;
        this.errors = errors;
    }

    Meter meter(Node operator) {
        Meter meter = new Meter(operator);
        meters.add(meter);
        return meter;
    }

    void onSeal() {
        meters.forEach(meter -> meter.calls = 0);
    }

    private RecordFailedException refusal(@Nullable Origin origin) {
        // Every operator after the one that multiplies the records is about as busy, so blame the first.
        long most = meters.stream().mapToLong(meter -> meter.calls).max().orElseThrow();
        Node operator = meters.stream()
                .filter(meter -> meter.calls > most / 2)
                .map(meter -> meter.operator)
                .min(Comparator.comparingInt(Node::id))
                .orElseThrow();
        String message = (origin == null ? "One step" : ErrorHandler.describe(origin)) + " made " + operator
                + " produce over " + (limit >> 20) + " MiB of results and changed rows, which must all commit together."
                + " Nothing of it is committed. Split the work among several records or, in a processor, use"
                + " ProcessorContext.sweeper. The limit is a quarter of the heap, or buffer.max.bytes if that is more.";
        return new RecordFailedException(message, origin, new IllegalStateException("The step is too large"));
    }
}
