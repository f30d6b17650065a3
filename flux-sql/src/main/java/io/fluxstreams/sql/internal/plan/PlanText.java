package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.syntax.Name;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;

/** A plan as EXPLAIN shows it: a step on each line, above its inputs. */
public final class PlanText {
    private PlanText() {}

    public static List<String> lines(Step step) {
        List<String> lines = new ArrayList<>(List.of(describe(step).replaceAll("[\\s\\p{Cc}]+", " ")));
        List<Step> inputs = step instanceof Step.Join join
                ? List.of(join.left(), join.right())
                : step instanceof Step.Unary unary ? List.of(unary.input()) : List.of();
        inputs.forEach(input -> lines(input).forEach(line -> lines.add("  " + line)));
        return lines;
    }

    private static String describe(Step step) {
        if (step instanceof Step.Scan scan) {
            return "Read " + scan.source() + ": " + list(scan.columns(), column -> Name.quoted(column.name()));
        } else if (step instanceof Step.Filter filter) {
            return "Filter " + filter.condition().at();
        } else if (step instanceof Step.Rekey rekey) {
            return "Key by " + (rekey.columns().isEmpty() ? "nothing" : list(rekey.columns(), Compiled::at));
        } else if (step instanceof Step.Redistribute) {
            return "Place the keys like those of the other side";
        } else if (step instanceof Step.CopyKey) {
            return "Copy the key into the row";
        } else if (step instanceof Step.Explode explode) {
            return "Explode " + list(explode.lists(), Compiled::at);
        } else if (step instanceof Step.Join join) {
            return "Join " + join.type() + " by "
                    + (join.foreignKey() == null
                            ? "key"
                            : "the foreign key " + join.foreignKey().at())
                    + (join.window() == null ? "" : " in a " + join.window());
        }
        String selected =
                "Select " + list(step.row().fields(), field -> Name.quoted(field.name()) + " " + field.type());
        if (step instanceof Step.Aggregate aggregate) {
            return selected + " from "
                    + (aggregate.calls().isEmpty() ? "groups" : list(aggregate.calls(), Step.Call::at))
                    + " by " + list(aggregate.groups(), Compiled::at)
                    + (aggregate.windows() == null ? "" : " in " + aggregate.windows())
                    + (aggregate.having() == null
                            ? ""
                            : " having " + aggregate.having().at());
        }
        return selected;
    }

    private static <T> String list(List<T> items, Function<T, Object> text) {
        return items.stream().map(text).map(Object::toString).collect(Collectors.joining(", "));
    }
}
