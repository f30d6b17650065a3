package io.fluxstreams.internal.operator.join;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.format.LengthPrefixed;
import io.fluxstreams.internal.format.TopicCodec;
import io.fluxstreams.internal.operator.table.IndexEntry;
import io.fluxstreams.internal.operator.table.OrderedIndex;
import io.fluxstreams.internal.operator.table.OrderedIndex.Section;
import io.fluxstreams.internal.operator.table.RowChange;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.plan.PagedSweep;
import io.fluxstreams.internal.store.Immutables;
import io.fluxstreams.internal.store.StoredRow;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.table.JoinedKey;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Pairs each changed row of a many-to-many join with the other side's rows of its group, one pair in each step. A result
 * says what a pair is now, or that it is gone, so sending one twice does no harm. The {@link PairCollector} keeps them.
 *
 * <p>Work that is unfinished at a seal is stored as the progress of the changed row, with the change's timestamp: 1 if the
 * row is {@linkplain JoinSide.Changed#alone alone} or else 0, and the {@link LengthPrefixed} position of the last row that
 * it was paired with.
 */
public final class PairJoiner<K, L, K2, R, O> implements Operator.MultiInput, Operator.Sweepable {
    private final OperatorContext context;
    private final Downstream<JoinedKey<Object, Object>, RowChange<IndexEntry<O>>> downstream;
    private final BiFunction<Object, Object, O> joiner;
    private final Side left;
    private final Side right;
    private final Queue<FanOut> unfinished = new ArrayDeque<>();
    private final PagedSweep sweep;

    @SuppressWarnings("unchecked") // Each side's codecs give the types that the joiner takes there.
    public PairJoiner(
            OperatorContext context,
            JoinSide.Spec<K, L> left,
            JoinSide.Spec<K2, R> right,
            BiFunction<? super L, ? super R, ? extends O> joiner) {
        this.context = context;
        this.downstream = context.downstream();
        this.joiner = (BiFunction<Object, Object, O>) joiner;
        this.left = new Side(context, left);
        this.right = new Side(context, right);
        this.sweep = new PagedSweep(context, this::step);
    }

    @Override
    public Operator<?, ?> input(int parent) {
        Side side = parent == 0 ? left : right;
        return (Operator<byte[], JoinSide.Changed>) record -> {
            JoinSide.Changed row = Objects.requireNonNull(record.value());
            unfinished.add(new FanOut(side, record, row.position(), row.alone(), null));
            sweep.run();
        };
    }

    @Override
    public void start() {
        for (Side side : List.of(left, right)) {
            for (StoredRow<byte[]> row : side.index.unfinished()) {
                ByteBuffer in = ByteBuffer.wrap(row.value());
                byte[] position = OrderedIndex.positionOf(row.key());
                FanOut resumed = new FanOut(side, causeOf(row), position, in.get() == 1, LengthPrefixed.get(in));
                resumed.stored = true;
                unfinished.add(resumed);
            }
        }
        if (!unfinished.isEmpty()) {
            sweep.runLater();
        }
    }

    /** The left rows give every pair, so a right row is of interest only without a match. */
    @Override
    public void passOn(int parent, byte[] key) {
        Side side = parent == 0 ? left : right;
        byte[] group = OrderedIndex.groupOf(key);
        if (Section.ENTRY.has(key) && (parent == 0 || left.isEmpty(group))) {
            byte[] position = OrderedIndex.positionOf(key);
            StoredRow<byte[]> row = Objects.requireNonNull(side.index.get(Section.ENTRY, group, position));
            unfinished.add(new FanOut(side, causeOf(row), position, false, null));
        }
    }

    @Override
    public boolean step() {
        FanOut work = unfinished.peek();
        if (work != null && !work.step()) {
            unfinished.remove().forget();
        }
        return work != null;
    }

    @Override
    public void flush() {
        unfinished.forEach(FanOut::store);
    }

    private static StreamRecord<byte[], ?> causeOf(StoredRow<byte[]> row) {
        return StreamRecord.of(OrderedIndex.groupOf(row.key()), null, row.timestamp());
    }

    private static final class Side {
        final OrderedIndex index;
        final TopicCodec<?> keys;
        final TopicCodec<?> values;
        final boolean kept;

        Side(OperatorContext context, JoinSide.Spec<?, ?> spec) {
            index = new OrderedIndex(context.store(spec.store()));
            keys = spec.keyCodec(context);
            values = spec.valueCodec(context);
            kept = spec.kept();
        }

        boolean isEmpty(byte[] group) {
            return index.count(Section.SUMMARY, group, OrderedIndex.START) == 0;
        }
    }

    /** A row of one side, which may have been deleted. */
    private static final class Half {
        private final Side side;
        private final byte[] position;
        private final @Nullable StoredRow<byte[]> row;
        private @Nullable Object key;
        private @Nullable Object value;

        Half(Side side, byte[] position, @Nullable StoredRow<byte[]> row) {
            this.side = side;
            this.position = position;
            this.row = row;
        }

        Object key() {
            if (key == null) {
                key = side.index.decode(side.keys, position.clone(), position);
            }
            return key;
        }

        /** A joiner may change its arguments, so each call gets its own. */
        @Nullable
        Object value() {
            if (row != null && (value == null || !Immutables.test(value))) {
                value = side.index.decode(side.values, row.value().clone(), row.key());
            }
            return value;
        }
    }

    /** The results that one row's change has yet to give. */
    private final class FanOut {
        private final Side side;
        private final Side opposite;
        private final StreamRecord<byte[], ?> cause;
        private final byte[] group;
        private final Half own;
        private final boolean alone;
        private final @Nullable Iterator<StoredRow<byte[]>> matches;
        private byte @Nullable [] last;
        private boolean stored;

        FanOut(Side side, StreamRecord<byte[], ?> cause, byte[] position, boolean alone, byte @Nullable [] last) {
            this.side = side;
            this.opposite = side.equals(left) ? right : left;
            this.cause = cause;
            this.group = Objects.requireNonNull(cause.key());
            this.own = new Half(side, position, side.index.get(Section.ENTRY, group, position));
            this.alone = alone;
            this.matches = opposite.isEmpty(group) ? null : opposite.index.entries(group, last);
            this.last = last;
        }

        /** Returns false once it has finished. */
        boolean step() {
            boolean exists = own.row != null;
            if (matches == null) {
                if (side.kept) {
                    send(own, null, exists, cause.timestamp());
                }
                return false;
            }
            if (!matches.hasNext()) {
                return false;
            }
            StoredRow<byte[]> row = matches.next();
            Half match = new Half(opposite, OrderedIndex.positionOf(row.key()), row);
            long timestamp = Math.max(cause.timestamp(), row.timestamp());
            send(own, match, exists, timestamp);
            if (alone && opposite.kept) {
                send(null, match, !exists, timestamp);
            }
            last = match.position;
            return true;
        }

        void store() {
            ByteBuffer progress =
                    ByteBuffer.allocate(1 + LengthPrefixed.size(last)).put((byte) (alone ? 1 : 0));
            LengthPrefixed.put(progress, last);
            side.index.put(Section.PROGRESS, group, own.position, progress.array(), cause.timestamp());
            stored = true;
        }

        void forget() {
            if (stored) {
                side.index.put(Section.PROGRESS, group, own.position, null, cause.timestamp());
            }
        }

        /** A pair on which the joiner fails is no row, if the error policy lets the task go on. */
        private void send(@Nullable Half ours, @Nullable Half theirs, boolean exists, long timestamp) {
            Half l = side.equals(left) ? ours : theirs;
            Half r = side.equals(left) ? theirs : ours;
            JoinedKey<Object, Object> key = null;
            O result = null;
            try {
                key = new JoinedKey<>(l == null ? null : l.key(), r == null ? null : r.key());
                result = exists ? joiner.apply(l == null ? null : l.value(), r == null ? null : r.value()) : null;
            } catch (Exception e) {
                // A key that cannot be read ends or rewinds the task here.
                context.fail(cause, Phase.PROCESSING, e);
            }
            IndexEntry<O> entry = new IndexEntry<>(group, result);
            RowChange<IndexEntry<O>> change =
                    result == null ? new RowChange<>(entry, null) : new RowChange<>(null, entry);
            downstream.forward(cause.with(Objects.requireNonNull(key), change).withTimestamp(timestamp));
        }
    }
}
