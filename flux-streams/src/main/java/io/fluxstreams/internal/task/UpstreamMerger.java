package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.PendingWatermarks;
import io.fluxstreams.internal.format.RepartitionFormat;
import io.fluxstreams.internal.format.Watermark;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.MemoryBudget;
import io.fluxstreams.internal.store.StoredRow;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.internal.time.InputWatermarks;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.Objects;
import java.util.function.LongFunction;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Reads a partition of a repartition topic in order of position. Each upstream task writes in order, but the tasks go at
 * different speeds. So their records are sorted into one lane for each task, and the lanes are merged.
 *
 * <p>The topic itself is the buffer. A lane holds a bounded number of bytes. When the merge needs a record that lies
 * beyond what a full lane would have to take, that lane is <em>detached</em>: its records are passed over, and read
 * again once it has run empty. Writers therefore never wait for readers, and no shape of topology can deadlock.
 *
 * <p>The committed offset is that of the first record not taken. If later ones have been, the row {@code offsets} of the
 * time store has the committed offset and then, for each lane, its next offset and how many records it has taken of a
 * bundle there. A successor passes over those. It is one row, since a commit without a transaction can be cut short.
 */
final class UpstreamMerger implements InputPartition {
    private static final byte[] KEY = "offsets".getBytes(StandardCharsets.UTF_8);
    private static final long RECORD_OVERHEAD = 96;
    private static final long MIN_LANE_BYTES = 16 << 10;

    /** Larger lanes would save few seeks, and cost garbage collection. */
    private static final long MAX_LANE_BYTES = 8 << 20;

    /** Enough to put live records that arrive together in order. Beyond it, only what the merge needs is read. */
    private static final long READ_AHEAD_BYTES = 128 << 10;

    /** One upstream task's records. */
    private final class Lane {
        final int upstream;
        final Deque<InputRecord> records = new ArrayDeque<>();
        final BundleCursor cursor;
        long bytes;

        /** All of the lane's records before this offset have been queued or taken. */
        long nextOffset;

        /** Whether the reader has passed over none of its records, so that it can take the next that comes. */
        boolean attached = true;

        /** The lowest position that can follow the last record that was read for it. */
        long lastPosition;

        /** What the merge sorts by: the position of its first record, or the lowest that its next can have. */
        long sortKey;

        Lane(int upstream, long nextOffset, int taken) {
            this.upstream = upstream;
            this.cursor = new BundleCursor(nextOffset, taken);
            this.nextOffset = nextOffset;
            this.lastPosition = hasWatermark() ? watermarks.position(upstream) : Watermark.UNKNOWN;
        }

        boolean hasWatermark() {
            return upstream >= 0 && upstream < watermarks.count();
        }

        /** The offset of its first record that has not been taken, or less. */
        long offset() {
            InputRecord first = records.peek();
            return first != null ? first.offset() : attached ? Math.max(nextOffset, log.offset()) : nextOffset;
        }

        void updateSortKey() {
            InputRecord first = records.peek();
            if (inLogOrder) {
                sortKey = first == null && attached ? EventClock.NEVER : offset();
            } else if (first != null) {
                sortKey = positionOf(cursor.peek(first));
            } else if (!attached) {
                sortKey = lastPosition;
            } else {
                sortKey = hasWatermark()
                        ? Math.max(lastPosition, watermarks.releasedPosition(upstream))
                        : EventClock.NEVER;
            }
        }

        /** Among lanes with equal keys: first one with a record, then one that has some to read again. */
        int rank() {
            return !records.isEmpty() ? 0 : attached ? 2 : 1;
        }
    }

    private final LongFunction<InputQueue> open;
    private final InputWatermarks watermarks;
    private final CachedStore<long[]> store;
    private final MemoryBudget.Account account;
    private final boolean ordered;

    /** By upstream partition plus one. The first is for records that name no upstream task, as 0.1.0 wrote them. */
    private final Lane[] lanes;

    private InputQueue log;
    private long laneBytes = MIN_LANE_BYTES;
    private long queuedBytes;
    private boolean inLogOrder;
    private boolean hasStoredOffsets;
    private long frontier = Watermark.UNKNOWN;

    /** The lane of the record that {@link #peek} gave. */
    private @Nullable Lane current;

    /** The lane that the last seek was for. It is filled before anything else, so that every seek pays. */
    private @Nullable Lane filling;

    /**
     * Starts reading.
     *
     * @param taken how many records an earlier {@link RepartitionReader} has taken from a bundle at the offset
     * @param open reads the partition from an offset on
     * @param ordered false to give the records in the order of the log, though still without those taken earlier
     */
    UpstreamMerger(
            long offset,
            int taken,
            LongFunction<InputQueue> open,
            InputWatermarks watermarks,
            CachedStore<long[]> store,
            MemoryBudget.Account account,
            boolean ordered) {
        this.open = open;
        this.watermarks = watermarks;
        this.store = store;
        this.account = account;
        this.ordered = ordered;
        this.log = open.apply(offset);
        StoredRow<long[]> stored = store.get(KEY);
        hasStoredOffsets = stored != null;
        // Offsets that were stored with another committed offset belong to another topic or another commit.
        long[] row =
                stored != null && stored.value()[0] == offset ? stored.value() : new long[] {offset, offset, taken};
        int storedLanes = row.length / 2;
        lanes = new Lane[Math.max(watermarks.count() + 1, storedLanes)];
        for (int i = 0; i < lanes.length; i++) {
            // The records of an upstream task that is new to the plan have gone through the first lane so far.
            int at = i < storedLanes ? 1 + 2 * i : 1;
            lanes[i] = new Lane(i - 1, row[at], (int) row[at + 1]);
        }
        updateSortKeys();
    }

    /** Whether a task has left records taken beyond its committed offset, which only this class can pass over. */
    static boolean hasStoredOffsets(CachedStore<long[]> store) {
        return store.get(KEY) != null;
    }

    @Override
    public @Nullable InputRecord peek() {
        while (current == null) {
            InputRecord blocked = queuedBytes < READ_AHEAD_BYTES || filling != null ? readAhead(null) : null;
            Lane first = firstLane();
            if (first.records.isEmpty()) {
                blocked = readAhead(first);
                first = firstLane();
            }
            if (!first.records.isEmpty()) {
                current = first;
                break;
            }
            if (blocked == null && log.peek() != null) {
                // Another lane is first now.
                continue;
            }
            frontier = inLogOrder && first.sortKey != EventClock.NEVER ? Watermark.UNKNOWN : first.sortKey;
            if (first.sortKey == EventClock.NEVER) {
                frontier = log.frontier();
                return null;
            }
            boolean elsewhere = !first.attached || first.nextOffset > log.offset();
            if (elsewhere && (blocked != null || log.frontier() == EventClock.NEVER)) {
                seekFor(first);
            } else if (blocked != null) {
                detach(blocked);
            } else {
                return null;
            }
        }
        return current.cursor.peek(current.records.element());
    }

    @Override
    public void advance() {
        Lane lane = Objects.requireNonNull(current);
        current = null;
        if (lane.cursor.advance()) {
            long bytes = sizeOf(lane.records.remove());
            lane.bytes -= bytes;
            queuedBytes -= bytes;
        }
        if (lane.upstream == RepartitionFormat.NO_UPSTREAM && lane.records.isEmpty()) {
            updateSortKeys();
        } else {
            lane.updateSortKey();
        }
    }

    @Override
    public long frontier() {
        return frontier;
    }

    @Override
    public long offset() {
        return Arrays.stream(lanes).mapToLong(Lane::offset).min().orElseThrow();
    }

    @Override
    public boolean lags() {
        return log.lags() || (current == null && frontier != EventClock.NEVER);
    }

    @Override
    public long furthestPosition() {
        long furthest = Watermark.UNKNOWN;
        for (Lane lane : lanes) {
            if (!lane.records.isEmpty()) {
                furthest = Math.max(
                        furthest, Math.max(positionOf(lane.records.getFirst()), positionOf(lane.records.getLast())));
            }
        }
        return furthest;
    }

    @Override
    public @Nullable TopicPartition heldBy() {
        Lane first = firstLane();
        return first.records.isEmpty() && first.hasWatermark() && first.sortKey != EventClock.NEVER
                ? watermarks.partitionOf(first.upstream)
                : null;
    }

    @Override
    public void refresh() {
        account.setBusy(log.lags() || queuedBytes > 0);
        laneBytes = Math.max(MIN_LANE_BYTES, Math.min(MAX_LANE_BYTES, account.share() / watermarks.count()));
        updateSortKeys();
    }

    @Override
    public PendingWatermarks save(String topic, PendingWatermarks metadata) {
        long[] row = new long[1 + 2 * lanes.length];
        row[0] = offset();
        boolean needed = false;
        for (int i = 0; i < lanes.length; i++) {
            long next = lanes[i].offset();
            int taken = lanes[i].cursor.takenAt(next);
            row[1 + 2 * i] = next;
            row[2 + 2 * i] = taken;
            needed |= next != row[0] || taken > 0;
        }
        if (needed || hasStoredOffsets) {
            store.update(store.entry(KEY), needed ? row : null, OutputRecord.NO_TIMESTAMP);
        }
        hasStoredOffsets = needed;
        return needed ? metadata.withMergedAhead(topic) : metadata;
    }

    @Override
    public void close() {
        log.close();
        account.close();
    }

    /**
     * Sorts the records at hand into their lanes, until there are enough and the needed lane, if any, has one. Gives the
     * record whose lane was full, if that stopped it.
     */
    private @Nullable InputRecord readAhead(@Nullable Lane needed) {
        for (InputRecord record = log.peek(); record != null; record = log.peek()) {
            if (queuedBytes >= READ_AHEAD_BYTES && filling == null && (needed == null || !needed.records.isEmpty())) {
                return null;
            }
            Lane lane = laneOf(record);
            if (!lane.attached || record.offset() < lane.nextOffset) {
                log.advance();
            } else if (lane.bytes < laneBytes) {
                enqueue(lane, record);
            } else if (filling != null && filling.bytes < laneBytes) {
                detach(record);
            } else {
                filling = null;
                return record;
            }
        }
        if (!log.lags()) {
            filling = null;
        }
        return null;
    }

    private void enqueue(Lane lane, InputRecord record) {
        log.advance();
        lane.records.add(record);
        long bytes = sizeOf(record);
        lane.bytes += bytes;
        queuedBytes += bytes;
        lane.nextOffset = record.offset() + 1;
        lane.lastPosition = promisedBy(record);
        if (lane.records.size() == 1) {
            if (lane.upstream == RepartitionFormat.NO_UPSTREAM) {
                updateSortKeys();
            } else {
                lane.updateSortKey();
            }
        }
    }

    private void detach(InputRecord next) {
        Lane lane = laneOf(next);
        lane.attached = false;
        lane.nextOffset = next.offset();
        lane.lastPosition = promisedBy(new BundleCursor(0, 0).peek(next));
        log.advance();
    }

    private void seekFor(Lane needed) {
        long target = needed.nextOffset;
        for (Lane lane : lanes) {
            if (lane.attached) {
                lane.nextOffset = Math.max(lane.nextOffset, log.offset());
            }
            lane.attached = lane.nextOffset >= target;
        }
        log.close();
        log = open.apply(target);
        filling = needed;
        updateSortKeys();
    }

    private Lane firstLane() {
        Lane first = lanes[0];
        for (int i = 1; i < lanes.length; i++) {
            Lane lane = lanes[i];
            if (lane.sortKey < first.sortKey || (lane.sortKey == first.sortKey && lane.rank() < first.rank())) {
                first = lane;
            }
        }
        return first;
    }

    /** A record that names no upstream task keeps its place in the log, since any of the lanes could be its own. */
    private void updateSortKeys() {
        inLogOrder = !ordered || !lanes[0].records.isEmpty();
        for (Lane lane : lanes) {
            lane.updateSortKey();
        }
    }

    private Lane laneOf(InputRecord record) {
        int index = RepartitionFormat.upstream(record) + 1;
        return lanes[index < lanes.length ? index : 0];
    }

    /** Stays below {@link EventClock#NEVER}, which stands for a lane that holds nothing back. */
    private static long positionOf(InputRecord record) {
        return Math.min(RepartitionFormat.position(record), EventClock.NEVER - 1);
    }

    private static long promisedBy(InputRecord record) {
        Watermark watermark = RepartitionFormat.watermark(record);
        return watermark == null ? positionOf(record) : watermark.promisedPosition();
    }

    private static long sizeOf(InputRecord record) {
        return RECORD_OVERHEAD + OutputRecord.sizeOf(record.key(), record.value(), record.headers());
    }
}
