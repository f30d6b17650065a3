package io.fluxstreams.internal.operator.join;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.operator.join.ForeignKeyMessages.Response;
import io.fluxstreams.internal.operator.table.RowChange;
import io.fluxstreams.internal.operator.table.StoredTable;
import io.fluxstreams.internal.operator.table.TableLookup;
import io.fluxstreams.internal.operator.table.TableWriter;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.record.StreamRecord;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the result of a foreign-key join, from the responses of the right side.
 *
 * <p>Responses from different right rows can overtake each other, but those from one row come in order, and every
 * change of a left row asks for another. So it is enough to join each response to the left row as it is now, and to
 * ignore it if that refers to another right row by then.
 *
 * <p>A fill reads both tables as they are, and so applies in silence the changes whose requests and responses are still
 * on their way. When such a response comes, the row is passed on even though it does not change.
 */
public final class ForeignKeyResponseJoiner<K, L, F, R, O> implements Operator<K, Response> {
    private final OperatorContext context;
    private final ForeignKeyJoin<K, L, F, R> join;
    private final BiFunction<? super L, ? super R, ? extends O> joiner;
    private final TableLookup<K, L> lefts;
    private final TableLookup<K, O> results;
    private final TableWriter<K, O, O> writer;
    private final boolean versioned;
    private final int fillCount;
    private final boolean filling;
    private final TopicCodec<F> rightKeys;
    private final TopicCodec<R> rightValues;

    public ForeignKeyResponseJoiner(
            OperatorContext context,
            ForeignKeyJoin<K, L, F, R> join,
            BiFunction<? super L, ? super R, ? extends O> joiner,
            TableLookup<K, L> lefts,
            StoredTable<K, O, O> result) {
        this.context = context;
        this.join = join;
        this.joiner = joiner;
        this.fillCount = context.fillCount(join.name());
        this.filling = context.isFilling();
        this.lefts = lefts;
        this.results = result.open(context);
        this.writer = new TableWriter<>(context, result);
        this.versioned = result.history() != null;
        this.rightKeys = join.rightKeyCodec(context);
        this.rightValues = join.rightValueCodec(context);
    }

    /** The parents are the responses and the left table. */
    @Override
    public Operator<?, ?> input(int parent) {
        return parent == 0 ? this : (Operator<K, RowChange<L>>) this::leftChanged;
    }

    @Override
    public void start() {
        writer.start();
    }

    @Override
    public void accept(StreamRecord<K, Response> record) {
        K key = Objects.requireNonNull(record.key());
        Response response = Objects.requireNonNull(record.value());
        if (!filling && response.precedesFill(fillCount)) {
            writer.restateAfter(record, key, () -> apply(record, key, response));
        } else {
            apply(record, key, response);
        }
    }

    /** Returns false if the row is as it was. */
    private boolean apply(StreamRecord<K, Response> record, K key, Response response) {
        TableLookup.Found<L> left = lefts.get(key);
        F foreignKey = left == null ? null : RowChange.reapply(context, record, join.foreignKey(), key, left.value());
        if (left == null || foreignKey == null) {
            return !join.kind().keepsLeft() && updateResult(record, key, null, null);
        }
        if (Arrays.equals(rightKeys.write(foreignKey), response.rightKey())) {
            long timestamp = response.answer() ? Math.max(record.timestamp(), left.timestamp()) : record.timestamp();
            byte[] rightRow = response.rightRow();
            R right = rightRow == null ? null : rightValues.read(rightRow);
            return updateResult(record.withTimestamp(timestamp), key, left.value(), right);
        }
        return false;
    }

    @Override
    public void acceptApplied(StreamRecord<K, Response> record) {
        writer.restate(record, Objects.requireNonNull(record.key()));
    }

    /** In a left join, a row that is deleted or has no foreign key needs no response from the right side. */
    private void leftChanged(StreamRecord<K, RowChange<L>> record) {
        K key = Objects.requireNonNull(record.key());
        L row = Objects.requireNonNull(record.value()).after();
        if (join.kind().keepsLeft() && RowChange.reapply(context, record, join.foreignKey(), key, row) == null) {
            updateResult(record, key, row, null);
        }
    }

    /** Returns false if the row is as it was. */
    private boolean updateResult(StreamRecord<K, ?> cause, K key, @Nullable L left, @Nullable R right) {
        O result = null;
        try {
            result = left != null && (right != null || join.kind().keepsLeft()) ? joiner.apply(left, right) : null;
        } catch (Exception e) {
            context.fail(cause, Phase.PROCESSING, e);
        }
        TableLookup.Found<O> old = results.get(key);
        if (old == null
                ? result == null
                : old.timestamp() == cause.timestamp() && Objects.deepEquals(old.value(), result)) {
            return false;
        }
        if (versioned) {
            // The newest result must become the current row, even if its timestamp is not the greatest.
            writer.update(cause.withValue(result), key, (replaced, value) -> value);
        } else {
            writer.put(cause, key, result);
        }
        return true;
    }
}
