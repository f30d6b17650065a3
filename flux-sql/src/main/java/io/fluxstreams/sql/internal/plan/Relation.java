package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Scope;
import io.fluxstreams.sql.internal.plan.Inputs.Slot;
import io.fluxstreams.sql.internal.syntax.Expression;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A query as far as it has been planned.
 *
 * @param slots the columns at the start of the step's rows
 * @param computed the positions of the expressions whose values follow them, by canonical form
 */
record Relation(Inputs inputs, Step step, List<Slot> slots, Map<String, Integer> computed, List<KeyColumn> key)
        implements Scope {

    /**
     * A column of the key.
     *
     * @param expressions those that have its value, best first. Selecting one of them names the key
     */
    record KeyColumn(List<Expression> expressions) {
        static List<KeyColumn> each(List<Expression> expressions) {
            return expressions.stream()
                    .map(expression -> new KeyColumn(List.of(expression)))
                    .toList();
        }
    }

    Relation then(Step next) {
        return new Relation(inputs, next, slots, computed, key);
    }

    Relation withKey(List<KeyColumn> columns) {
        return new Relation(inputs, step, slots, computed, columns);
    }

    /** Whether the key consists of just these expressions, in this order. */
    boolean isKeyedBy(List<Expression> expressions) {
        return key.size() == expressions.size()
                && IntStream.range(0, key.size())
                        .allMatch(i -> key.get(i).expressions.stream()
                                .map(inputs::form)
                                .anyMatch(inputs.form(expressions.get(i))::equals));
    }

    @Override
    public boolean hasColumn(String name) {
        return !inputs.named(name).isEmpty();
    }

    @Override
    public Compiled column(Expression.Reference reference) {
        Slot slot = inputs.resolve(reference);
        return Compiled.column(slots.indexOf(slot), slot.column().type(), reference.at());
    }

    @Override
    public @Nullable Compiled computed(Expression expression, List<String> variables) {
        Integer index = computed.isEmpty() || !(expression instanceof Expression.Call)
                ? null
                : computed.get(inputs.form(expression, variables));
        return index == null
                ? null
                : Compiled.column(index, step.row().field(index).type(), expression.at());
    }
}
