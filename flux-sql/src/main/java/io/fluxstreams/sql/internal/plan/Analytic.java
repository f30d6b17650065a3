package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.sql.internal.syntax.Expression;
import io.fluxstreams.sql.type.SqlType;

/** A function of a row's place among the ordered rows of its partition. */
public sealed interface Analytic {
    SqlType type();

    /** The numberings, under their names in SQL. */
    enum Rank implements Analytic {
        ROW_NUMBER,
        RANK,
        DENSE_RANK;

        @Override
        public SqlType type() {
            return SqlType.BIGINT;
        }

        /** The rank of the row at an index, given that of the row before it and whether the two are equal in the order. */
        public long next(int index, long previous, boolean tied) {
            if (this != ROW_NUMBER && tied) {
                return previous;
            }
            return this == DENSE_RANK ? previous + 1 : index + 1L;
        }
    }

    /** An aggregate of the rows within some bounds. Its state is the only one. */
    record Framed(Step.Call call, Expression.Bounds bounds) implements Analytic {
        @Override
        public SqlType type() {
            return call.function().type();
        }
    }
}
