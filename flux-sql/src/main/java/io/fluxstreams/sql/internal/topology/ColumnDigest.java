package io.fluxstreams.sql.internal.topology;

import io.fluxstreams.sql.internal.catalog.Column;
import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.plan.StateNames;
import io.fluxstreams.sql.internal.plan.Step;
import java.util.List;

/**
 * A digest of what each position in a step's rows stands for, whichever rows pass its filters. Rows are stored by
 * position, so those of another layout would be misread. It is a stored format.
 */
final class ColumnDigest {
    private ColumnDigest() {}

    static String of(Step step) {
        if (step instanceof Step.Filter filter) {
            return of(filter.input());
        }
        List<String> inputs = step.inputs().stream().map(ColumnDigest::of).toList();
        return StateNames.hash(step.row() + " " + columns(step) + " " + inputs);
    }

    private static List<String> columns(Step step) {
        if (step instanceof Step.Scan scan) {
            return names(scan.columns());
        } else if (step instanceof Step.Read read) {
            return names(read.columns());
        } else if (step instanceof Step.Aggregate aggregate) {
            return texts(aggregate.columns());
        }
        return step instanceof Step.Project project ? texts(project.columns()) : List.of();
    }

    private static List<String> names(List<Column> columns) {
        return columns.stream().map(Column::name).toList();
    }

    private static List<String> texts(List<Compiled> columns) {
        return columns.stream().map(column -> column.at().text()).toList();
    }
}
