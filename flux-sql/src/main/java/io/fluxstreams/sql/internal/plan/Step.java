package io.fluxstreams.sql.internal.plan;

import io.fluxstreams.join.JoinWindow;
import io.fluxstreams.sql.internal.catalog.Column;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.expression.Compiled;
import io.fluxstreams.sql.internal.expression.Frame;
import io.fluxstreams.sql.internal.function.BoundAggregate;
import io.fluxstreams.sql.internal.syntax.Query;
import io.fluxstreams.sql.internal.syntax.Span;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import io.fluxstreams.window.Windows;
import java.time.Duration;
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

    List<Step> inputs();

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
        default List<Step> inputs() {
            return List.of(input());
        }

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

    /**
     * Reads some columns of a source. The store keeps the rows of a table.
     *
     * @param history for how long it also keeps replaced rows
     */
    record Scan(
            Source source,
            List<Column> columns,
            String store,
            @Nullable Duration history) implements Step {
        public Scan(Source source, List<Column> columns, String store) {
            this(source, columns, store, null);
        }

        @Override
        public List<Step> inputs() {
            return List.of();
        }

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

    /** Reads some columns of a subquery, whose rows are the values of its shape. */
    record Read(Step input, Source shape, List<Column> columns) implements Unary {
        @Override
        public StructType row() {
            return rowOf(columns.stream().map(Column::type).toList());
        }
    }

    /** The rows of all its inputs. A table's key is the number of its input, and then that input's key from an offset on. */
    record Union(
            @Override List<Step> inputs,
            List<Integer> offsets,
            @Override Key key,
            String store) implements Step {
        @Override
        public StructType row() {
            return inputs.get(0).row();
        }

        @Override
        public boolean isTable() {
            return inputs.get(0).isTable();
        }
    }

    record Filter(Step input, Compiled condition) implements Unary {}

    /**
     * Gives a stream's records a new key, in the same window if they have one.
     *
     * @param fromKey the positions of the columns that depend on the old key alone. In a record without a value only
     *     these are computed, and only straight after a scan
     * @param whole whether a null in any column leaves the record without a key
     */
    record Rekey(
            Step input, List<Compiled> columns, @Override Key key, Set<Integer> fromKey, boolean whole)
            implements Unary {}

    /** Stores a table again with its keys in another format or in other partitions. */
    record Redistribute(Step input, @Override Key key, String store) implements Unary {}

    /**
     * Stores a table again, and passes on only the updates that change a row. The bounds of any window become the last
     * columns of the key: its start, and its end if windows differ in size.
     */
    record Flatten(Step input, @Override Key key, String store) implements Unary {}

    /** The final results of windows as a stream, under the keys that {@link Flatten} would give. It stores nothing. */
    record Finals(Aggregate input, @Override Key key) implements Unary {
        @Override
        public boolean isTable() {
            return false;
        }
    }

    /** Gives a table of at most one row this row for as long as it has none. */
    record OrElse(Step input, Row otherwise, String store) implements Unary {}

    /** Adds the key's columns to the row. */
    record CopyKey(Step input) implements Unary {
        @Override
        public StructType row() {
            return extended(input.row(), input.key().types().stream());
        }
    }

    /** Adds the answer of an asynchronous function to the row. */
    record Await(Step input, Compiled call) implements Unary {
        @Override
        public StructType row() {
            return extended(input.row(), Stream.of(call.type()));
        }
    }

    /** Gives each record the time of the wall clock. */
    record Restamp(Step input, String store) implements Unary {}

    /** Makes a row for each window that a record is in, with the window's two bounds added. */
    record AssignWindows(Step input, Windows windows) implements Unary {
        @Override
        public StructType row() {
            return extended(input.row(), Stream.of(SqlType.BIGINT, SqlType.BIGINT));
        }
    }

    /** Joins two inputs. A row has the left columns and then the right, and is a match only if it meets the condition. */
    record Join(
            Step left,
            Step right,
            Query.JoinType type,
            Matching matching,
            @Nullable Compiled condition,
            @Override Key key,
            String store,
            @Override StructType row)
            implements Step {
        @Override
        public boolean isTable() {
            return left.isTable();
        }

        @Override
        public List<Step> inputs() {
            return List.of(left, right);
        }
    }

    /** How a join finds its pairs. Values with a null among them match nothing. */
    sealed interface Matching {
        /** Equal keys. A stream first waits for the grace period, if there is one. */
        record ByKey(@Nullable Duration grace) implements Matching {}

        /** Equal keys of two streams, within a time. */
        record InWindow(JoinWindow window) implements Matching {
            static final Duration FOR_EVER = Duration.ofMillis(Long.MAX_VALUE);
        }

        /** Values of the left table's row that are the right table's key. */
        record ByForeignKey(List<Compiled> left) implements Matching {}

        /** Values of the right table's rows that are the stream's key. */
        record ByIndex(List<Compiled> right) implements Matching {}

        /** Values of both tables' rows. The key has both their keys, and perhaps a column that says which are there. */
        record ByValues(List<Compiled> left, List<Compiled> right) implements Matching {}
    }

    /**
     * Adds to each record of a stream one struct, with the results of some calls for the records of its partition so far.
     *
     * @param trailing how far back they reach, if not to the start
     * @param grace how long records first wait for those that come out of order
     */
    record Running(
            Step input,
            List<Compiled> partition,
            List<Call> calls,
            @Nullable Duration trailing,
            @Nullable Duration grace,
            @Override Key key,
            String store)
            implements Unary {
        public StructType results() {
            return rowOf(calls.stream().map(call -> call.function().type()).toList());
        }

        @Override
        public StructType row() {
            return extended(input.row(), Stream.of(results()));
        }
    }

    /**
     * Puts the rows of each partition in order, and adds a column for each function of a row's place among them.
     *
     * @param groups the type of a partition's values
     * @param top the first rows, if only those are wanted. Only then can the input be a stream
     */
    record Over(
            Step input,
            List<Compiled> partition,
            Key groups,
            List<Order> order,
            List<Analytic> functions,
            @Nullable Top top,
            Identity identity,
            @Override Key key,
            String store)
            implements Unary {
        @Override
        public StructType row() {
            return extended(input.row(), functions.stream().map(Analytic::type));
        }

        @Override
        public boolean isTable() {
            return true;
        }
    }

    /** An item of ORDER BY. */
    record Order(Compiled value, boolean descending, boolean nullsFirst) {}

    /** The rows whose rank is at most a number. */
    record Top(Analytic.Rank rank, int most) {}

    /** What tells the results of {@link Over} apart. */
    enum Identity {
        /** The input's key. */
        ROW,
        /** The partition, which has one row. */
        PARTITION,
        /** The partition, unless there is only one, and the position from 1. */
        POSITION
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
     * @param standard whether null is a group like any other, and a group without rows is deleted
     * @param readsKey whether HAVING or a column reads the groups' values or the window's bounds
     */
    record Aggregate(
            Step input,
            List<Compiled> groups,
            boolean keepsKey,
            boolean standard,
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

        /** The row that a group without rows would give, or null if HAVING leaves it out. */
        @Nullable
        Row ofNoRows() {
            Frame states = Frame.ofRow(
                    null,
                    Row.of(
                            rowOf(calls.stream()
                                    .map(call -> call.function().stateType())
                                    .toList()),
                            calls.stream()
                                    .map(call -> call.indexed == Indexed.DISTINCT
                                            ? (Object) 0L
                                            : call.function().initial())
                                    .toArray()));
            StructType type = extended(
                    key.type(), calls.stream().map(call -> call.function().type()));
            @Nullable Object[] values = new Object[type.size()];
            for (int i = 0; i < calls.size(); i++) {
                values[groups.size() + i] = calls.get(i).result().evaluate(states);
            }
            Frame group = Frame.ofRow(null, Row.of(type, values));
            return (having == null || having.holds(group)) ? Row.of(row, Compiled.evaluateAll(columns, group)) : null;
        }
    }

    /**
     * A call of an aggregate function, whose result reads the row of all the calls' states.
     *
     * @param indexed what an ordered index of its one argument gives in the place of its state, if it needs one
     */
    record Call(
            BoundAggregate function,
            List<Compiled> arguments,
            Compiled result,
            @Nullable Indexed indexed,
            Span at) {}

    /** What survives the deletion of a table's rows only with an index of their values. */
    enum Indexed {
        MIN,
        MAX,
        DISTINCT
    }
}
