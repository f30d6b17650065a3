package io.fluxstreams.internal.aggregation;

import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Values that a table's aggregation needs to have counted for each group, in order, outside its accumulator. That is how
 * a minimum survives the deletion of its row.
 *
 * @param purpose differs between sets whose bytes or results do. A table is filled again when it changes
 * @param element gives a value's bytes, or null if it does not count. It throws only where the adder and subtractor do
 * @param update brings the accumulator up to date, after the subtractor and the adder have run
 */
public record Multiset<V, A>(String purpose, Function<V, byte @Nullable []> element, BiFunction<A, Outcome, A> update) {
    /**
     * What one change of a row did to the set.
     *
     * @param gained whether it has an element that it did not have
     * @param lost the element that it no longer has, if any
     * @param successor finds the first element after the lost one, or null
     */
    @SuppressWarnings("ArrayRecordComponent")
    public record Outcome(boolean gained, byte @Nullable [] lost, Supplier<byte @Nullable []> successor) {}

    /** This set, for an accumulator that is a part of another. */
    public <B> Multiset<V, B> within(Function<B, A> part, BiFunction<B, A, B> withPart) {
        return new Multiset<>(
                purpose, element, (whole, outcome) -> withPart.apply(whole, update.apply(part.apply(whole), outcome)));
    }
}
