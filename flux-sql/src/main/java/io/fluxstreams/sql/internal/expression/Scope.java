package io.fluxstreams.sql.internal.expression;

import io.fluxstreams.sql.internal.syntax.Expression;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What names mean in one clause of a query. */
public interface Scope {
    /** For expressions that have no row. */
    Scope NO_COLUMNS = new Scope() {
        @Override
        public boolean hasColumn(String name) {
            return false;
        }

        @Override
        public Compiled column(Expression.Reference reference) {
            throw reference.at().error("A column cannot be used here. Text stands in single quotes.");
        }
    };

    boolean hasColumn(String name);

    /** The column that a name means, or a {@code StatementException}. */
    Compiled column(Expression.Reference reference);

    /**
     * The column that holds an expression's value, if an earlier step computes it, as for an aggregate.
     *
     * @param variables the names that enclosing lambdas define
     */
    default @Nullable Compiled computed(Expression expression, List<String> variables) {
        return null;
    }

    /** One object for all the calls that equal this one and so have one value for a row. Null if there is no other. */
    default @Nullable Object repeated(Expression.Call call) {
        return null;
    }
}
