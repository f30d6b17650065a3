package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.join.JoinWindow;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Scope;
import io.fluxstreams.sql.internal.plan.Inputs.Slot;
import io.fluxstreams.sql.internal.plan.JoinCondition.Equality;
import io.fluxstreams.sql.internal.plan.Relation.KeyColumn;
import io.fluxstreams.sql.internal.plan.Step.Matching;
import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.internal.syntax.Query;
import io.fluxstreams.sql.internal.syntax.Query.JoinType;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Plans one join: chooses the cheapest way to match its two sides, and works out the result's key. */
final class JoinPair {
    private static final Duration DEFAULT_GRACE = Duration.ofHours(24);

    private final Block block;
    private final Relation left;
    private final Relation right;
    private final Query.Join join;
    private final JoinType type;
    private final JoinCondition on;
    private final String store;
    private final List<Slot> slots;
    private final StructType row;

    private JoinPair(
            Block block,
            Relation left,
            Relation right,
            Query.Join join,
            JoinType type,
            JoinCondition on,
            String store) {
        this.block = block;
        this.join = join;
        this.type = type;
        this.store = store;
        // A side's own conditions filter it, unless its rows are kept without a match.
        this.left = keepsLeft(type) ? left : filtered(block, left, on.leftOnly());
        this.right = keepsRight(type) ? right : filtered(block, right, on.rightOnly());
        this.on = new JoinCondition(
                on.equalities(),
                keepsLeft(type) ? on.leftOnly() : List.of(),
                keepsRight(type) ? on.rightOnly() : List.of(),
                on.mixed());
        this.slots = concat(left.slots(), right.slots());
        this.row = rowOf(slots);
    }

    /** @param mergedKeys the forms of the keys that earlier full joins of tables have merged. This one may add to them */
    static Relation join(
            Block block, Relation left, Relation right, Query.Join join, JoinCondition on, Set<String> mergedKeys) {
        List<Slot> slots = concat(left.slots(), right.slots());
        List<Expression> parts = concat(
                on.equalities().stream()
                        .flatMap(equality -> Stream.of(equality.left(), equality.right()))
                        .toList(),
                on.without(on.equalities()));
        String store = block.names()
                .of(
                        "join_" + join.from().alias().text(),
                        block.sourceNames(),
                        join.type(),
                        parts.stream().map(block.inputs::form).toList(),
                        slots.stream().map(Slot::form).toList(),
                        rowOf(slots));
        JoinType type = join.type();
        JoinPair given = new JoinPair(block, left, right, join, type, on, store);
        JoinType opposite = type == JoinType.LEFT ? JoinType.RIGHT : type == JoinType.RIGHT ? JoinType.LEFT : type;
        Supplier<JoinPair> swapped = () -> {
            block.planning.beyondKsql = true;
            return new JoinPair(block, right, left, join, opposite, on.swapped(), store);
        };
        Query.Within within = join.within();
        if (within != null
                && join.from().asOf() == null
                && (left.step().isTable() || right.step().isTable())) {
            throw within.at().error("WITHIN is for joins of two streams, and here one side is a table.");
        }
        Relation result;
        if (!left.step().isTable()) {
            result = right.step().isTable() ? given.streamToTable() : given.streams();
        } else if (!right.step().isTable()) {
            result = swapped.get().streamToTable();
        } else {
            result = given.byKey(mergedKeys);
            result = result != null ? result : given.byForeignKey();
            result = result != null ? result : swapped.get().byForeignKey();
            result = result != null ? result : given.byValues();
        }
        if (!on.isSimple() || block.planning.beyondKsql) {
            block.dependOn(store);
        }
        return result;
    }

    private Relation streams() {
        Query.Within within = join.within();
        if (within == null && (type != JoinType.INNER || !block.context.isStandard())) {
            throw join.at()
                    .error("A join of two streams needs a window. Add one before ON, such as WITHIN 1 HOUR."
                            + (type == JoinType.INNER
                                    ? " With 'sql.semantics' = 'standard', it keeps both streams for ever instead."
                                    : ""));
        }
        if (type != JoinType.INNER && !on.mixed().isEmpty()) {
            throw on.mixed()
                    .get(0)
                    .at()
                    .error(
                            "An outer join of two streams can compare its sides only with =. Make it an inner join, or put this in WHERE.");
        }
        boolean leftKeyed = on.isSimple() && left.isKeyedBy(sides(on.equalities(), Equality::left));
        boolean rightKeyed = on.isSimple() && right.isKeyedBy(sides(on.equalities(), Equality::right));
        // As in ksqlDB, like windows in both keys must be equal too. Any others are dropped, and only the condition
        // counts.
        if (!(leftKeyed
                && rightKeyed
                && Objects.equals(left.step().key().window(), right.step().key().window()))) {
            leftKeyed &= left.step().key().window() == null;
            rightKeyed &= right.step().key().window() == null;
        }
        List<Compiled> leftValues = values(left, Equality::left, on.leftOnly());
        Key key = leftKeyed ? left.step().key() : rightKeyed ? right.step().key() : Key.computed(leftValues, null);
        Step lefts = keyedBy(key, left.step(), leftKeyed, leftValues);
        Step rights = keyedBy(key, right.step(), rightKeyed, values(right, Equality::right, on.rightOnly()));
        Step step = step(lefts, rights, new Matching.InWindow(window(within)), on.mixed(), lefts.key());
        return keyedStream(
                step,
                on.equalities(),
                leftKeyed,
                rightKeyed,
                on.leftOnly().isEmpty() && on.rightOnly().isEmpty());
    }

    private Relation streamToTable() {
        if (keepsRight(type)) {
            throw join.at()
                    .error("A join of a stream and a table cannot be " + join.type()
                            + ", since a row of the table may always yet"
                            + " get a match. It can be INNER, or keep the stream's rows.");
        }
        List<Equality> used = on.keyOfRight(right);
        if (used == null) {
            if (join.from().asOf() != null) {
                throw join.condition().at().error("As of a time, a table can only be joined on its whole primary key.");
            }
            block.planning.beyondKsql = true;
            List<Compiled> values = values(left, Equality::left, List.of());
            Step lefts = keyedBy(Key.computed(values, null), left.step(), false, values);
            Matching matching = new Matching.ByIndex(values(right, Equality::right, List.of()));
            return keyedStream(
                    step(lefts, right.step(), matching, on.without(on.equalities()), lefts.key()),
                    on.equalities(),
                    false,
                    false,
                    true);
        }
        Key key = right.step().key();
        boolean keyed = used.size() == 1
                && left.isKeyedBy(sides(used, Equality::left))
                && left.step().key().window() == null
                && left.step().key().types().equals(key.types());
        Step lefts = keyedBy(
                key, left.step(), keyed, JoinValues.as(key.types(), block.compile(left, sides(used, Equality::left))));
        Matching matching =
                new Matching.ByKey(join.within() == null ? null : join.within().grace());
        return keyedStream(step(lefts, right.step(), matching, on.without(used), lefts.key()), used, keyed, true, true);
    }

    /** @param unguarded whether a record's key is null only where one of its values is */
    private Relation keyedStream(
            Step step, List<Equality> used, boolean leftKeyed, boolean rightKeyed, boolean unguarded) {
        if (used.isEmpty()) {
            return relation(new Step.Rekey(step, List.of(), Key.of(List.of(), false), Set.of(), false), List.of());
        }
        if ((type == JoinType.LEFT || type == JoinType.RIGHT) && (used.size() > 1 || !unguarded)) {
            // A record that could not match has lost its key.
            List<Expression> kept = sides(used, type == JoinType.LEFT ? Equality::left : Equality::right);
            List<Compiled> columns = block.compile(relation(step, List.of()), kept);
            return relation(
                    new Step.Rekey(step, columns, Key.computed(columns, null), Set.of(), false), KeyColumn.each(kept));
        }
        return relation(step, key(step.key(), used, leftKeyed, rightKeyed));
    }

    private @Nullable Relation byKey(Set<String> mergedKeys) {
        List<Equality> used = on.keyOfRight(right);
        Key key = left.step().key();
        Key other = right.step().key();
        if (used == null
                || !key.types().equals(other.types())
                || !(left.isKeyedBy(sides(used, Equality::left))
                        || (used.size() == 1
                                && mergedKeys.contains(
                                        block.inputs.form(used.get(0).left()))))) {
            return null;
        }
        // Keys with nulls can be equal, but their rows do not match.
        List<Expression> rest = on.without((key.mayHoldNull() || other.mayHoldNull()) ? List.of() : used);
        Step rights = aligned(key, right.step());
        if (rights == null || (type == JoinType.FULL && !rest.isEmpty())) {
            return null;
        }
        if (type == JoinType.FULL && used.size() == 1 && !block.inputs.isExact()) {
            concat(
                            left.key().get(0).expressions(),
                            List.of(used.get(0).left(), used.get(0).right()))
                    .forEach(expression -> mergedKeys.add(block.inputs.form(expression)));
        }
        return relation(step(left.step(), rights, new Matching.ByKey(null), rest, key), key(key, used, true, true));
    }

    private @Nullable Relation byForeignKey() {
        List<Equality> used = on.keyOfRight(right);
        if (used == null || keepsRight(type)) {
            return null;
        }
        List<Compiled> values =
                JoinValues.as(right.step().key().types(), block.compile(left, sides(used, Equality::left)));
        return relation(
                step(
                        left.step(),
                        right.step(),
                        new Matching.ByForeignKey(values),
                        on.without(used),
                        left.step().key()),
                left.key());
    }

    private Relation byValues() {
        block.planning.beyondKsql = true;
        boolean nulls = left.step().key().mayHoldNull() || right.step().key().mayHoldNull();
        List<SqlType> types =
                concat(left.step().key().types(), right.step().key().types());
        List<KeyColumn> key = concat(left.key(), right.key());
        if (nulls && type != JoinType.INNER) {
            // A missing row must differ from one whose key is null.
            types = concat(types, List.of(SqlType.INTEGER));
            key = concat(key, List.of(KeyColumn.hidden("SIDES")));
        }
        Matching matching = new Matching.ByValues(
                values(left, Equality::left, on.leftOnly()), values(right, Equality::right, on.rightOnly()));
        return relation(
                step(left.step(), right.step(), matching, on.mixed(), Key.of(types, nulls || type != JoinType.INNER)),
                key);
    }

    /** The columns of a key that the equalities give. As in ksqlDB, the side without a match can name it too. */
    private List<KeyColumn> key(Key key, List<Equality> used, boolean leftKeyed, boolean rightKeyed) {
        boolean exact = block.inputs.isExact() || !on.isSimple();
        List<KeyColumn> columns = new ArrayList<>();
        for (int i = 0; i < used.size(); i++) {
            Equality equality = used.get(i);
            SqlType held = key.types().get(i);
            List<Expression> equal = new ArrayList<>();
            if (type != JoinType.FULL
                    && !(exact && type == JoinType.RIGHT)
                    && equality.leftType().equals(held)) {
                equal.addAll(leftKeyed ? left.key().get(i).expressions() : List.of());
                equal.add(equality.left());
            }
            if (type != JoinType.FULL
                    && !(exact && type == JoinType.LEFT)
                    && equality.rightType().equals(held)) {
                equal.add(equality.right());
                equal.addAll((exact && rightKeyed) ? right.key().get(i).expressions() : List.of());
            }
            columns.add(new KeyColumn(
                    equal.stream()
                            .filter(Expression.Reference.class::isInstance)
                            .toList(),
                    null));
        }
        return columns;
    }

    /** One side's values of all the equalities, or one constant if there are none. They are null unless the guards hold. */
    private List<Compiled> values(Relation side, Function<Equality, Expression> part, List<Expression> guards) {
        List<Compiled> values = new ArrayList<>(JoinValues.as(
                on.equalities().stream().map(Equality::commonType).toList(),
                block.compile(side, sides(on.equalities(), part))));
        if (values.isEmpty()) {
            values.add(Key.constant(join.at()));
        }
        values.set(0, JoinValues.onlyIf(condition(block, side, guards), values.get(0)));
        return values;
    }

    private Step step(Step lefts, Step rights, Matching matching, List<Expression> rest, Key key) {
        // The condition reads the joined row, whatever step gives it.
        return new Step.Join(
                lefts, rights, type, matching, condition(block, relation(lefts, List.of()), rest), key, store, row);
    }

    private Relation relation(Step step, List<KeyColumn> key) {
        return new Relation(block.inputs, step, slots, key);
    }

    private static Step keyedBy(Key key, Step step, boolean keyed, List<Compiled> columns) {
        return (keyed && step.key().isWrittenLike(key)) ? step : new Step.Rekey(step, columns, key, Set.of(), true);
    }

    /** The table with its rows where those of a key are, or null if that is not worth it. */
    private @Nullable Step aligned(Key key, Step table) {
        Source ours = key.writtenAs();
        Source theirs = table.key().writtenAs();
        if (ours == null || theirs == null || key.nullable() || table.key().nullable()) {
            return (ours == null && table.key().isWrittenLike(key)) ? table : null;
        }
        Integer wanted = block.planning.partitions.apply(ours);
        Integer given = block.planning.partitions.apply(theirs);
        return (table.key().isWrittenLike(key) && (wanted == null || given == null || wanted.equals(given)))
                ? table
                : new Step.Redistribute(table, key, store + "-right");
    }

    private JoinWindow window(Query.@Nullable Within within) {
        if (within == null) {
            return JoinWindow.of(Matching.InWindow.FOR_EVER);
        }
        if (within.grace() == null && type != JoinType.INNER) {
            block.planning.warnings.add(
                    "The " + type + " JOIN with " + join.from().alias() + " has no GRACE PERIOD, so a"
                            + " record without a match comes out 24 hours after its window. Add one after WITHIN.");
        }
        return JoinWindow.of(within.before())
                .withAfter(within.after())
                .withGrace(within.grace() == null ? DEFAULT_GRACE : within.grace());
    }

    private static Relation filtered(Block block, Relation side, List<Expression> parts) {
        Compiled condition = condition(block, side, parts);
        return condition == null ? side : side.then(new Step.Filter(side.step(), condition));
    }

    private static @Nullable Compiled condition(Block block, Scope scope, List<Expression> parts) {
        Expression all = Expression.all(parts);
        return all == null ? null : block.compile(scope, all);
    }

    private static boolean keepsLeft(JoinType type) {
        return type == JoinType.LEFT || type == JoinType.FULL;
    }

    private static boolean keepsRight(JoinType type) {
        return type == JoinType.RIGHT || type == JoinType.FULL;
    }

    private static List<Expression> sides(List<Equality> equalities, Function<Equality, Expression> part) {
        return equalities.stream().map(part).toList();
    }

    private static StructType rowOf(List<Slot> slots) {
        return Step.rowOf(slots.stream().map(slot -> slot.column().type()).toList());
    }

    private static <T> List<T> concat(List<T> first, List<T> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
