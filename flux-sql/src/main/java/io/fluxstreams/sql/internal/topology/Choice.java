package io.fluxstreams.sql.internal.topology;

import io.fluxstreams.sql.internal.expression.Evaluator;
import io.fluxstreams.sql.internal.plan.Step;
import io.fluxstreams.sql.type.Row;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * The last steps of a table, as far as they only choose rows and columns. They give the same each time that they are
 * applied to a row, so they need no store of their own after a step that has one.
 *
 * @param input the step before them
 * @param function gives null for a row that is left out
 */
record Choice(Step input, BiFunction<Object, Row, @Nullable Row> function) {
    static Choice endingWith(Step last) {
        if (!onlyChooses(last)) {
            return new Choice(last, (key, row) -> row);
        }
        Choice earlier = endingWith(((Step.Unary) last).input());
        BiFunction<Object, Row, @Nullable Row> own = TableSteps.rowFunction((Step.Unary) last);
        return new Choice(earlier.input, (key, row) -> {
            Row chosen = earlier.function.apply(key, row);
            return chosen == null ? null : own.apply(key, chosen);
        });
    }

    private static boolean onlyChooses(Step step) {
        return step instanceof Step.Project project
                ? project.columns().stream().allMatch(column -> column.evaluator() instanceof Evaluator.Column)
                : step instanceof Step.Filter || step instanceof Step.Read;
    }
}
