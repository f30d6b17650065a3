package io.fluxstreams.sql.internal.expression;

import io.fluxstreams.sql.internal.syntax.Expression.Operator;
import io.fluxstreams.sql.internal.syntax.Span;
import io.fluxstreams.sql.internal.value.Arithmetic;
import io.fluxstreams.sql.internal.value.Coercions;
import io.fluxstreams.sql.internal.value.Conversion;
import io.fluxstreams.sql.type.ArrayType;
import io.fluxstreams.sql.type.MapType;
import io.fluxstreams.sql.type.SqlType;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BinaryOperator;
import java.util.function.ToIntFunction;

/** Gives an operator its type and code, from those of its operands. */
final class Operators {
    private Operators() {}

    static Compiled apply(Operator operator, List<Compiled> operands, Span at, Context context) {
        Failures failures = context.failures();
        Boolean unknown = context.isStandard() ? null : Boolean.FALSE;
        return switch (operator) {
            case AND, OR -> condition(Predicates.connective(operator, operands), at);
            case NOT -> condition(Predicates.not(operands.get(0)), at);
            case IS_NULL -> condition(frame -> operands.get(0).evaluate(frame) == null, at);
            case EQUAL, NOT_EQUAL, LESS, LESS_OR_EQUAL, GREATER, GREATER_OR_EQUAL, DISTINCT ->
                condition(Predicates.comparison(operator, operands.get(0), operands.get(1), unknown), at);
            case BETWEEN ->
                condition(Predicates.between(operands.get(0), operands.get(1), operands.get(2), unknown), at);
            case LIKE -> condition(Predicates.like(operands, unknown), at);
            case IN -> {
                ToIntFunction<Frame> search =
                        Predicates.search(operands.get(0), operands.subList(1, operands.size()), failures);
                yield condition(
                        frame -> {
                            int found = search.applyAsInt(frame);
                            return found == Predicates.UNKNOWN ? unknown : Boolean.valueOf(found >= 0);
                        },
                        at);
            }
            case NEGATE, POSITIVE -> {
                Compiled operand = operands.get(0);
                Conversion negation = Arithmetic.negation(operand.type());
                yield operator == Operator.POSITIVE
                        ? operand
                        : new Compiled(operand.type(), frame -> negation.apply(operand.evaluate(frame)), at);
            }
            case ADD -> arithmetic(Arithmetic.ADD, operands, at);
            case SUBTRACT -> arithmetic(Arithmetic.SUBTRACT, operands, at);
            case MULTIPLY -> arithmetic(Arithmetic.MULTIPLY, operands, at);
            case DIVIDE -> arithmetic(Arithmetic.DIVIDE, operands, at);
            case REMAINDER -> arithmetic(Arithmetic.MODULUS, operands, at);
            case SHIFT -> shift(operands.get(0), operands.get(1), at);
            case SUBSCRIPT -> subscript(operands.get(0), operands.get(1), at, failures);
            case CASE, CASE_OF -> choice(operator == Operator.CASE_OF, operands, at, failures);
            case ARRAY ->
                Unification.construct(new ArrayType(Unification.common(SqlType.NULL, operands)), operands, failures)
                        .at(at);
            case MAP -> {
                MapType type = new MapType(
                        Unification.common(SqlType.NULL, Constructor.alternate(operands, 0)),
                        Unification.common(SqlType.NULL, Constructor.alternate(operands, 1)));
                yield Unification.construct(type, operands, failures).at(at);
            }
        };
    }

    /** An operand of arithmetic in a lambda. As in ksqlDB, a null there makes the whole call around the lambda fail. */
    static Compiled notNull(Compiled operand) {
        return new Compiled(
                operand.type(),
                frame -> {
                    Object value = operand.evaluate(frame);
                    if (value == null) {
                        throw new IllegalArgumentException("Its lambda does arithmetic on a null. Use IFNULL there.");
                    }
                    return value;
                },
                operand.at());
    }

    private static Compiled condition(Evaluator evaluator, Span at) {
        return new Compiled(SqlType.BOOLEAN, evaluator, at);
    }

    private static Compiled arithmetic(Arithmetic operator, List<Compiled> operands, Span at) {
        Arithmetic.Operation operation =
                operator.of(operands.get(0).type(), operands.get(1).type());
        BinaryOperator<Object> function = operation.function();
        Evaluator left = operands.get(0).evaluator();
        Evaluator right = operands.get(1).evaluator();
        return new Compiled(
                operation.type(),
                frame -> {
                    Object a = left.evaluate(frame);
                    Object b = a == null ? null : right.evaluate(frame);
                    return a == null || b == null ? null : function.apply(a, b);
                },
                at);
    }

    private static Compiled shift(Compiled time, Compiled millis, Span at) {
        if (time.type().equals(SqlType.BIGINT)) {
            return arithmetic(Arithmetic.ADD, List.of(time, millis), at);
        }
        if (!time.type().equals(SqlType.TIMESTAMP)) {
            throw time.at()
                    .error("An INTERVAL moves a TIMESTAMP or a BIGINT of milliseconds, but this is " + time.type()
                            + ".");
        }
        long distance = (Long) Objects.requireNonNull(millis.evaluate(Frame.empty()));
        return new Compiled(
                SqlType.TIMESTAMP,
                frame -> time.evaluate(frame) instanceof Instant instant
                        ? Instant.ofEpochMilli(Math.addExact(instant.toEpochMilli(), distance))
                        : null,
                at);
    }

    private static Compiled subscript(Compiled container, Compiled index, Span at, Failures failures) {
        if (container.type() instanceof MapType map) {
            if (!Coercions.widens(index.type(), map.key())) {
                throw index.at().error("The map's keys are " + map.key() + ", but this is " + index.type() + ".");
            }
            Compiled key = Unification.convert(index, map.key(), failures);
            return new Compiled(
                    map.value(),
                    frame -> {
                        Object sought = key.evaluate(frame);
                        return sought != null && container.evaluate(frame) instanceof Map<?, ?> entries
                                ? entries.get(sought)
                                : null;
                    },
                    at);
        }
        if (!(container.type() instanceof ArrayType array)) {
            throw at.error("[...] needs an ARRAY or a MAP, but this is " + container.type() + ".");
        }
        if (!Coercions.widens(index.type(), SqlType.BIGINT)) {
            throw index.at().error("An array's index is a whole number from 1, but this is " + index.type() + ".");
        }
        return new Compiled(
                array.element(),
                frame -> {
                    if (container.evaluate(frame) instanceof List<?> list
                            && index.evaluate(frame) instanceof Number number) {
                        long position = number.longValue() + (number.longValue() < 0 ? list.size() : -1);
                        return position >= 0 && position < list.size() ? list.get((int) position) : null;
                    }
                    return null;
                },
                at);
    }

    private static Compiled choice(boolean hasValue, List<Compiled> operands, Span at, Failures failures) {
        List<Compiled> branches = operands.subList(hasValue ? 1 : 0, operands.size());
        List<Compiled> tests = Constructor.alternate(branches, 0);
        List<Compiled> given = new ArrayList<>(Constructor.alternate(branches, 1));
        given.add(0, branches.get(branches.size() - 1));
        SqlType type = SqlType.NULL;
        for (Compiled result : given) {
            SqlType others = type;
            type = Coercions.commonType(type, result.type())
                    .orElseThrow(() -> result.at()
                            .error("This result of CASE is " + result.type() + ", but another is " + others
                                    + ". Use CAST."));
        }
        List<Compiled> results = new ArrayList<>();
        for (Compiled result : given) {
            results.add(Unification.convert(result, type, failures));
        }
        ToIntFunction<Frame> chosen = hasValue ? Predicates.search(operands.get(0), tests, failures) : firstTrue(tests);
        return new Compiled(
                type,
                frame -> results.get(Math.max(0, chosen.applyAsInt(frame) + 1)).evaluate(frame),
                at);
    }

    private static ToIntFunction<Frame> firstTrue(List<Compiled> conditions) {
        conditions.forEach(condition -> Predicates.requireBoolean(condition, "WHEN"));
        return frame -> {
            for (int i = 0; i < conditions.size(); i++) {
                if (conditions.get(i).holds(frame)) {
                    return i;
                }
            }
            return -1;
        };
    }
}
