package io.fluxstreams.sql.internal.function.builtin;

import io.fluxstreams.sql.function.TableAggregate;
import java.util.function.BinaryOperator;
import java.util.function.Function;

/** An aggregate that adds up a term for each value, in an order that does not matter. */
class Sum<I, S, R> implements TableAggregate<I, S, R> {
    private final S zero;
    private final Function<I, S> term;
    private final BinaryOperator<S> plus;
    private final BinaryOperator<S> minus;
    private final Function<S, R> result;

    Sum(S zero, Function<I, S> term, BinaryOperator<S> plus, BinaryOperator<S> minus, Function<S, R> result) {
        this.zero = zero;
        this.term = term;
        this.plus = plus;
        this.minus = minus;
        this.result = result;
    }

    @Override
    public S initial() {
        return zero;
    }

    @Override
    public S add(S state, I value) {
        return plus.apply(state, term.apply(value));
    }

    @Override
    public S subtract(S state, I value) {
        return minus.apply(state, term.apply(value));
    }

    @Override
    public S merge(S first, S second) {
        return plus.apply(first, second);
    }

    @Override
    public R result(S state) {
        return result.apply(state);
    }

    @Override
    public boolean dependsOnOrder() {
        return false;
    }
}
