package io.fluxstreams.sql.internal.expression;

import io.fluxstreams.sql.internal.function.FunctionKind;
import io.fluxstreams.sql.internal.function.FunctionRegistry;
import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.internal.syntax.Name;
import io.fluxstreams.sql.internal.syntax.TypeName;
import io.fluxstreams.sql.type.DecimalType;
import io.fluxstreams.sql.type.SqlType;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What a statement's expressions depend on, apart from columns.
 *
 * @param types resolves the names of types
 * @param parameters the bound values, as SQL's values
 * @param properties those of SET
 */
public record Context(
        FunctionRegistry functions,
        Function<TypeName, SqlType> types,
        Map<String, Value> parameters,
        Map<String, String> properties,
        Failures failures) {

    /** The property that chooses between 'ksql' and 'standard'. */
    public static final String SEMANTICS = "sql.semantics";

    /** The properties for a function that must be exact under any semantics. */
    public Map<String, String> standardProperties() {
        Map<String, String> standard = new HashMap<>(properties);
        standard.put(SEMANTICS, "standard");
        return standard;
    }

    /** Whether standard SQL decides where it differs from ksqlDB. */
    public boolean isStandard() {
        String semantics = properties.getOrDefault(SEMANTICS, "ksql");
        if (!semantics.equalsIgnoreCase("standard") && !semantics.equalsIgnoreCase("ksql")) {
            throw new IllegalArgumentException(
                    "Set '" + SEMANTICS + "' to 'ksql' or 'standard', not '" + semantics + "'.");
        }
        return semantics.equalsIgnoreCase("standard");
    }

    /** A value with its type. */
    public record Value(SqlType type, @Nullable Object value) {}

    /** The value of a literal or a parameter, or null for any other expression. */
    public @Nullable Value constant(Expression expression) {
        if (expression instanceof Expression.Parameter parameter) {
            Value bound = parameters.get(parameter.name());
            if (bound == null) {
                throw new Name(parameter.name(), parameter.at())
                        .unknown("No value is bound to parameter " + parameter.name() + ".", parameters.keySet());
            }
            return bound;
        }
        return expression instanceof Expression.Literal literal
                ? new Value(literal.at().locating(() -> typeOf(literal.value())), literal.value())
                : null;
    }

    /** Whether an expression is a call of a function of this kind. */
    public boolean isCall(Expression expression, FunctionKind kind) {
        return expression instanceof Expression.Call call
                && functions.kind(call.function().text()).orElse(null) == kind;
    }

    private static SqlType typeOf(@Nullable Object literal) {
        if (literal instanceof BigDecimal number) {
            return DecimalType.of(number);
        } else if (literal instanceof Number) {
            return literal instanceof Integer
                    ? SqlType.INTEGER
                    : literal instanceof Long ? SqlType.BIGINT : SqlType.DOUBLE;
        }
        return literal == null ? SqlType.NULL : literal instanceof Boolean ? SqlType.BOOLEAN : SqlType.STRING;
    }
}
