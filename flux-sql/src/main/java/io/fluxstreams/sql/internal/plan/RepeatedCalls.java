package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.function.FunctionRegistry;
import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.internal.syntax.Query;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The common subexpressions of a SELECT: calls that stand in it more than once, and need be made only once for a row. A
 * user's function may give another value each time, so only built-in ones count.
 */
final class RepeatedCalls {
    private final Query query;
    private final FunctionRegistry functions;
    private final Function<Expression, String> forms;
    private @Nullable Map<String, Object> byForm;

    RepeatedCalls(Query query, FunctionRegistry functions, Function<Expression, String> forms) {
        this.query = query;
        this.functions = functions;
        this.forms = forms;
    }

    /** One object for this call and all that equal it, or null if it is not repeated. */
    @Nullable
    Object find(Expression.Call call) {
        if (byForm == null) {
            Map<String, Object> repeated = new HashMap<>();
            Set<String> seen = new HashSet<>();
            query.expressions().forEach(expression -> collect(expression, seen, repeated));
            byForm = repeated;
        }
        return byForm.isEmpty() ? null : byForm.get(forms.apply(call));
    }

    /** Returns whether the expression always has the same value for a row. */
    private boolean collect(Expression expression, Set<String> seen, Map<String, Object> repeated) {
        boolean stable = true;
        for (Expression operand : expression.operands()) {
            stable &= collect(operand, seen, repeated);
        }
        if (!stable || !(expression instanceof Expression.Call call)) {
            return stable;
        } else if (VaryingCalls.varies(call)
                || !functions.isBuiltIn(call.function().text())) {
            return false;
        }
        String form = forms.apply(call);
        if (!seen.add(form)) {
            repeated.putIfAbsent(form, new Object());
        }
        return true;
    }
}
