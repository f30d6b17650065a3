package io.fluxstreams.sql.internal.expression;

import org.jspecify.annotations.Nullable;

/** The code of an expression. */
@FunctionalInterface
public interface Evaluator {
    @Nullable
    Object evaluate(Frame frame);

    /** A literal or a parameter, which may be converted to suit its surroundings. */
    record Constant(@Nullable Object value) implements Evaluator {
        @Override
        public @Nullable Object evaluate(Frame frame) {
            return value;
        }
    }

    /** A column, which cannot fail. */
    record Column(int index) implements Evaluator {
        @Override
        public @Nullable Object evaluate(Frame frame) {
            return frame.row.get(index);
        }
    }
}
