package io.fluxstreams.sql.internal.topology;

import io.fluxstreams.KStream;
import io.fluxstreams.KTable;
import io.fluxstreams.join.JoinWindow;
import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Frame;
import io.fluxstreams.sql.internal.plan.Step;
import io.fluxstreams.sql.internal.serde.BinaryRows;
import io.fluxstreams.sql.internal.syntax.Query.JoinType;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.StructType;
import java.util.Objects;
import java.util.function.BiFunction;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/** Chooses the DSL's operator for a join whose sides already have the right keys. */
final class Joins {
    private final Step.Join step;
    private final int leftWidth;

    Joins(Step.Join step) {
        this.step = step;
        this.leftWidth = step.left().row().size();
    }

    KStream<Object, Row> of(KStream<Object, Row> left, KStream<Object, Row> right) {
        JoinWindow window = Objects.requireNonNull(step.window());
        return switch (step.type()) {
            case INNER -> left.join(step.store(), right, this::combine, window);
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
        return step.type() == JoinType.INNER ? left.join(right, this::combine) : left.leftJoin(right, this::combine);
    }

    KTable<Object, Row> of(KTable<Object, Row> left, KTable<Object, Row> right) {
        Compiled column = step.foreignKey();
        if (column != null) {
            StructType keyType = step.right().key().type();
            BiFunction<Object, Row, @Nullable Object> foreignKey = (key, row) -> {
                Object value = column.evaluate(Frame.ofRow(key, row));
                return value == null ? null : Row.of(keyType, value);
            };
            Serde<Row> serde = BinaryRows.serde(step.row());
            return step.type() == JoinType.INNER
                    ? left.join(step.store(), right, foreignKey, this::combine, serde)
                    : left.leftJoin(step.store(), right, foreignKey, this::combine, serde);
        }
        return switch (step.type()) {
            case INNER -> left.join(right, this::combine);
            case LEFT -> left.leftJoin(right, this::combine);
            case FULL -> left.outerJoin(right, this::combine);
            case RIGHT -> right.leftJoin(left, (r, l) -> combine(l, r));
        };
    }

    private Row combine(@Nullable Row left, @Nullable Row right) {
        @Nullable Object[] values = new Object[step.row().size()];
        for (int i = 0; left != null && i < left.size(); i++) {
            values[i] = left.get(i);
        }
        for (int i = 0; right != null && i < right.size(); i++) {
            values[leftWidth + i] = right.get(i);
        }
        return Row.of(step.row(), values);
    }
}
