package io.fluxstreams.sql.internal.syntax;

import io.fluxstreams.sql.internal.grammar.SqlLexer;
import io.fluxstreams.sql.internal.grammar.SqlParser;
import io.fluxstreams.sql.internal.syntax.Expression.Literal;
import io.fluxstreams.sql.internal.syntax.Expression.Operation;
import io.fluxstreams.sql.internal.syntax.Expression.Operator;
import io.fluxstreams.sql.internal.syntax.Expression.Subquery;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import org.antlr.v4.runtime.ParserRuleContext;
import org.antlr.v4.runtime.Token;
import org.jspecify.annotations.Nullable;

/** Turns the parse trees of one statement's names, types and expressions into syntax trees. */
final class ExpressionBuilder {
    private final String script;
    private final QueryBuilder queries = new QueryBuilder(this);
    private int questionMarks;

    ExpressionBuilder(String script) {
        this.script = script;
    }

    QueryBuilder queries() {
        return queries;
    }

    Span at(ParserRuleContext context) {
        return Tokens.span(script, context.getStart(), context.getStop());
    }

    Name name(SqlParser.NameContext name) {
        String text = name.QUOTED() == null ? Tokens.upper(name.getStart()) : Tokens.unquoted(name.getStart());
        if (text.isEmpty()) {
            throw at(name).error("A name cannot be empty. Text stands in single quotes.");
        }
        return new Name(text, at(name));
    }

    List<Name> names(List<SqlParser.NameContext> names) {
        return names.stream().map(this::name).toList();
    }

    List<Name> names(SqlParser.@Nullable NamesContext brackets) {
        return brackets == null ? List.of() : names(brackets.name());
    }

    TypeName type(SqlParser.TypeContext type) {
        if (type instanceof SqlParser.ArrayTypeContext array) {
            return new TypeName.ArrayOf(type(array.type()), at(type));
        }
        if (type instanceof SqlParser.MapTypeContext map) {
            return new TypeName.MapOf(type(map.type(0)), type(map.type(1)), at(type));
        }
        if (type instanceof SqlParser.StructTypeContext struct) {
            return new TypeName.StructOf(
                    names(struct.name()), struct.type().stream().map(this::type).toList(), at(type));
        }
        SqlParser.NamedTypeContext named = (SqlParser.NamedTypeContext) type;
        List<String> parameters = named.typeParameter().stream()
                .map(parameter -> Tokens.upper(parameter.getStart()))
                .toList();
        return new TypeName.Named(name(named.name()), parameters, at(type));
    }

    /** A whole expression, checked for its height. */
    Expression whole(SqlParser.ExpressionContext context) {
        return checked(expression(context));
    }

    Expression whole(SqlParser.SumContext context) {
        return checked(sum(context));
    }

    Expression whole(SqlParser.UnaryContext context) {
        return checked(unary(context));
    }

    /** The expressions of GROUP BY or PARTITION BY, which may stand in one pair of brackets. */
    List<Expression> keys(SqlParser.ExpressionsContext context) {
        SqlParser.ExpressionsContext list = innermost(context) instanceof SqlParser.ParenthesizedContext brackets
                ? brackets.expressions()
                : context;
        return list.expression().stream().map(this::whole).toList();
    }

    private static Expression checked(Expression expression) {
        List<Expression> level = List.of(expression);
        for (int height = 0; !level.isEmpty(); height++) {
            if (height > Limits.OPERATORS) {
                throw expression.at().error("This chains more than " + Limits.OPERATORS + " operators. Simplify it.");
            }
            level = level.stream().flatMap(outer -> outer.operands().stream()).toList();
        }
        return expression;
    }

    private Expression expression(SqlParser.ExpressionContext context) {
        List<Expression> alternatives = new ArrayList<>();
        for (SqlParser.ConjunctionContext conjunction : context.conjunction()) {
            List<Expression> terms = new ArrayList<>();
            for (SqlParser.NegationContext term : conjunction.negation()) {
                terms.add(negation(term));
            }
            alternatives.add(terms.size() == 1 ? terms.get(0) : new Operation(Operator.AND, terms, at(conjunction)));
        }
        return alternatives.size() == 1 ? alternatives.get(0) : new Operation(Operator.OR, alternatives, at(context));
    }

    private List<Expression> expressions(List<SqlParser.ExpressionContext> contexts) {
        List<Expression> expressions = new ArrayList<>();
        for (SqlParser.ExpressionContext context : contexts) {
            expressions.add(expression(context));
        }
        return expressions;
    }

    private Expression negation(SqlParser.NegationContext context) {
        if (context.NOT() != null) {
            return new Operation(Operator.NOT, List.of(negation(context.negation())), at(context));
        }
        Expression value = sum(context.sum());
        SqlParser.TestContext test = context.test();
        if (test == null) {
            return value;
        }
        List<Expression> operands = new ArrayList<>(List.of(value));
        test.getRuleContexts(SqlParser.SumContext.class).forEach(operand -> operands.add(sum(operand)));
        Operator operator;
        if (test instanceof SqlParser.ComparisonContext comparison) {
            operator = operator(comparison.operator);
        } else if (test instanceof SqlParser.InContext in) {
            operator = Operator.IN;
            operands.addAll(expressions(in.expressions().expression()));
        } else if (test instanceof SqlParser.LikeContext like) {
            operator = Operator.LIKE;
            if (like.TEXT() != null) {
                operands.add(literal(like.TEXT().getSymbol(), "", at(like)));
            }
        } else if (test instanceof SqlParser.BetweenContext) {
            operator = Operator.BETWEEN;
        } else {
            operator = test instanceof SqlParser.IsNullContext ? Operator.IS_NULL : Operator.DISTINCT;
        }
        Expression result = test instanceof SqlParser.InQueryContext in
                ? new Subquery(Subquery.Use.IN, operands, queries.query(in.query()), at(context))
                : new Operation(operator, operands, at(context));
        return test.getToken(SqlLexer.NOT, 0) == null
                ? result
                : new Operation(Operator.NOT, List.of(result), at(context));
    }

    private Expression sum(SqlParser.SumContext context) {
        return chain(context.product(), context.operators, this::product);
    }

    private Expression product(SqlParser.ProductContext context) {
        return chain(context.unary(), context.operators, this::unary);
    }

    private <C extends ParserRuleContext> Expression chain(
            List<C> operands, List<Token> operators, Function<C, Expression> build) {
        Expression result = build.apply(operands.get(0));
        for (int i = 1; i < operands.size(); i++) {
            Operator operator = operator(operators.get(i - 1));
            Span at = at(operands.get(0)).to(at(operands.get(i)));
            if ((operator == Operator.ADD || operator == Operator.SUBTRACT)
                    && innermost(operands.get(i)) instanceof SqlParser.IntervalContext interval) {
                long millis = millis(interval.TEXT().getSymbol(), interval.name());
                Literal shift = new Literal(operator == Operator.ADD ? millis : -millis, at(interval));
                result = new Operation(Operator.SHIFT, List.of(result, shift), at);
            } else {
                result = new Operation(operator, List.of(result, build.apply(operands.get(i))), at);
            }
        }
        return result;
    }

    private static ParserRuleContext innermost(ParserRuleContext context) {
        ParserRuleContext only = context;
        while (only.getChildCount() == 1 && only.getChild(0) instanceof ParserRuleContext child) {
            only = child;
        }
        return only;
    }

    private long millis(Token text, SqlParser.NameContext unit) {
        String digits = Tokens.unquoted(text);
        if (!digits.matches("[0-9]{1,19}")) {
            throw Tokens.span(script, text, text)
                    .error("An INTERVAL needs a whole number, as in INTERVAL '10' SECONDS.");
        }
        return Durations.of(digits, name(unit)).toMillis();
    }

    private static Operator operator(Token sign) {
        return switch (sign.getText()) {
            case "+" -> Operator.ADD;
            case "-" -> Operator.SUBTRACT;
            case "*" -> Operator.MULTIPLY;
            case "/" -> Operator.DIVIDE;
            case "%" -> Operator.REMAINDER;
            case "=" -> Operator.EQUAL;
            case "<" -> Operator.LESS;
            case "<=" -> Operator.LESS_OR_EQUAL;
            case ">" -> Operator.GREATER;
            case ">=" -> Operator.GREATER_OR_EQUAL;
            default -> Operator.NOT_EQUAL;
        };
    }

    private Expression unary(SqlParser.UnaryContext context) {
        if (context.sign != null) {
            boolean minus = context.sign.getText().equals("-");
            SqlParser.UnaryContext operand = context.unary();
            int type = operand.getStart().getType();
            // The sign belongs to a number, or the least BIGINT could not be written.
            if (minus
                    && operand.getStart().equals(operand.getStop())
                    && (type == SqlLexer.INTEGER || type == SqlLexer.DECIMAL || type == SqlLexer.FLOAT)) {
                return literal(operand.getStart(), "-", at(context));
            }
            return new Operation(minus ? Operator.NEGATE : Operator.POSITIVE, List.of(unary(operand)), at(context));
        }
        Expression result = primary(context.primary());
        for (SqlParser.AccessContext access : context.access()) {
            Span at = at(context).to(at(access));
            result = access.expression() != null
                    ? new Operation(Operator.SUBSCRIPT, List.of(result, expression(access.expression())), at)
                    : new Expression.Field(result, access.name() == null ? null : name(access.name()), at);
        }
        return result;
    }

    private Expression primary(SqlParser.PrimaryContext context) {
        Span at = at(context);
        if (context instanceof SqlParser.LiteralContext literal) {
            return literal(literal.value, "", at);
        }
        if (context instanceof SqlParser.ParameterContext) {
            String text = context.getText();
            return new Expression.Parameter(text.equals("?") ? String.valueOf(++questionMarks) : text.substring(1), at);
        }
        if (context instanceof SqlParser.ReferenceContext reference) {
            List<Name> names = names(reference.name());
            return new Expression.Reference(names.size() == 2 ? names.get(0) : null, names.get(names.size() - 1), at);
        }
        if (context instanceof SqlParser.CallContext call) {
            return call(call);
        }
        if (context instanceof SqlParser.SubqueryContext inner) {
            Subquery.Use use = inner.EXISTS() == null ? Subquery.Use.VALUE : Subquery.Use.EXISTS;
            return new Subquery(use, List.of(), queries.query(inner.query()), at);
        }
        if (context instanceof SqlParser.IntervalContext) {
            throw at.error("An INTERVAL can only follow a time and + or -, as in placed + INTERVAL '1' HOUR.");
        }
        if (context instanceof SqlParser.CastContext cast) {
            return new Expression.Cast(expression(cast.expression()), type(cast.type()), at);
        }
        if (context instanceof SqlParser.CaseContext choice) {
            return choice(choice);
        }
        if (context instanceof SqlParser.ArrayContext array) {
            return new Operation(
                    Operator.ARRAY,
                    array.expressions() == null
                            ? List.of()
                            : expressions(array.expressions().expression()),
                    at);
        }
        if (context instanceof SqlParser.MapContext map) {
            return new Operation(Operator.MAP, expressions(map.expression()), at);
        }
        if (context instanceof SqlParser.StructContext struct) {
            return new Expression.NewStruct(names(struct.name()), expressions(struct.expression()), at);
        }
        List<SqlParser.ExpressionContext> inside =
                ((SqlParser.ParenthesizedContext) context).expressions().expression();
        if (inside.size() > 1) {
            throw at.error("A list of values cannot stand here. Use ARRAY[...] or STRUCT(...).");
        }
        return expression(inside.get(0));
    }

    private Expression call(SqlParser.CallContext context) {
        Name function = name(context.name());
        Expression.Call call = new Expression.Call(
                new Name(function.text().toUpperCase(Locale.ROOT), function.at()),
                context.argument().stream().map(this::argument).toList(),
                context.all != null,
                context.DISTINCT() != null,
                context.filter() == null ? null : expression(context.filter().expression()),
                at(context));
        SqlParser.OverContext over = context.over();
        if (over == null) {
            return call;
        }
        return new Expression.Over(
                call,
                over.expressions() == null ? List.of() : keys(over.expressions()),
                queries.orderBy(over.orderBy()),
                over.unit == null
                        ? null
                        : new Expression.Bounds(
                                over.RANGE() != null,
                                distance(over.bound(0), over),
                                over.BETWEEN() == null ? 0 : distance(over.bound(1), over),
                                at(over)),
                over.grace() == null ? null : queries.duration(over.grace().duration()),
                at(context));
    }

    private long distance(SqlParser.BoundContext bound, SqlParser.OverContext over) {
        if (bound.CURRENT() != null) {
            return 0;
        }
        boolean before = bound.PRECEDING() != null;
        if (bound.UNBOUNDED() != null) {
            return before ? Long.MIN_VALUE : Long.MAX_VALUE;
        }
        long distance;
        if (bound.name() == null) {
            distance = QueryBuilder.count(bound.INTEGER().getSymbol());
        } else if (over.RANGE() == null) {
            throw at(bound).error("ROWS counts rows. For a span of time, write RANGE.");
        } else {
            distance = bound.TEXT() != null
                    ? millis(bound.TEXT().getSymbol(), bound.name())
                    : Durations.of(bound.INTEGER().getText(), name(bound.name()))
                            .toMillis();
        }
        return before ? -distance : distance;
    }

    private Expression choice(SqlParser.CaseContext choice) {
        List<Expression> operands = new ArrayList<>();
        if (choice.operand != null) {
            operands.add(expression(choice.operand));
        }
        choice.when().forEach(when -> operands.addAll(expressions(when.expression())));
        operands.add(choice.otherwise == null ? new Literal(null, at(choice)) : expression(choice.otherwise));
        return new Operation(choice.operand == null ? Operator.CASE : Operator.CASE_OF, operands, at(choice));
    }

    private Expression argument(SqlParser.ArgumentContext argument) {
        Expression value = expression(argument.expression());
        return argument.name().isEmpty() ? value : new Expression.Lambda(names(argument.name()), value, at(argument));
    }

    private static Literal literal(Token token, String sign, Span at) {
        String text = sign + token.getText();
        return switch (token.getType()) {
            case SqlLexer.NULL -> new Literal(null, at);
            case SqlLexer.TRUE, SqlLexer.FALSE -> new Literal(token.getType() == SqlLexer.TRUE, at);
            case SqlLexer.TEXT -> new Literal(Tokens.unquoted(token), at);
            case SqlLexer.DECIMAL -> new Literal(new BigDecimal(text), at);
            case SqlLexer.FLOAT -> {
                double value = Double.parseDouble(text);
                if (Double.isInfinite(value)) {
                    throw at.error(text + " is too large for a DOUBLE.");
                }
                yield new Literal(value, at);
            }
            default -> {
                BigInteger value = new BigInteger(text);
                if (value.bitLength() >= Long.SIZE) {
                    throw at.error(text + " is too large for a BIGINT. Add .0 to make it a DECIMAL.");
                }
                yield value.bitLength() < Integer.SIZE
                        ? new Literal(value.intValue(), at)
                        : new Literal(value.longValue(), at);
            }
        };
    }
}
