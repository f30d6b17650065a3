package io.fluxstreams.internal.view;

import io.fluxstreams.internal.engine.Tables.Replica;
import io.fluxstreams.internal.store.Checkpoint;
import io.fluxstreams.internal.store.RowLayout;
import io.fluxstreams.state.Cursor;
import io.fluxstreams.state.Entry;
import io.fluxstreams.state.KeyRange;
import io.fluxstreams.state.Snapshot;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The first selected rows of one partition, all as of one checkpoint.
 *
 * @param last the key of the last row that was looked at, or null if the selection has no more
 * @param stale whether a standby gave it
 */
public record Page(List<SerializedRow> rows, byte @Nullable [] last, Checkpoint checkpoint, boolean stale) {
    /** Bounds the time of a read when most rows fall outside the selected windows. */
    private static final int MAX_EXAMINED = 50_000;

    /**
     * What to read. A page ends with the row that reaches either limit.
     *
     * @param stale whether a standby may answer
     * @param after the replica must have applied its inputs up to these offsets, or it is not ready
     */
    public record Request(
            String table,
            int partition,
            RowFilter filter,
            int maxRows,
            int maxBytes,
            boolean stale,
            Map<TopicPartition, Long> after) {
        public Request(String table, int partition, RowFilter filter, int maxRows, int maxBytes, boolean stale) {
            this(table, partition, filter, maxRows, maxBytes, stale, Map.of());
        }

        /** Asks a partition's owner for no rows, and so only whether it has reached the offsets. */
        static Request probe(String table, int partition, Map<TopicPartition, Long> after) {
            return new Request(table, partition, new RowFilter(List.of(), null, 0, Long.MAX_VALUE), 1, 1, false, after);
        }
    }

    /** Reads from a local store, and may block on its disk. */
    static Page read(Replica replica, Request request) {
        try (Snapshot snapshot = replica.store().snapshot()) {
            Checkpoint checkpoint = Objects.requireNonNull(Checkpoint.of(snapshot), "a replica's checkpoint");
            Collector collector = new Collector(request);
            List<KeyRange> ranges = request.filter().ranges();
            for (int i = 0; i < ranges.size() && collector.last == null; i++) {
                collector.read(snapshot, ranges.get(i));
            }
            return new Page(collector.rows, collector.last, checkpoint, replica.standby());
        }
    }

    private static final class Collector {
        private final Request request;
        private final List<SerializedRow> rows = new ArrayList<>();
        private long bytes;
        private int examined;
        private byte @Nullable [] last;

        Collector(Request request) {
            this.request = request;
        }

        void read(Snapshot snapshot, KeyRange range) {
            byte[] first = RowFilter.start(range);
            if (range.equals(RowFilter.singleKey(first))) {
                byte[] stored = snapshot.get(first);
                if (stored != null) {
                    add(first, stored);
                }
                return;
            }
            try (Cursor cursor = snapshot.scan(range)) {
                for (Entry entry = cursor.next(); entry != null; entry = last == null ? cursor.next() : null) {
                    add(entry.key(), entry.value());
                }
            }
        }

        private void add(byte[] key, byte[] stored) {
            if (request.filter().matchesWindow(key)) {
                SerializedRow row = new SerializedRow(
                        key, RowLayout.value(stored), RowLayout.timestamp(stored), SerializedRow.NO_OFFSET);
                rows.add(row);
                bytes += row.estimatedBytes();
            }
            if (++examined >= MAX_EXAMINED || rows.size() >= request.maxRows() || bytes >= request.maxBytes()) {
                last = key;
            }
        }
    }
}
