package io.fluxstreams.internal.operator.join;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.format.ValueFormat;
import io.fluxstreams.internal.plan.Downstream;
import io.fluxstreams.internal.plan.Operator;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.plan.PagedSweep;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.store.WindowKeys;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.internal.time.TimerQueue;
import io.fluxstreams.record.StreamRecord;
import org.apache.kafka.common.serialization.Serde;

/**
 * Holds records until stream time is a grace period past them, and passes them on in timestamp order. Those that are
 * further behind than that, or have a null key, pass at once.
 *
 * <p>Values are in the format {@link ValueFormat#GRACE_BUFFER}. The {@link TimerQueue} {@code 0x01} has the rows of
 * {@link BufferedRecordCodec}, each with a {@link WindowKeys} key as the subject, whose start is the timestamp and whose end
 * is the sequence number.
 */
public final class GraceBuffer<K, V> implements Operator<K, V>, EventClock.Listener {
    private static final int WAITING = 1;

    private final OperatorContext context;
    private final Downstream<K, V> downstream;
    private final long grace;
    private final boolean holdsTombstones;
    private final BufferedRecordCodec<K, V> records;
    private final TimerQueue<byte[]> waiting;
    private final PagedSweep sweep;
    private final EventClock clock;

    /** Without {@code holdsTombstones}, records with a null value pass at once too. */
    public GraceBuffer(
            OperatorContext context,
            StoreSpec<byte[]> spec,
            Serde<K> keys,
            Serde<V> values,
            long grace,
            boolean holdsTombstones) {
        CachedStore<byte[]> store = context.store(spec);
        this.context = context;
        this.downstream = context.downstream();
        this.grace = grace;
        this.holdsTombstones = holdsTombstones;
        this.records = new BufferedRecordCodec<>(store, keys, values);
        this.waiting = new TimerQueue<>(store, WAITING);
        this.sweep = new PagedSweep(context, this::releaseOne);
        this.clock = context.clock(this);
    }

    @Override
    public void start() {
        sweep.runLater();
    }

    @Override
    public void accept(StreamRecord<K, V> record) {
        long now = clock.observe(record.timestamp());
        K key = record.key();
        try {
            if (key == null || (record.value() == null && !holdsTombstones) || record.timestamp() < now - grace) {
                downstream.forward(record);
            } else {
                byte[] subject = WindowKeys.encode(records.key(key), record.timestamp(), records.nextSequence());
                waiting.add(record.timestamp(), subject, records.row(record));
            }
        } catch (Exception e) {
            context.fail(record, Phase.PROCESSING, e);
        }
        sweep.run();
    }

    @Override
    public void onEventTime(long now) {
        sweep.run();
    }

    @Override
    public boolean holdsWatermark() {
        return true;
    }

    @Override
    public long watermarkHold() {
        return waiting.firstTime();
    }

    @Override
    public long deadline() {
        return Times.plus(watermarkHold(), grace);
    }

    private boolean releaseOne() {
        TimerQueue.Item item = waiting.first();
        if (item == null || item.time() > clock.now() - grace) {
            return false;
        }
        byte[] row = waiting.value(item);
        waiting.remove(item);
        try {
            if (row != null) {
                downstream.forward(records.record(WindowKeys.key(item.subject()), row, item.time()));
            }
        } catch (Exception e) {
            context.fail(null, Phase.PROCESSING, e);
        }
        return true;
    }
}
