package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Scope;
import io.fluxstreams.sql.internal.plan.Inputs.Slot;
import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.internal.syntax.Name;
import io.fluxstreams.sql.internal.syntax.Span;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A query as far as it has been planned.
 *
 * @param slots the columns at the start of the step's rows
 * @param computed the expressions whose values the rows already have, by canonical form
 * @param grouped what names mean instead of the slots, once the rows are groups
 */
record Relation(
        Inputs inputs,
        Step step,
        List<Slot> slots,
        Map<String, Compiled> computed,
        List<KeyColumn> key,
        @Nullable Scope grouped)
        implements Scope {

    /**
     * A column of the key.
     *
     * @param expressions those that have its value, best first. Selecting one of them names the key
     * @param name what to call it if none is selected, unless the best expression tells
     */
    record KeyColumn(List<Expression> expressions, @Nullable String name) {
        static List<KeyColumn> each(List<Expression> expressions) {
            return expressions.stream()
                    .map(expression -> new KeyColumn(List.of(expression), null))
                    .toList();
        }

        static KeyColumn hidden(String name) {
            return new KeyColumn(List.of(), name);
        }

        String label() {
            Expression best = expressions.isEmpty() ? null : expressions.get(0);
            if (name != null) {
                return name;
            } else if (best instanceof Expression.Reference reference) {
                return reference.name().text();
            }
            Name field = best instanceof Expression.Field access ? access.name() : null;
            return field == null ? "ROWKEY" : field.text();
        }
    }

    Relation(Inputs inputs, Step step, List<Slot> slots, List<KeyColumn> key) {
        this(inputs, step, slots, Map.of(), key, null);
    }

    /** The same after a step that keeps every column in its place. */
    Relation then(Step next) {
        return new Relation(inputs, next, slots, computed, key, grouped);
    }

    Relation withKey(List<KeyColumn> columns) {
        return new Relation(inputs, step, slots, computed, columns, grouped);
    }

    /** The same, with the value of the expression of this form at hand. */
    Relation knowing(String form, Compiled value) {
        Map<String, Compiled> more = new HashMap<>(computed);
        more.put(form, value);
        return new Relation(inputs, step, slots, more, key, grouped);
    }

    int width() {
        return step.row().size();
    }

    /** The column at a position. */
    Compiled column(int index, Span at) {
        return Compiled.column(index, step.row().field(index).type(), at);
    }

    /** What some work makes of a stream, under the keys that its records had before. */
    Relation keepingKey(Span at, UnaryOperator<Relation> work) {
        Key old = step.key();
        if (old.window() != null) {
            throw at.error(
                    "This cannot keep the windows in the stream's keys. PARTITION BY NULL in a subquery removes them.");
        }
        Relation copied = then(new Step.CopyKey(step));
        List<Compiled> columns = IntStream.range(width(), copied.width())
                .mapToObj(i -> copied.column(i, at))
                .toList();
        Relation done = work.apply(copied);
        return done.then(new Step.Rekey(done.step, columns, old, Set.of(), false))
                .withKey(key);
    }

    /** Whether the key consists of just these expressions, in this order. */
    boolean isKeyedBy(List<Expression> expressions) {
        return key.size() == expressions.size()
                && IntStream.range(0, key.size()).allMatch(i -> isKey(i, expressions.get(i)));
    }

    /** Whether an expression has the value of the key's column at a position. */
    boolean isKey(int position, Expression expression) {
        return key.get(position).expressions.stream().map(inputs::form).anyMatch(inputs.form(expression)::equals);
    }

    @Override
    public boolean hasColumn(String name) {
        return !inputs.named(name).isEmpty();
    }

    @Override
    public Compiled column(Expression.Reference reference) {
        if (grouped != null) {
            return grouped.column(reference);
        }
        Slot slot = inputs.resolve(reference);
        if (!slots.contains(slot)) {
            throw reference
                    .at()
                    .error(slot.form() + " is not known yet here. Join " + Name.quoted(slot.alias()) + " earlier.");
        }
        return Compiled.column(slots.indexOf(slot), slot.column().type(), reference.at());
    }

    @Override
    public @Nullable Compiled computed(Expression expression, List<String> variables) {
        boolean possible = expression instanceof Expression.Call
                || expression instanceof Expression.Over
                || expression instanceof Expression.Subquery;
        Compiled known = (possible && !computed.isEmpty()) ? computed.get(inputs.form(expression, variables)) : null;
        if (known != null) {
            return new Compiled(known.type(), known.evaluator(), expression.at());
        }
        return grouped == null ? null : grouped.computed(expression, variables);
    }

    @Override
    public @Nullable Object repeated(Expression.Call call) {
        return inputs.repeatedCalls().find(call);
    }
}
