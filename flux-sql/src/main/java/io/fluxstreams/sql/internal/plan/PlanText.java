package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Evaluator;
import io.fluxstreams.sql.internal.syntax.Name;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** A plan as EXPLAIN shows it: a step on each line, above its inputs. */
public final class PlanText {
    private PlanText() {}

    public static List<String> lines(Step step) {
        List<String> lines = new ArrayList<>(List.of(describe(step).replaceAll("[\\s\\p{Cc}]+", " ")));
        step.inputs().forEach(input -> lines(input).forEach(line -> lines.add("  " + line)));
        return lines;
    }

    /**
     * A line for each store that grows with every new value in a stream. The others hold no more than the tables that are
     * read have, or than a window does.
     *
     * @param expires whether the rows of the query's result do
     */
    public static List<String> unbounded(Step step, boolean expires) {
        List<String> lines = new ArrayList<>();
        String kept = kept(step);
        if (kept != null && !(expires && step instanceof Step.Aggregate)) {
            lines.add(("Unbounded state: " + kept).replaceAll("[\\s\\p{Cc}]+", " "));
        }
        step.inputs().forEach(input -> lines.addAll(unbounded(input, false)));
        return lines;
    }

    private static @Nullable String kept(Step step) {
        if (step instanceof Step.Aggregate groups
                && groups.windows() == null
                && !groups.input().isTable()
                && varies(groups.groups())) {
            return groups.store() + " keeps every group by " + values(groups.groups());
        } else if (step instanceof Step.Running running && running.trailing() == null && varies(running.partition())) {
            return running.store() + " keeps every value of " + values(running.partition());
        } else if (step instanceof Step.Over over && !over.input().isTable() && varies(over.partition())) {
            return over.store() + " keeps the first rows for every value of " + values(over.partition());
        } else if (step instanceof Step.Flatten flatten && flatten.input().key().window() != null) {
            return flatten.store() + " keeps the result of every window";
        }
        return (step instanceof Step.Join join && isEndless(join.matching()))
                ? join.store() + " keeps every record of both streams"
                : null;
    }

    private static boolean isEndless(Step.Matching matching) {
        return matching instanceof Step.Matching.InWindow in
                && in.window().before().equals(Step.Matching.InWindow.FOR_EVER);
    }

    private static boolean varies(List<Compiled> values) {
        return values.stream().anyMatch(value -> !(value.evaluator() instanceof Evaluator.Constant));
    }

    private static String values(List<Compiled> values) {
        return values.isEmpty()
                ? "nothing"
                : list(
                        values,
                        value -> value.evaluator() instanceof Evaluator.Constant c
                                        && c.equals(Key.constant(value.at()).evaluator())
                                ? "nothing"
                                : value.at());
    }

    private static String matching(Step.Matching matching) {
        if (matching instanceof Step.Matching.InWindow in) {
            return isEndless(in) ? "key, at any time" : "key in a " + in.window();
        } else if (matching instanceof Step.Matching.ByForeignKey by) {
            return "the foreign key " + values(by.left());
        } else if (matching instanceof Step.Matching.ByIndex by) {
            return "key, with the rows by " + values(by.right());
        }
        return matching instanceof Step.Matching.ByValues by
                ? values(by.left()) + " and " + values(by.right()) + ", many to many"
                : "key";
    }

    private static String describe(Step step) {
        if (step instanceof Step.Scan scan) {
            return "Read " + scan.source() + (scan.history() == null ? "" : " with a history of " + scan.history())
                    + ": " + list(scan.columns(), column -> Name.quoted(column.name()));
        } else if (step instanceof Step.Read read) {
            return "Read subquery " + Name.quoted(read.shape().name()) + ": "
                    + list(read.columns(), column -> Name.quoted(column.name()));
        } else if (step instanceof Step.Union) {
            return "Union";
        } else if (step instanceof Step.Filter filter) {
            return "Filter " + filter.condition().at();
        } else if (step instanceof Step.Rekey rekey) {
            return "Key by " + values(rekey.columns());
        } else if (step instanceof Step.Redistribute) {
            return "Place the keys like those of the other side";
        } else if (step instanceof Step.Flatten flatten) {
            return flatten.input().key().window() == null
                    ? "Pass on what has changed"
                    : "Make the windows a part of the key";
        } else if (step instanceof Step.Finals) {
            return "Take each window's result once";
        } else if (step instanceof Step.OrElse) {
            return "Give one row even for no rows";
        } else if (step instanceof Step.CopyKey) {
            return "Copy the key into the row";
        } else if (step instanceof Step.Await await) {
            return "Wait for " + await.call().at();
        } else if (step instanceof Step.Restamp) {
            return "Stamp with the wall clock";
        } else if (step instanceof Step.AssignWindows assign) {
            return "Add the bounds of " + assign.windows();
        } else if (step instanceof Step.Explode explode) {
            return "Explode " + list(explode.lists(), Compiled::at);
        } else if (step instanceof Step.Running running) {
            return "Add the running " + list(running.calls(), Step.Call::at) + " by " + values(running.partition());
        } else if (step instanceof Step.Over over) {
            Step.Top top = over.top();
            return (top == null ? "Keep whole partitions" : "Keep up to " + top.rank() + " " + top.most()) + " by "
                    + values(over.partition()) + " in the order of "
                    + values(over.order().stream().map(Step.Order::value).toList());
        } else if (step instanceof Step.Join join) {
            return "Join " + join.type() + " by " + matching(join.matching())
                    + (join.condition() == null
                            ? ""
                            : " where " + join.condition().at());
        }
        String selected =
                "Select " + list(step.row().fields(), field -> Name.quoted(field.name()) + " " + field.type());
        if (step instanceof Step.Aggregate aggregate) {
            return selected + " from "
                    + (aggregate.calls().isEmpty() ? "groups" : list(aggregate.calls(), Step.Call::at))
                    + " by " + values(aggregate.groups())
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
