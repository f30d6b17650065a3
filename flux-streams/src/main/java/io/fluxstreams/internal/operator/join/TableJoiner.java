package io.fluxstreams.internal.operator.join;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.operator.table.RowChange;
import io.fluxstreams.internal.operator.table.TableLookup;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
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
 * <p>If both sides derive from one stored table, a change of that table arrives twice, once by each side. At the first
 * arrival a lookup would already show the other side's new row, and the join would retract a result that never existed.
 * So each shared table adds two parents: one signals before the table forwards a change, and one after. The changes
 * that arrive between the two signals are combined into one.
 */
public final class TableJoiner<K, L, R, O> implements Operator.MultiInput {
    private final OperatorContext context;
    private final Downstream<K, RowChange<O>> downstream;
    private final TableJoin<K, L, R, O> join;
    private final TopicCodec<K> keys;
    private final TableLookup<K, L> lefts;
    private final TableLookup<K, R> rights;
    private final Map<Bytes, PendingChange> pending = new LinkedHashMap<>();

    /** How many shared tables are between their two signals. */
    private int sharedTablesChanging;

    public TableJoiner(OperatorContext context, TableJoin<K, L, R, O> join, TopicCodec<K> keys) {
        this.context = context;
        this.downstream = context.downstream();
        this.join = join;
        this.keys = keys;
        this.lefts = join.left.open(context);
        this.rights = join.right.open(context);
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
        return parent % 2 == 0 ? record -> sharedTablesChanging++ : record -> emitPending();
    }

    private void leftChanged(StreamRecord<K, RowChange<L>> record) {
        if (sharedTablesChanging > 0) {
            PendingChange both = pendingFor(record);
            both.left = Side.of(record).following(both.left);
        } else {
            Side<R> right = Side.unchanged(rights, record);
            emit(record, Side.of(record), right, right.after() != null);
        }
    }

    private void rightChanged(StreamRecord<K, RowChange<R>> record) {
        if (sharedTablesChanging > 0) {
            PendingChange both = pendingFor(record);
            both.right = Side.of(record).following(both.right);
        } else {
            Side<L> left = Side.unchanged(lefts, record);
            emit(record, left, Side.of(record), left.after() != null);
        }
    }

    private PendingChange pendingFor(StreamRecord<K, ?> record) {
        Bytes key = Bytes.wrap(keys.write(Objects.requireNonNull(record.key())));
        return pending.computeIfAbsent(key, unused -> new PendingChange(record));
    }

    private void emitPending() {
        if (--sharedTablesChanging > 0) {
            return;
        }
        List<PendingChange> all = List.copyOf(pending.values());
        pending.clear();
        for (PendingChange both : all) {
            Side<L> left = both.left != null ? both.left : Side.unchanged(lefts, both.cause);
            Side<R> right = both.right != null ? both.right : Side.unchanged(rights, both.cause);
            emit(both.cause, left, right, false);
        }
    }

    /** With {@code evenIfNoRow}, the deletion of a row that was not there is passed on, as Kafka Streams does. */
    private void emit(StreamRecord<K, ?> cause, Side<L> left, Side<R> right, boolean evenIfNoRow) {
        if (!evenIfNoRow && !join.hasRow(left.before(), right.before()) && !join.hasRow(left.after(), right.after())) {
            return;
        }
        O before = join.applyAgain(context, cause, left.before(), right.before());
        O after = null;
        try {
            after = join.apply(left.after(), right.after());
        } catch (Exception e) {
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
            // A joiner may mutate its argument and return it. Use two copies, so that the old and new results are not
            // one object.
            TableLookup.Found<V> copy = Immutables.test(row.value()) ? row : table.get(key);
            return new Side<>(copy == null ? null : copy.value(), row.value(), row.timestamp());
        }

        Side<V> following(@Nullable Side<V> earlier) {
            return earlier == null ? this : new Side<>(earlier.before, after, timestamp);
        }
    }

    /** The changes of one key that have arrived between a shared table's two signals. */
    private final class PendingChange {
        final StreamRecord<K, ?> cause;

        @Nullable
        Side<L> left;

        @Nullable
        Side<R> right;

        PendingChange(StreamRecord<K, ?> cause) {
            this.cause = cause;
        }
    }
}
