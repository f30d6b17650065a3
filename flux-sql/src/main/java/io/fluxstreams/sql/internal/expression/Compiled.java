package io.fluxstreams.sql.internal.expression;

import io.fluxstreams.sql.internal.syntax.Span;
import io.fluxstreams.sql.internal.value.Casts;
import io.fluxstreams.sql.internal.value.Conversion;
import io.fluxstreams.sql.type.SqlType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An expression with its type and its code. */
public record Compiled(SqlType type, Evaluator evaluator, Span at) {
    public static Compiled column(int index, SqlType type, Span at) {
        return new Compiled(type, new Evaluator.Column(index), at);
    }

    public @Nullable Object evaluate(Frame frame) {
        return evaluator.evaluate(frame);
    }

    /** Whether it is true, rather than false or null. */
    public boolean holds(Frame frame) {
        return Boolean.TRUE.equals(evaluator.evaluate(frame));
    }

    /** The values of expressions, in a new array. */
    public static @Nullable Object[] evaluateAll(List<Compiled> expressions, Frame frame) {
        @Nullable Object[] values = new Object[expressions.size()];
        for (int i = 0; i < values.length; i++) {
            values[i] = expressions.get(i).evaluator.evaluate(frame);
        }
        return values;
    }

    /** This expression as a value of another type, as by CAST. */
    public Compiled castTo(SqlType target) {
        Conversion conversion = at.locating(() -> Casts.cast(type, target));
        return new Compiled(target, frame -> conversion.apply(evaluator.evaluate(frame)), at);
    }
}
