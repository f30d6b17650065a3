package io.fluxstreams.internal.operator.window;

import io.fluxstreams.internal.aggregation.Aggregator;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.store.Immutables;
import org.jspecify.annotations.Nullable;

/** Adds an input to a window's accumulator, which it may change in place. The same input may go to several windows. */
@FunctionalInterface
public interface WindowAggregator<I, A> {
    @Nullable
    A apply(@Nullable A accumulator, @Nullable I input);

    /** Stands in the place of a value, for an accumulator that another version of the topology has sent. */
    record Partial(@Nullable Object accumulator) {}

    /** Makes the aggregator for one task. */
    @FunctionalInterface
    interface Factory<I, A> {
        WindowAggregator<I, A> create(TopicCodec<A> accumulators);
    }

    /** For inputs that are values. */
    static <V, A> Factory<V, A> adding(Aggregator<V, A, ?> aggregator) {
        return accumulators -> aggregator::add;
    }

    /** For inputs that are values, or now and then a {@link Partial}. */
    @SuppressWarnings("unchecked")
    static <V, A> Factory<V, A> addingOrMerging(Aggregator<V, A, ?> aggregator) {
        return accumulators -> {
            WindowAggregator<A, A> merge = merging(aggregator).create(accumulators);
            return (sofar, input) -> input instanceof Partial partial
                    ? merge.apply(sofar, (A) partial.accumulator())
                    : aggregator.add(sofar, input);
        };
    }

    /** For inputs that are accumulators. A merge may keep or change either argument, so it gets a copy. */
    static <A> Factory<A, A> merging(Aggregator<?, A, ?> aggregator) {
        return accumulators -> (sofar, part) -> aggregator.merge(
                sofar, part == null || Immutables.test(part) ? part : accumulators.read(accumulators.write(part)));
    }
}
