package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.join.JoinWindow;
import io.fluxstreams.sql.internal.catalog.Column;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.function.BoundAggregate;
import io.fluxstreams.sql.internal.syntax.Query;
import io.fluxstreams.sql.internal.syntax.Span;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import io.fluxstreams.window.Windows;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One operation of a query. Its records have a key and a row. The row has every column that later steps read, key columns
 * included, so expressions never look at the key.
 */
public sealed interface Step {
    /** The type of its rows. */
    StructType row();

    Key key();

    boolean isTable();

    /** A row type whose columns are known only by position. */
    static StructType rowOf(List<SqlType> types) {
        return new StructType(IntStream.range(0, types.size())
                .mapToObj(i -> new Field("C" + i, types.get(i)))
                .toList());
    }

    /** The types of a row's columns, and then more. */
    static StructType extended(StructType row, Stream<SqlType> more) {
        return rowOf(Stream.concat(row.fields().stream().map(Field::type), more).toList());
    }

    /** A step with one input, from which it differs only where it says so. */
    sealed interface Unary extends Step {
        Step input();

        @Override
        default StructType row() {
            return input().row();
        }

        @Override
        default Key key() {
            return input().key();
        }

        @Override
        default boolean isTable() {
            return input().isTable();
        }
    }

    /** Reads some columns of a source. The store keeps the rows of a table. */
    record Scan(Source source, List<Column> columns, String store) implements Step {
        @Override
        public StructType row() {
            return rowOf(columns.stream().map(Column::type).toList());
        }

        @Override
        public Key key() {
            return Key.of(source);
        }

        @Override
        public boolean isTable() {
            return source.isTable();
        }
    }

    record Filter(Step input, Compiled condition) implements Unary {}

    /**
     * Gives a stream's records a new key, in the same window if they have one.
     *
     * @param fromKey the positions of the columns that depend on the old key alone. In a record without a value only
     *     these are computed, and only straight after a scan
     */
    record Rekey(
            Step input, List<Compiled> columns, @Override Key key, Set<Integer> fromKey) implements Unary {}

    /** Stores a table again with its keys in another format or in other partitions. */
    record Redistribute(Step input, @Override Key key, String store) implements Unary {}

    /** Adds the key, of one column, to the row. */
    record CopyKey(Step input) implements Unary {
        @Override
        public StructType row() {
            return extended(input.row(), Stream.of(input.key().type().field(0).type()));
        }
    }

    /**
     * Joins by key, or by a foreign key of the left row. A row has the left columns and then the right.
     *
     * @param window for two streams
     */
    record Join(
            Step left,
            Step right,
            Query.JoinType type,
            @Nullable JoinWindow window,
            @Nullable Compiled foreignKey,
            String store,
            @Override StructType row)
            implements Step {
        @Override
        public Key key() {
            return left.key();
        }

        @Override
        public boolean isTable() {
            return left.isTable();
        }
    }

    /** Makes a row for each element of the longest of some lists, and adds one column for each list. */
    record Explode(Step input, List<Compiled> lists) implements Unary {
        @Override
        public StructType row() {
            return extended(input.row(), lists.stream().map(Compiled::type));
        }
    }

    /** Computes the selected columns. The store keeps the results for a table. */
    record Project(
            Step input, List<Compiled> columns, @Override StructType row, String store) implements Unary {}

    /**
     * Groups, aggregates, filters and projects. HAVING and the columns read a row of the groups' values, then any window's
     * two bounds, and then the results of the calls.
     *
     * @param keepsKey whether the groups are the input's keys, so that nothing is repartitioned
     * @param readsKey whether HAVING or a column reads the groups' values or the window's bounds
     */
    record Aggregate(
            Step input,
            List<Compiled> groups,
            boolean keepsKey,
            @Nullable Windows windows,
            List<Call> calls,
            @Nullable Compiled having,
            List<Compiled> columns,
            boolean readsKey,
            @Override Key key,
            @Override StructType row,
            String store)
            implements Unary {
        @Override
        public boolean isTable() {
            return true;
        }
    }

    /** A call of an aggregate function, whose result reads the row of all the calls' states. */
    record Call(BoundAggregate function, List<Compiled> arguments, Compiled result, Span at) {}
}
