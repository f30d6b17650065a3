package io.fluxstreams.internal.operator.join;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.plan.PagedSweep;
import io.fluxstreams.internal.store.WindowKeys;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.internal.time.TimerQueue;
import io.fluxstreams.record.Origin;
import io.fluxstreams.record.StreamRecord;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Joins two streams within a window. Each record is stored, and matched against those that the other side has stored.
 * In a left or outer join, a record without a match is emitted when its window closes, and holds the watermark until
 * then.
 *
 * <p>A record with more than a page of matches becomes <em>pending</em>, and is finished by a {@link PagedSweep}.
 * Records that arrive meanwhile queue behind it, so results keep their order. A pending record passes over rows that
 * were stored after it, because their records will find it in their turn.
 */
public final class WindowJoin<K, L, R, O> implements Operator.MultiInput, EventClock.Listener {
    /** Where the results go, and each side's late records. */
    public record Outputs<K, L, R, O>(
            Downstream<K, O> results, Downstream<K, L> lateLeft, Downstream<K, R> lateRight) {}

    private final OperatorContext context;
    private final Downstream<K, O> results;
    private final Side<L, R> left;
    private final Side<R, L> right;
    private final PagedSweep sweep;
    private final EventClock clock;
    private final boolean mergesDownstream;

    /** Where the pending records were read, by their place in the queue. A restart loses it. */
    private final Map<Long, @Nullable Origin> origins = new HashMap<>();

    /** {@code mergesDownstream} says that records of another branch could overtake the results of a pending one. */
    public WindowJoin(
            OperatorContext context,
            JoinWindowBuffer.Spec<K, L> leftSpec,
            JoinWindowBuffer.Spec<K, R> rightSpec,
            BiFunction<? super L, ? super R, ? extends O> joiner,
            Outputs<K, L, R, O> outputs,
            boolean mergesDownstream) {
        JoinWindowBuffer<K, L> lefts = new JoinWindowBuffer<>(context, leftSpec);
        JoinWindowBuffer<K, R> rights = new JoinWindowBuffer<>(context, rightSpec);
        this.context = context;
        this.mergesDownstream = mergesDownstream;
        this.results = outputs.results();
        this.left = new Side<>(lefts, rights, joiner::apply, outputs.lateLeft());
        this.right = new Side<>(rights, lefts, (own, other) -> joiner.apply(other, own), outputs.lateRight());
        this.sweep = new PagedSweep(context, this::sweepOne);
        this.clock = context.clock(this);
    }

    @Override
    public Operator<?, ?> input(int parent) {
        return parent == 0 ? left : right;
    }

    @Override
    public void start() {
        sweep.runLater();
    }

    @Override
    public void flush() {
        left.own.onSeal();
        right.own.onSeal();
    }

    @Override
    public void onEventTime(long now) {
        sweep.run();
    }

    @Override
    public boolean holdsWatermark() {
        return mergesDownstream
                || left.own.spec().emitsUnmatched()
                || right.own.spec().emitsUnmatched();
    }

    @Override
    public long watermarkHold() {
        return hasPending() ? 0 : Math.min(left.own.firstUnmatched(), right.own.firstUnmatched());
    }

    @Override
    public long deadline() {
        return Math.min(left.own.closesAt(left.own.firstUnmatched()), right.own.closesAt(right.own.firstUnmatched()));
    }

    private boolean hasPending() {
        return left.own.pending().first() != null || right.own.pending().first() != null;
    }

    /** Matches, then releases, then deletes, so that no record is called unmatched or deleted too early. */
    private boolean sweepOne() {
        if (hasPending()) {
            (left.own.pending().firstTime() < right.own.pending().firstTime() ? left : right).continueFirst();
            return true;
        }
        long now = clock.now();
        long firstLeft = left.own.firstUnmatched();
        long firstRight = right.own.firstUnmatched();
        boolean leftDue = left.own.isClosed(firstLeft, now);
        if (right.own.isClosed(firstRight, now) && (!leftDue || firstRight <= firstLeft)) {
            right.releaseFirst();
            return true;
        }
        if (leftDue) {
            left.releaseFirst();
            return true;
        }
        return left.own.expireOne(now) || right.own.expireOne(now);
    }

    /** The join as one side sees it. */
    private final class Side<A, B> implements Operator<K, A> {
        private final JoinWindowBuffer<K, A> own;
        private final JoinWindowBuffer<K, B> other;
        private final BiFunction<A, B, O> joiner;
        private final Downstream<K, A> late;

        Side(
                JoinWindowBuffer<K, A> own,
                JoinWindowBuffer<K, B> other,
                BiFunction<A, B, O> joiner,
                Downstream<K, A> late) {
            this.own = own;
            this.other = other;
            this.joiner = joiner;
            this.late = late;
        }

        @Override
        public void accept(StreamRecord<K, A> record) {
            long now = clock.observe(record.timestamp());
            sweep.run();
            K key = record.key();
            if (record.value() == null) {
                context.drop("null-value");
            } else if (key == null && own.spec().emitsUnmatched()) {
                forwardUnmatched(record);
            } else if (key == null) {
                context.drop("null-key");
            } else if (own.isClosed(record.timestamp(), now)) {
                context.dropLate(record);
                late.forward(record);
            } else {
                join(own.serialize(key), record);
            }
        }

        private void join(byte[] key, StreamRecord<K, A> record) {
            long arrival = own.nextSequence() + other.nextSequence();
            byte[] rowKey = own.add(key, record);
            boolean queued = hasPending();
            List<BufferedRow<B>> page = queued ? List.of() : candidates(key, record, TimerQueue.NO_VALUE);
            page.forEach(row -> forwardPair(record, row));
            if (page.isEmpty()) {
                own.awaitMatch(rowKey, record.timestamp());
            }
            if (queued || page.size() == JoinWindowBuffer.PAGE) {
                own.pending().add(arrival, rowKey, queued ? TimerQueue.NO_VALUE : lastKey(page));
                origins.put(arrival, record.origin());
                sweep.runLater();
            }
        }

        /** Forwards the next page of matches of this side's first pending record. */
        void continueFirst() {
            TimerQueue.Item item = Objects.requireNonNull(own.pending().first());
            byte[] rowKey = item.subject();
            long storedByOtherSide = item.time() - WindowKeys.window(rowKey).end();
            List<BufferedRow<B>> page = List.of();
            try {
                StreamRecord<K, A> stored = own.record(rowKey);
                byte[] after = own.pending().value(item);
                if (stored != null && after != null) {
                    StreamRecord<K, A> record = stored.withOrigin(origins.get(item.time()));
                    page = candidates(WindowKeys.key(rowKey), record, after);
                    for (BufferedRow<B> row : page) {
                        if (WindowKeys.window(row.key()).end() < storedByOtherSide) {
                            own.markMatched(rowKey, record.timestamp());
                            forwardPair(record, row);
                        }
                    }
                }
            } catch (Exception e) {
                context.fail(null, Phase.PROCESSING, e);
            }
            if (page.size() == JoinWindowBuffer.PAGE) {
                own.pending().add(item.time(), rowKey, lastKey(page));
            } else {
                own.pending().remove(item);
                origins.remove(item.time());
            }
        }

        private List<BufferedRow<B>> candidates(byte[] key, StreamRecord<K, A> record, byte[] after) {
            long time = record.timestamp();
            return other.page(
                    key, time - own.spec().behind(), Times.plus(time, own.spec().ahead()), after);
        }

        private byte[] lastKey(List<BufferedRow<B>> page) {
            return page.get(page.size() - 1).key();
        }

        private void forwardPair(StreamRecord<K, A> record, BufferedRow<B> row) {
            other.markMatched(row.key(), row.timestamp());
            // A pair that fails must not cost the record its other matches.
            try {
                O result = joiner.apply(record.value(), other.value(row));
                results.forward(record.withValue(result).withTimestamp(Math.max(record.timestamp(), row.timestamp())));
            } catch (Exception e) {
                context.fail(record, Phase.PROCESSING, e);
            }
        }

        void releaseFirst() {
            try {
                StreamRecord<K, A> record = own.releaseFirst();
                if (record != null) {
                    forwardUnmatched(record);
                }
            } catch (Exception e) {
                context.fail(null, Phase.PROCESSING, e);
            }
        }

        private void forwardUnmatched(StreamRecord<K, A> record) {
            results.forward(record.withValue(joiner.apply(record.value(), null)));
        }
    }
}
