package io.fluxstreams.sql.internal.expression;

import io.fluxstreams.record.Origin;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.StructType;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** One evaluation: the row, where it came from, and the values of lambdas' variables and of repeated calls. */
public final class Frame {
    private static final Row NO_ROW = Row.of(StructType.of());
    private static final @Nullable Object[] NO_VARIABLES = {};

    final Row row;

    /** An {@link Origin}, or the key of a table's row. */
    final @Nullable Object origin;

    @Nullable
    Object[] variables = NO_VARIABLES;

    private @Nullable Known known;

    /** The value of a call, and those that were computed before it. */
    private record Known(
            Object call, @Nullable Object value, @Nullable Known earlier) {}

    private Frame(Row row, @Nullable Object origin) {
        this.row = row;
        this.origin = origin;
    }

    /** For a stream's record. */
    public static Frame ofRecord(Row row, @Nullable Origin origin) {
        return new Frame(row, origin);
    }

    /** For a table's row, which may be evaluated long after its record was read, and so is known by its key. */
    public static Frame ofRow(@Nullable Object key, Row row) {
        return new Frame(row, key);
    }

    /** For expressions that read no column. */
    public static Frame empty() {
        return new Frame(NO_ROW, null);
    }

    /** The value of the call that an object stands for. It is computed only the first time. */
    @Nullable
    Object once(Object call, Evaluator evaluator) {
        for (Known each = known; each != null; each = each.earlier) {
            if (each.call == call) {
                return each.value;
            }
        }
        Object value = evaluator.evaluate(this);
        known = new Known(call, value, known);
        return value;
    }

    void setVariables(int first, @Nullable Object[] values) {
        if (variables.length < first + values.length) {
            variables = Arrays.copyOf(variables, first + values.length);
        }
        System.arraycopy(values, 0, variables, first, values.length);
    }
}
