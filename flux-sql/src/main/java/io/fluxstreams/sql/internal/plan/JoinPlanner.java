package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.join.JoinWindow;
import io.fluxstreams.sql.internal.catalog.KeyWindow;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Context;
import io.fluxstreams.sql.internal.expression.ExpressionCompiler;
import io.fluxstreams.sql.internal.expression.Scope;
import io.fluxstreams.sql.internal.plan.Inputs.Slot;
import io.fluxstreams.sql.internal.plan.Relation.KeyColumn;
import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.internal.syntax.Name;
import io.fluxstreams.sql.internal.syntax.Query;
import io.fluxstreams.sql.internal.syntax.Query.JoinType;
import io.fluxstreams.sql.internal.syntax.Span;
import io.fluxstreams.sql.type.StructType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Plans a query's joins from left to right, and works out the key of each. */
final class JoinPlanner {
    private static final Duration DEFAULT_GRACE = Duration.ofHours(24);

    private final Inputs inputs;
    private final Context context;
    private final StateNames names;
    private final Function<Source, @Nullable Integer> partitions;
    private final List<String> warnings;

    /** The canonical forms of the primary keys that a full join of tables has merged into one. */
    private final Set<String> mergedKeys = new HashSet<>();

    JoinPlanner(
            Inputs inputs,
            Context context,
            StateNames names,
            Function<Source, @Nullable Integer> partitions,
            List<String> warnings) {
        this.inputs = inputs;
        this.context = context;
        this.names = names;
        this.partitions = partitions;
        this.warnings = warnings;
    }

    Relation join(Relation first, List<Query.Join> joins, Function<Query.From, Relation> scan) {
        Relation result = first;
        Set<String> joined =
                new HashSet<>(Set.of(inputs.sources().keySet().iterator().next()));
        for (Query.Join join : joins) {
            result = join(result, scan.apply(join.from()), join, sides(join, joined));
            joined.add(join.from().alias().text());
        }
        if (joins.isEmpty() || !result.key().get(0).expressions().isEmpty()) {
            return result;
        }
        Slot key = inputs.addSyntheticKey(result.step().key().type().field(0).type());
        return new Relation(
                inputs,
                new Step.CopyKey(result.step()),
                concat(result.slots(), List.of(key)),
                Map.of(),
                KeyColumn.each(List.of(key.reference(joins.get(joins.size() - 1).at()))));
    }

    /** The condition's two expressions, that of the left side first. */
    private List<Expression> sides(Query.Join join, Set<String> joined) {
        Name alias = join.from().alias();
        if (!(join.condition() instanceof Expression.Operation equality)
                || equality.operator() != Expression.Operator.EQUAL) {
            throw join.condition()
                    .at()
                    .error("A join's condition must be one equality, such as a.id = b.id. Put the rest in WHERE.");
        }
        List<Set<String>> read = new ArrayList<>();
        for (Expression side : equality.operands()) {
            // Compiling it over all columns reports unknown and ambiguous names.
            new ExpressionCompiler(context, everyColumn()).compile(side);
            read.add(inputs.read(side).stream().map(Slot::alias).collect(Collectors.toSet()));
        }
        for (int left = 0; left < 2; left++) {
            if (!read.get(left).isEmpty()
                    && joined.containsAll(read.get(left))
                    && read.get(1 - left).equals(Set.of(alias.text()))) {
                return List.of(
                        equality.operands().get(left), equality.operands().get(1 - left));
            }
        }
        throw equality.at()
                .error("One side of this equality must read " + alias + " alone, and the other the sources before it.");
    }

    private Scope everyColumn() {
        return new Scope() {
            @Override
            public boolean hasColumn(String name) {
                return !inputs.named(name).isEmpty();
            }

            @Override
            public Compiled column(Expression.Reference reference) {
                return Compiled.column(0, inputs.resolve(reference).column().type(), reference.at());
            }
        };
    }

    private Relation join(Relation left, Relation right, Query.Join join, List<Expression> sides) {
        Compiled leftKey = new ExpressionCompiler(context, left).compile(sides.get(0));
        Compiled rightKey = new ExpressionCompiler(context, right).compile(sides.get(1));
        if (!leftKey.type().equals(rightKey.type())) {
            throw join.condition()
                    .at()
                    .error("The sides of a join must have one type, but these are " + leftKey.type() + " and "
                            + rightKey.type() + ". Use CAST.");
        }
        boolean leftKeyed = left.isKeyedBy(sides.subList(0, 1)) || mergedKeys.contains(inputs.form(sides.get(0)));
        boolean rightKeyed = right.isKeyedBy(sides.subList(1, 2));
        check(left.step(), right.step(), join, leftKeyed, rightKeyed);

        List<Slot> slots = concat(left.slots(), right.slots());
        StructType row =
                Step.rowOf(slots.stream().map(slot -> slot.column().type()).toList());
        String store = names.of(
                "join_" + join.from().alias().text(),
                inputs.sources().values().stream().map(Source::name).toList(),
                join.type(),
                sides.stream().map(inputs::form).toList(),
                slots.stream().map(Slot::form).toList(),
                row);
        if (left.step().isTable() && !leftKeyed) {
            Step step = new Step.Join(left.step(), right.step(), join.type(), null, leftKey, store, row);
            return new Relation(inputs, step, slots, Map.of(), left.key());
        }
        Key key;
        if (leftKeyed && (left.step().isTable() || !right.step().isTable())) {
            key = left.step().key();
        } else {
            key = rightKeyed ? right.step().key() : Key.computed(List.of(leftKey), null);
        }
        Step step = new Step.Join(
                keyedBy(key, left.step(), leftKeyed, leftKey),
                left.step().isTable()
                        ? alignedWith(key, right.step(), store)
                        : keyedBy(key, right.step(), rightKeyed, rightKey),
                join.type(),
                window(join),
                null,
                store,
                row);
        List<Expression> equal = concat(
                leftKeyed ? left.key().get(0).expressions() : List.of(),
                sides.stream().filter(Expression.Reference.class::isInstance).toList());
        if (join.type() == JoinType.FULL && step.isTable()) {
            equal.forEach(expression -> mergedKeys.add(inputs.form(expression)));
        }
        return new Relation(
                inputs,
                step,
                slots,
                Map.of(),
                List.of(new KeyColumn(join.type() == JoinType.FULL ? List.of() : equal)));
    }

    private static Step keyedBy(Key key, Step step, boolean keyed, Compiled column) {
        return keyed && step.key().isWrittenLike(key) ? step : new Step.Rekey(step, List.of(column), key, Set.of());
    }

    private Step alignedWith(Key key, Step table, String store) {
        Integer wanted = partitions.apply(Objects.requireNonNull(key.writtenAs()));
        Integer given = partitions.apply(Objects.requireNonNull(table.key().writtenAs()));
        return table.key().isWrittenLike(key) && (wanted == null || given == null || wanted.equals(given))
                ? table
                : new Step.Redistribute(table, key, store + "-right");
    }

    private static void check(Step left, Step right, Query.Join join, boolean leftKeyed, boolean rightKeyed) {
        Span at = join.at();
        Name alias = join.from().alias();
        boolean keepsRight = join.type() == JoinType.RIGHT || join.type() == JoinType.FULL;
        if (left.isTable() && !right.isTable()) {
            throw at.error("A table cannot be joined to a stream. Put the stream " + alias + " first.");
        }
        if (!right.isTable() && join.within() == null) {
            throw at.error("A join of two streams needs a window. Add one before ON, such as WITHIN 1 HOUR.");
        }
        if (right.isTable() && join.within() != null) {
            throw join.within().at().error("WITHIN is for joins of two streams, and " + alias + " is a table.");
        }
        if (right.isTable() && !rightKeyed) {
            throw join.condition()
                    .at()
                    .error("The table " + alias + " can only be joined on its primary key, which must be one column.");
        }
        if (right.isTable() && keepsRight && !(left.isTable() && leftKeyed)) {
            throw at.error("A join " + (left.isTable() ? "on a foreign key" : "of a stream to a table")
                    + " can be INNER or LEFT, but not " + join.type() + ".");
        }
        KeyWindow window = left.key().window();
        if (!Objects.equals(window, right.key().window())) {
            throw at.error("Both sides of a join must have the same windows in their keys, or neither any.");
        }
        if (window != null && !(leftKeyed && rightKeyed)) {
            throw join.condition().at().error("Windowed sources can only be joined on their keys.");
        }
    }

    private @Nullable JoinWindow window(Query.Join join) {
        Query.Within within = join.within();
        if (within == null) {
            return null;
        }
        if (within.grace() == null && join.type() != JoinType.INNER) {
            warnings.add("The " + join.type() + " JOIN with " + join.from().alias() + " has no GRACE PERIOD, so a"
                    + " record without a match comes out 24 hours after its window. Add one after WITHIN.");
        }
        return JoinWindow.of(within.before())
                .withAfter(within.after())
                .withGrace(within.grace() == null ? DEFAULT_GRACE : within.grace());
    }

    private static <T> List<T> concat(List<T> first, List<T> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
