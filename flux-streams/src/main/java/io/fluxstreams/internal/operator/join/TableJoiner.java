package io.fluxstreams.internal.operator.join;

import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.operator.table.RowChange;
import io.fluxstreams.internal.operator.table.TableLookup;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.plan.Phase;
import io.fluxstreams.internal.store.Immutables;
import io.fluxstreams.record.StreamRecord;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;

/**
 * Turns the changes of two tables into those of their {@link TableJoin}, by looking up the side that has not changed.
 *
 * <p>Where both sides derive from one stored table, a lookup would show that table's new row before its change has
 * come down the other side, and the old result would be one that never was. So each such table is two more parents:
 * one that signals before its change goes anywhere, and one after it has gone everywhere. What the sides say in between
 * makes one change.
 */
public final class TableJoiner<K, L, R, O> implements Operator<K, Object> {
    private final OperatorContext context;
    private final Downstream<K, RowChange<O>> downstream;
    private final TableJoin<K, L, R, O> join;
    private final TopicCodec<K> keys;
    private final TableLookup<K, L> lefts;
    private final TableLookup<K, R> rights;
    private final Map<Bytes, Gathered> gathered = new LinkedHashMap<>();

    /** The number of shared tables whose change is on its way. */
    private int changing;

    public TableJoiner(OperatorContext context, TableJoin<K, L, R, O> join, TopicCodec<K> keys) {
        this.context = context;
        this.downstream = context.downstream();
        this.join = join;
        this.keys = keys;
        this.lefts = join.left.open(context);
        this.rights = join.right.open(context);
    }

    @Override
    public void accept(StreamRecord<K, Object> record) {
        throw new IllegalStateException("Each side of a join has its own input");
    }

    /** The parents are the left table, the right one, and then the two signals of each shared table. */
    @Override
    public Operator<?, ?> input(int parent) {
        if (parent == 0) {
            return (Operator<K, RowChange<L>>) this::leftChanged;
        }
        if (parent == 1) {
            return (Operator<K, RowChange<R>>) this::rightChanged;
        }
        return parent % 2 == 0 ? record -> changing++ : record -> changed();
    }

    private void leftChanged(StreamRecord<K, RowChange<L>> record) {
        if (changing > 0) {
            Gathered both = gather(record);
            both.left = Side.of(record).following(both.left);
        } else {
            Side<R> right = Side.unchanged(rights, record);
            emit(record, Side.of(record), right, right.after() != null);
        }
    }

    private void rightChanged(StreamRecord<K, RowChange<R>> record) {
        if (changing > 0) {
            Gathered both = gather(record);
            both.right = Side.of(record).following(both.right);
        } else {
            Side<L> left = Side.unchanged(lefts, record);
            emit(record, left, Side.of(record), left.after() != null);
        }
    }

    private Gathered gather(StreamRecord<K, ?> record) {
        Bytes key = Bytes.wrap(keys.write(Objects.requireNonNull(record.key())));
        return gathered.computeIfAbsent(key, unused -> new Gathered(record));
    }

    private void changed() {
        if (--changing > 0) {
            return;
        }
        List<Gathered> all = List.copyOf(gathered.values());
        gathered.clear();
        for (Gathered both : all) {
            Side<L> left = both.left != null ? both.left : Side.unchanged(lefts, both.cause);
            Side<R> right = both.right != null ? both.right : Side.unchanged(rights, both.cause);
            emit(both.cause, left, right, false);
        }
    }

    /** With {@code evenIfNoRow}, the deletion of a row that was not there is passed on, as Kafka Streams does. */
    private void emit(StreamRecord<K, ?> cause, Side<L> left, Side<R> right, boolean evenIfNoRow) {
        if (!evenIfNoRow && !join.pairs(left.before(), right.before()) && !join.pairs(left.after(), right.after())) {
            return;
        }
        O before = join.applyAgain(left.before(), right.before());
        O after = null;
        try {
            after = join.apply(left.after(), right.after());
        } catch (RuntimeException e) {
            context.fail(cause, Phase.PROCESSING, e);
            if (before == null) {
                return;
            }
        }
        long timestamp = Math.max(left.timestamp(), right.timestamp());
        downstream.forward(cause.withValue(new RowChange<>(before, after)).withTimestamp(timestamp));
    }

    /** One side's row, before and after a change of the join. */
    private record Side<V>(@Nullable V before, @Nullable V after, long timestamp) {
        static <V> Side<V> of(StreamRecord<?, RowChange<V>> record) {
            RowChange<V> change = Objects.requireNonNull(record.value());
            return new Side<>(change.before(), change.after(), record.timestamp());
        }

        static <K, V> Side<V> unchanged(TableLookup<K, V> table, StreamRecord<K, ?> cause) {
            K key = Objects.requireNonNull(cause.key());
            TableLookup.Found<V> row = table.get(key);
            if (row == null) {
                return new Side<>(null, null, 0);
            }
            // A joiner may fill in its argument and return it, which must not make the old and new results one object.
            TableLookup.Found<V> copy = Immutables.test(row.value()) ? row : table.get(key);
            return new Side<>(copy == null ? null : copy.value(), row.value(), row.timestamp());
        }

        Side<V> following(@Nullable Side<V> earlier) {
            return earlier == null ? this : new Side<>(earlier.before, after, timestamp);
        }
    }

    /** What the sides have said of one key while a shared table changes. */
    private final class Gathered {
        final StreamRecord<K, ?> cause;

        @Nullable
        Side<L> left;

        @Nullable
        Side<R> right;

        Gathered(StreamRecord<K, ?> cause) {
            this.cause = cause;
        }
    }
}
