package io.fluxstreams.sql.internal.topology;

import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.aggregate.Aggregation;
import io.fluxstreams.join.Grace;
import io.fluxstreams.join.JoinOn;
import io.fluxstreams.join.JoinWindow;
import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Frame;
import io.fluxstreams.sql.internal.plan.Key;
import io.fluxstreams.sql.internal.plan.Step;
import io.fluxstreams.sql.internal.plan.Step.Matching;
import io.fluxstreams.sql.internal.serde.BinaryRows;
import io.fluxstreams.sql.internal.syntax.Query.JoinType;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.StructType;
import io.fluxstreams.table.JoinedKey;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.jspecify.annotations.Nullable;

/** Chooses the DSL's operators for a join whose sides already have the right keys. */
final class Joins {
    private final Step.Join step;
    private final KeySerdes keys;
    private final int leftWidth;
    private final Serde<Row> values;

    Joins(Step.Join step, KeySerdes keys) {
        this.step = step;
        this.keys = keys;
        this.leftWidth = step.left().row().size();
        this.values = BinaryRows.serde(step.row());
    }

    KStream<Object, Row> of(KStream<Object, Row> left, KStream<Object, Row> right) {
        JoinWindow window = ((Matching.InWindow) step.matching()).window();
        return switch (step.type()) {
            case INNER -> present(left.join(step.store(), right, this::result, window));
            case LEFT -> left.leftJoin(step.store(), right, this::combine, window);
            case FULL -> left.outerJoin(step.store(), right, this::combine, window);
            case RIGHT ->
                right.leftJoin(
                        step.store(),
                        left,
                        (r, l) -> combine(l, r),
                        window.withBefore(window.after()).withAfter(window.before()));
        };
    }

    KStream<Object, Row> of(KStream<Object, Row> left, KTable<Object, Row> right) {
        if (step.matching() instanceof Matching.ByIndex by) {
            return byIndex(left, right, by.right());
        }
        Duration period = ((Matching.ByKey) step.matching()).grace();
        boolean inner = step.type() == JoinType.INNER;
        if (period == null) {
            return inner ? present(left.join(right, this::result)) : left.leftJoin(right, this::result);
        }
        Grace grace = Grace.of(step.store(), period);
        return inner ? present(left.join(right, this::result, grace)) : left.leftJoin(right, this::result, grace);
    }

    KTable<Object, Row> of(KTable<Object, Row> left, KTable<Object, Row> right) {
        if (step.matching() instanceof Matching.ByValues by) {
            return byValues(left, right, by);
        } else if (step.matching() instanceof Matching.ByForeignKey by) {
            BiFunction<Object, Row, @Nullable Object> foreignKey =
                    matched(step.right().key().type(), by.left());
            return step.type() == JoinType.INNER
                    ? left.join(step.store(), right, foreignKey, this::result, values)
                    : left.leftJoin(step.store(), right, foreignKey, this::result, values);
        }
        return switch (step.type()) {
            case INNER -> left.join(right, this::result);
            case LEFT -> left.leftJoin(right, this::result);
            case FULL -> left.outerJoin(right, this::combine);
            case RIGHT -> right.leftJoin(left, (r, l) -> result(l, r));
        };
    }

    /** The table's rows are kept in one list for each combination of values, which a record then looks up. */
    private KStream<Object, Row> byIndex(KStream<Object, Row> left, KTable<Object, Row> right, List<Compiled> by) {
        int width = step.right().row().size();
        StructType keyed =
                Step.extended(step.right().row(), Rows.types(step.right().key().type()));
        KTable<Object, Row> lists = right.mapValues((key, row) -> Rows.withKey(keyed, row, key))
                .withValueSerde(BinaryRows.serde(keyed))
                .groupBy(matched(step.key().type(), by), keys.of(step.key()))
                .aggregate(step.store(), Rows.listing(keyed, Rows.byColumnsFrom(width)));
        BiFunction<Row, @Nullable Row, List<Row>> joiner = (row, list) -> {
            List<Row> matches = Rows.elements(list).stream()
                    .map(other -> match(row, Row.of(step.right().row(), Rows.slice(other, 0, width))))
                    .filter(Objects::nonNull)
                    .toList();
            return (matches.isEmpty() && step.type() == JoinType.LEFT) ? List.of(combine(row, null)) : matches;
        };
        return (step.type() == JoinType.INNER ? left.join(lists, joiner) : left.leftJoin(lists, joiner))
                .flatMapValues((key, matches) -> matches);
    }

    private KTable<Object, Row> byValues(KTable<Object, Row> left, KTable<Object, Row> right, Matching.ByValues by) {
        StructType type = Step.rowOf(by.left().stream().map(Compiled::type).toList());
        @SuppressWarnings("unchecked")
        Serde<Object> serde = (Serde<Object>) (Serde<?>) BinaryRows.keySerde(type);
        JoinOn<Object, Row, Object, Row> on = JoinOn.of(matched(type, by.left()), matched(type, by.right()), serde);
        String name = step.store() + "-pairs";
        JoinType byDsl = step.condition() == null ? step.type() : JoinType.INNER;
        KTable<JoinedKey<Object, Object>, Row> pairs = switch (byDsl) {
            case INNER -> left.joinMany(name, right, on, this::match, values);
            case LEFT -> left.leftJoinMany(name, right, on, this::combine, values);
            case RIGHT, FULL ->
                left.outerJoinMany(
                        name,
                        right,
                        on,
                        (l, r) -> (r == null && byDsl == JoinType.RIGHT) ? null : combine(l, r),
                        values);
        };
        KTable<Object, Row> rows =
                keys.flatMap(pairs, (both, row) -> Map.of(key(both.left(), both.right()), row), step, step.store());
        // To the DSL, rows with equal values match. Under a further condition, each row's matches are counted instead.
        if (byDsl != step.type() && step.type() != JoinType.RIGHT) {
            rows = TableSteps.either(
                    rows,
                    keys.flatMap(
                            unmatched(left, step.left().key(), pairs, JoinedKey::left, "-left-matches"),
                            (key, row) -> Map.of(key(key, null), combine(row, null)),
                            step,
                            step.store() + "-left"));
        }
        if (byDsl != step.type() && step.type() != JoinType.LEFT) {
            rows = TableSteps.either(
                    rows,
                    keys.flatMap(
                            unmatched(right, step.right().key(), pairs, JoinedKey::right, "-right-matches"),
                            (key, row) -> Map.of(key(null, key), combine(null, row)),
                            step,
                            step.store() + "-right"));
        }
        return rows;
    }

    /** A side's rows that are in no pair. */
    private KTable<Object, Row> unmatched(
            KTable<Object, Row> side,
            Key key,
            KTable<JoinedKey<Object, Object>, Row> pairs,
            Function<JoinedKey<Object, Object>, @Nullable Object> part,
            String suffix) {
        KTable<Object, Long> counts = pairs.mapValues((both, row) -> 1L)
                .withValueSerde(Serdes.Long())
                .<Object>groupBy((both, one) -> part.apply(both), keys.of(key))
                .aggregate(
                        step.store() + suffix,
                        Aggregation.<Long, Long>of(() -> 0L, Long::sum, Serdes.Long())
                                .withSubtract((count, one) -> count > 1 ? count - 1 : null));
        return side.<Long, Row>leftJoin(counts, (row, count) -> count == null ? row : null);
    }

    private Object key(@Nullable Object left, @Nullable Object right) {
        StructType type = step.key().type();
        int leftSize = step.left().key().type().size();
        @Nullable
        Object[] columns = Rows.joined(type, (Row) left, leftSize, (Row) right).toArray();
        if (type.size() > leftSize + step.right().key().type().size()) {
            columns[type.size() - 1] = (left == null ? 0 : 1) + (right == null ? 0 : 2);
        }
        return Row.of(type, columns);
    }

    private static BiFunction<Object, Row, @Nullable Object> matched(StructType type, List<Compiled> values) {
        return (key, row) -> Rows.whole(type, Compiled.evaluateAll(values, Frame.ofRow(key, row)));
    }

    private KStream<Object, Row> present(KStream<Object, Row> results) {
        return step.condition() == null ? results : results.filter((key, row) -> row != null);
    }

    /** For sides that have one candidate at most: their pair if it is a match, and otherwise the side that is kept, if any. */
    private @Nullable Row result(@Nullable Row left, @Nullable Row right) {
        Row pair = (left == null || right == null) ? null : match(left, right);
        if (pair != null || step.type() == JoinType.INNER) {
            return pair;
        }
        return step.type() == JoinType.LEFT ? combine(left, null) : combine(null, right);
    }

    private @Nullable Row match(Row left, Row right) {
        Row pair = combine(left, right);
        Compiled condition = step.condition();
        return (condition == null || condition.holds(Frame.ofRow(null, pair))) ? pair : null;
    }

    private Row combine(@Nullable Row left, @Nullable Row right) {
        return Rows.joined(step.row(), left, leftWidth, right);
    }
}
