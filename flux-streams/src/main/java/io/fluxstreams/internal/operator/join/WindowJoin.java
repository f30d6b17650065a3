package io.fluxstreams.internal.operator.join;

import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.operator.PagedSweep;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.plan.Phase;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.record.StreamRecord;
import java.util.function.BiFunction;

/**
 * Joins two streams within a window. Each record is kept, and matched against those that the other side has kept. One
 * that needs a result without a match is held until its window closes, and time downstream waits for it.
 */
public final class WindowJoin<K, L, R, O> implements Operator<K, Object>, EventClock.Listener {
    /** Where the results go, and each side's late records. */
    public record Outlets<K, L, R, O>(
            Downstream<K, O> results, Downstream<K, L> lateLeft, Downstream<K, R> lateRight) {}

    private final OperatorContext context;
    private final Downstream<K, O> results;
    private final Face<L, R> left;
    private final Face<R, L> right;
    private final PagedSweep sweep;
    private final EventClock clock;

    public WindowJoin(
            OperatorContext context,
            JoinWindowBuffer.Spec<K, L> leftSpec,
            JoinWindowBuffer.Spec<K, R> rightSpec,
            BiFunction<? super L, ? super R, ? extends O> joiner,
            Outlets<K, L, R, O> outlets) {
        JoinWindowBuffer<K, L> lefts = new JoinWindowBuffer<>(context, leftSpec);
        JoinWindowBuffer<K, R> rights = new JoinWindowBuffer<>(context, rightSpec);
        this.context = context;
        this.results = outlets.results();
        this.left = new Face<>(lefts, rights, joiner::apply, outlets.lateLeft());
        this.right = new Face<>(rights, lefts, (own, other) -> joiner.apply(other, own), outlets.lateRight());
        this.sweep = new PagedSweep(context, this::sweepOne);
        this.clock = context.clock(this);
    }

    @Override
    public void accept(StreamRecord<K, Object> record) {
        throw new IllegalStateException("Each side of a join has its own input");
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
    public void onEventTime(long now) {
        sweep.run();
    }

    @Override
    public boolean holdsWatermark() {
        return left.own.spec().kept() || right.own.spec().kept();
    }

    @Override
    public long watermarkHold() {
        return Math.min(left.own.firstUnmatched(), right.own.firstUnmatched());
    }

    @Override
    public long deadline() {
        return Math.min(left.own.closesAt(left.own.firstUnmatched()), right.own.closesAt(right.own.firstUnmatched()));
    }

    /** Releases come before deletions, so a record is still there when its turn comes. */
    private boolean sweepOne() {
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
    private final class Face<A, B> implements Operator<K, A> {
        private final JoinWindowBuffer<K, A> own;
        private final JoinWindowBuffer<K, B> other;
        private final BiFunction<A, B, O> joiner;
        private final Downstream<K, A> late;

        Face(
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
            A value = record.value();
            if (value == null) {
                context.drop("null-value");
            } else if (key == null && own.spec().kept()) {
                forwardUnmatched(record);
            } else if (key == null) {
                context.drop("null-key");
            } else if (own.isClosed(record.timestamp(), now)) {
                context.drop("late");
                late.forward(record);
            } else {
                join(key, value, record);
            }
        }

        private void join(K key, A value, StreamRecord<K, A> record) {
            long time = record.timestamp();
            byte[] rowKey = own.add(key, record);
            long from = time - own.spec().behind();
            long to = Times.plus(time, own.spec().ahead());
            boolean matched = other.match(key, from, to, (row, otherTime) -> {
                // A pair that fails must not cost the record its other matches.
                try {
                    O result = joiner.apply(value, other.value(row));
                    results.forward(record.withValue(result).withTimestamp(Math.max(time, otherTime)));
                } catch (RuntimeException e) {
                    context.fail(record, Phase.PROCESSING, e);
                }
            });
            if (!matched) {
                own.awaitMatch(rowKey, time);
            }
        }

        void releaseFirst() {
            try {
                StreamRecord<K, A> record = own.releaseFirst();
                if (record != null) {
                    forwardUnmatched(record);
                }
            } catch (RuntimeException e) {
                context.fail(null, Phase.PROCESSING, e);
            }
        }

        private void forwardUnmatched(StreamRecord<K, A> record) {
            results.forward(record.withValue(joiner.apply(record.value(), null)));
        }
    }
}
