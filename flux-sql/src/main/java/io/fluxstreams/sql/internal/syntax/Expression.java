package io.fluxstreams.sql.internal.syntax;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An expression as it was written. */
public sealed interface Expression {
    /** Its place. */
    Span at();

    /** The expressions directly inside it. */
    default List<Expression> operands() {
        return List.of();
    }

    /** Calls the action for this expression and all inside it, outermost first. */
    default void walk(Consumer<Expression> action) {
        action.accept(this);
        for (Expression operand : operands()) {
            operand.walk(action);
        }
    }

    /** The parts of a condition that AND joins. */
    static List<Expression> conjuncts(@Nullable Expression condition) {
        if (condition instanceof Operation operation && operation.operator() == Operator.AND) {
            return operation.operands().stream()
                    .flatMap(part -> conjuncts(part).stream())
                    .toList();
        }
        return condition == null ? List.of() : List.of(condition);
    }

    /** The condition that all of these hold, or null if there are none. */
    static @Nullable Expression all(List<Expression> conditions) {
        if (conditions.size() < 2) {
            return conditions.isEmpty() ? null : conditions.get(0);
        }
        Span at = conditions.stream().map(Expression::at).reduce(Span::around).orElseThrow();
        return new Operation(Operator.AND, conditions, at);
    }

    /** These expressions and those inside them that pass a test, outermost first. */
    static List<Expression> find(List<Expression> expressions, Predicate<Expression> test) {
        List<Expression> found = new ArrayList<>();
        expressions.forEach(expression -> expression.walk(found::add));
        return found.stream().filter(test).toList();
    }

    /** Null, or a Boolean, Integer, Long, Double, BigDecimal or String. */
    record Literal(@Nullable Object value, Span at) implements Expression {}

    /** A parameter, named by what follows its colon. Question marks are numbered from 1. */
    record Parameter(String name, Span at) implements Expression {}

    /** A column, a lambda's variable or a time unit. */
    record Reference(@Nullable Name source, Name name, Span at) implements Expression {}

    /** A struct's field, or without a name {@code ->*}. */
    record Field(Expression struct, @Nullable Name name, Span at) implements Expression {
        @Override
        public List<Expression> operands() {
            return List.of(struct);
        }
    }

    record Cast(Expression operand, TypeName type, Span at) implements Expression {
        @Override
        public List<Expression> operands() {
            return List.of(operand);
        }
    }

    record NewStruct(List<Name> names, List<Expression> operands, Span at) implements Expression {}

    /** A call. With a star it has no arguments. Its operands are its arguments and then the condition of FILTER. */
    record Call(
            Name function,
            List<Expression> arguments,
            boolean star,
            boolean distinct,
            @Nullable Expression filter,
            Span at)
            implements Expression {
        public Call(Name function, List<Expression> arguments, boolean star, Span at) {
            this(function, arguments, star, false, null, at);
        }

        @Override
        public List<Expression> operands() {
            return filter == null
                    ? arguments
                    : Stream.concat(arguments.stream(), Stream.of(filter)).toList();
        }
    }

    /** A call with OVER. The call is not among its operands, since it means something else alone. */
    record Over(
            Call call,
            List<Expression> partitionBy,
            List<Query.Sort> orderBy,
            @Nullable Bounds bounds,
            @Nullable Duration grace,
            Span at)
            implements Expression {
        @Override
        public List<Expression> operands() {
            return Stream.of(
                            call.operands().stream(),
                            partitionBy.stream(),
                            orderBy.stream().map(Query.Sort::expression))
                    .flatMap(part -> part)
                    .toList();
        }
    }

    /**
     * ROWS or RANGE, as distances from the current row. Those before it are negative, UNBOUNDED is the least or greatest
     * long, and a time is in milliseconds.
     */
    record Bounds(boolean range, long from, long to, Span at) {}

    /** A query in an expression. The only operand of IN is the value that is looked for. */
    record Subquery(Use use, List<Expression> operands, Query query, Span at) implements Expression {
        public enum Use {
            VALUE,
            EXISTS,
            IN
        }
    }

    record Lambda(List<Name> variables, Expression body, Span at) implements Expression {
        @Override
        public List<Expression> operands() {
            return List.of(body);
        }
    }

    record Operation(Operator operator, List<Expression> operands, Span at) implements Expression {}

    enum Operator {
        AND,
        OR,
        NOT,
        NEGATE,
        POSITIVE,
        ADD,
        SUBTRACT,
        MULTIPLY,
        DIVIDE,
        REMAINDER,
        EQUAL,
        NOT_EQUAL,
        LESS,
        LESS_OR_EQUAL,
        GREATER,
        GREATER_OR_EQUAL,
        DISTINCT,
        IS_NULL,
        /** The value and its two bounds. */
        BETWEEN,
        /** The value and the candidates. */
        IN,
        /** The value, the pattern and perhaps the escape character. */
        LIKE,
        SUBSCRIPT,
        /** A time, and the milliseconds of an INTERVAL to add to it. */
        SHIFT,
        /** Conditions and results in turn, and last the result of ELSE. */
        CASE,
        /** The value, then candidates and results in turn, and last the result of ELSE. */
        CASE_OF,
        ARRAY,
        /** Keys and values in turn. */
        MAP
    }
}
