package io.fluxstreams.sql.internal.expression;

import io.fluxstreams.sql.internal.syntax.Expression.Operator;
import io.fluxstreams.sql.internal.value.Coercions;
import io.fluxstreams.sql.internal.value.Comparisons;
import io.fluxstreams.sql.internal.value.LikePattern;
import io.fluxstreams.sql.internal.value.Temporals;
import io.fluxstreams.sql.type.SqlType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.ToIntFunction;
import org.jspecify.annotations.Nullable;

/** The operators that give a BOOLEAN. A comparison with null gives {@code unknown}: false in ksqlDB, and null in standard SQL. */
final class Predicates {
    /** What a search gives if it finds nothing, but meets a null. */
    static final int UNKNOWN = -2;

    private Predicates() {}

    static Compiled requireBoolean(Compiled expression, String user) {
        if (!expression.type().equals(SqlType.BOOLEAN) && !expression.type().equals(SqlType.NULL)) {
            throw expression.at().error(user + " needs a BOOLEAN, but this is " + expression.type() + ".");
        }
        return expression;
    }

    /** AND or OR. A null operand makes it null unless another one decides. */
    static Evaluator connective(Operator operator, List<Compiled> operands) {
        Evaluator[] terms = operands.stream()
                .map(operand -> requireBoolean(operand, operator.name()).evaluator())
                .toArray(Evaluator[]::new);
        Boolean deciding = operator == Operator.OR;
        Boolean neutral = !deciding;
        return frame -> {
            Boolean result = neutral;
            for (Evaluator term : terms) {
                Object value = term.evaluate(frame);
                if (deciding.equals(value)) {
                    return deciding;
                }
                result = value == null ? null : result;
            }
            return result;
        };
    }

    static Evaluator not(Compiled operand) {
        Evaluator inner = requireBoolean(operand, "NOT").evaluator();
        return frame -> inner.evaluate(frame) instanceof Boolean value ? (Object) !value : null;
    }

    static Evaluator comparison(Operator operator, Compiled left, Compiled right, @Nullable Boolean unknown) {
        Compiled first = parsedFor(left, right);
        Compiled second = parsedFor(right, left);
        BiPredicate<Object, Object> test = test(operator, first.type(), second.type());
        boolean distinct = operator == Operator.DISTINCT;
        return frame -> {
            Object a = first.evaluate(frame);
            Object b = second.evaluate(frame);
            if (a == null || b == null) {
                return distinct ? Boolean.valueOf(a != null || b != null) : unknown;
            }
            return test.test(a, b);
        };
    }

    static Evaluator between(Compiled value, Compiled least, Compiled most, @Nullable Boolean unknown) {
        Compiled low = parsedFor(least, value);
        Compiled high = parsedFor(most, value);
        BiPredicate<Object, Object> above = test(Operator.GREATER_OR_EQUAL, value.type(), low.type());
        BiPredicate<Object, Object> below = test(Operator.LESS_OR_EQUAL, value.type(), high.type());
        return frame -> {
            Object given = value.evaluate(frame);
            if (given == null) {
                return unknown;
            }
            Object from = low.evaluate(frame);
            if (from != null && !above.test(given, from)) {
                return false;
            }
            Object to = high.evaluate(frame);
            if (to != null && !below.test(given, to)) {
                return false;
            }
            return (from == null || to == null) ? unknown : Boolean.TRUE;
        };
    }

    /** Gives the index of the first candidate that equals the value, or else -1 or {@link #UNKNOWN}. */
    static ToIntFunction<Frame> search(Compiled value, List<Compiled> given, Failures failures) {
        List<Compiled> candidates = new ArrayList<>();
        List<BiPredicate<Object, Object>> tests = new ArrayList<>();
        for (Compiled candidate : given) {
            SqlType type = Unification.common(value.type(), candidate);
            candidates.add(Unification.convert(candidate, type, failures));
            tests.add(Comparisons.equality(value.type(), type));
        }
        return frame -> {
            Object sought = value.evaluate(frame);
            int none = sought == null ? UNKNOWN : -1;
            for (int i = 0; sought != null && i < candidates.size(); i++) {
                Object candidate = candidates.get(i).evaluate(frame);
                if (candidate == null) {
                    none = UNKNOWN;
                } else if (tests.get(i).test(sought, candidate)) {
                    return i;
                }
            }
            return none;
        };
    }

    static Evaluator like(List<Compiled> operands, @Nullable Boolean unknown) {
        for (Compiled operand : operands) {
            if (!Coercions.widens(operand.type(), SqlType.STRING)) {
                throw operand.at().error("LIKE needs a STRING, but this is " + operand.type() + ".");
            }
        }
        Compiled value = operands.get(0);
        Compiled pattern = operands.get(1);
        String escape = operands.size() > 2 ? (String) operands.get(2).evaluate(Frame.empty()) : null;
        if (pattern.evaluator() instanceof Evaluator.Constant constant && constant.value() instanceof String text) {
            LikePattern fixed = LikePattern.of(text, escape);
            return frame ->
                    value.evaluate(frame) instanceof String given ? Boolean.valueOf(fixed.matches(given)) : unknown;
        }
        return frame ->
                (value.evaluate(frame) instanceof String given && pattern.evaluate(frame) instanceof String text)
                        ? Boolean.valueOf(LikePattern.of(text, escape).matches(given))
                        : unknown;
    }

    private static BiPredicate<Object, Object> test(Operator operator, SqlType left, SqlType right) {
        if (operator == Operator.EQUAL) {
            return Comparisons.equality(left, right);
        }
        if (operator == Operator.NOT_EQUAL || operator == Operator.DISTINCT) {
            return Comparisons.equality(left, right).negate();
        }
        Comparator<Object> order = Comparisons.ordering(left, right);
        return switch (operator) {
            case LESS -> (a, b) -> order.compare(a, b) < 0;
            case LESS_OR_EQUAL -> (a, b) -> order.compare(a, b) <= 0;
            case GREATER -> (a, b) -> order.compare(a, b) > 0;
            default -> (a, b) -> order.compare(a, b) >= 0;
        };
    }

    /** Text that is compared with a date or time is read once, and refused at once if it is none. */
    private static Compiled parsedFor(Compiled operand, Compiled other) {
        if (other.type().kind().isTemporal()
                && operand.evaluator() instanceof Evaluator.Constant constant
                && constant.value() instanceof String text) {
            Object value = operand.at().locating(() -> Temporals.parse(other.type(), text));
            return new Compiled(other.type(), new Evaluator.Constant(value), operand.at());
        }
        return operand;
    }
}
