package io.fluxstreams.internal.view;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * How far one subscriber has got. It has been sent every change below {@link #offsets}, except superseded ones, and the
 * rows of its snapshot. Used by one phase of its {@link TableSubscription} at a time.
 */
final class SubscriberPosition {
    final long topic;
    final RowFilter filter;
    final long[] offsets;
    long asOf;

    /** The offsets that the changelog must be read to before the subscriber is told that it is ready. */
    long @Nullable [] readyAt;

    private final int fingerprint;

    /** For each partition, maps the start key of each snapshot page to the offset at which it was read. */
    private final Map<Integer, NavigableMap<byte[], Long>> pageOffsets = new HashMap<>();

    private final long[] newestPageOffset;

    SubscriberPosition(long topic, RowFilter filter, int fingerprint, long asOf, long[] offsets) {
        this.topic = topic;
        this.filter = filter;
        this.fingerprint = fingerprint;
        this.asOf = asOf;
        this.offsets = offsets.clone();
        this.newestPageOffset = new long[offsets.length];
    }

    /** Records that the keys from {@code startKey} up to the next page's start were read as of {@code offset}. */
    void recordSnapshotPage(int partition, byte[] startKey, long offset) {
        NavigableMap<byte[], Long> spans =
                pageOffsets.computeIfAbsent(partition, key -> new TreeMap<>(Arrays::compareUnsigned));
        offsets[partition] = spans.isEmpty() ? offset : Math.min(offsets[partition], offset);
        newestPageOffset[partition] = Math.max(newestPageOffset[partition], offset);
        if (spans.isEmpty() || spans.lastEntry().getValue() != offset) {
            spans.put(startKey, offset);
        }
    }

    /** Whether a change at or beyond the offsets matches the filter and was not already in the snapshot. */
    boolean needs(int partition, SerializedRow change) {
        if (!filter.matches(change.key())) {
            return false;
        }
        NavigableMap<byte[], Long> spans =
                change.offset() < newestPageOffset[partition] ? pageOffsets.get(partition) : null;
        Map.Entry<byte[], Long> page = spans == null ? null : spans.floorEntry(change.key());
        return page == null || change.offset() >= page.getValue();
    }

    /** Whether the next batch depends only on the offsets and a key range, so that other subscribers can use it too. */
    boolean canShareBatches() {
        return readyAt == null && filter.keys() == null && ChangelogTopic.reached(offsets, newestPageOffset);
    }

    /** Skips to the end of a batch that was built for another subscriber. */
    void advanceTo(ResumeToken end) {
        for (int partition = 0; partition < offsets.length; partition++) {
            advance(partition, end.offsets()[partition]);
        }
        asOf = Math.max(asOf, end.asOf());
    }

    void advance(int partition, long offset) {
        offsets[partition] = Math.max(offsets[partition], offset);
        if (!pageOffsets.isEmpty() && offsets[partition] >= newestPageOffset[partition]) {
            pageOffsets.remove(partition);
        }
    }

    /** Returns true once, when the changelog has been read to {@link #readyAt}. */
    boolean becomesReady(long[] read) {
        if (readyAt == null) {
            return false;
        }
        for (int partition = 0; partition < offsets.length; partition++) {
            if (Math.max(read[partition], offsets[partition]) < readyAt[partition]) {
                return false;
            }
        }
        readyAt = null;
        return true;
    }

    EventBatch toBatch(List<SerializedRow> changes, boolean ready) {
        return new EventBatch(null, changes, ready, resumeToken(asOf));
    }

    ResumeToken resumeToken(long latest) {
        return new ResumeToken(topic, fingerprint, Math.min(asOf, latest), offsets.clone());
    }
}
