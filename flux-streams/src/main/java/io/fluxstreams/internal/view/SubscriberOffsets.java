package io.fluxstreams.internal.view;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What one subscriber has been sent: every change below its offsets, unless a later one supersedes it, and whatever the
 * pages of its snapshot already showed. One phase of its {@link TableSubscription} at a time touches it.
 */
final class SubscriberOffsets {
    final long topic;
    final RowFilter filter;
    final long[] offsets;
    long asOf;

    /** The offsets that the changelog must be read to before the subscriber is told that it is ready. */
    long @Nullable [] readyAt;

    private final int selection;

    /** By partition, the offset at which each span of keys was read, under the span's first key. */
    private final Map<Integer, NavigableMap<byte[], Long>> pages = new HashMap<>();

    private final long[] newestPage;

    SubscriberOffsets(long topic, RowFilter filter, long asOf, long[] offsets) {
        this.topic = topic;
        this.filter = filter;
        this.selection = filter.fingerprint();
        this.asOf = asOf;
        this.offsets = offsets.clone();
        this.newestPage = new long[offsets.length];
    }

    /** Notes that a snapshot shows the keys from {@code first} on as of an offset, until a later page takes over. */
    void notePage(int partition, byte[] first, long offset) {
        NavigableMap<byte[], Long> spans =
                pages.computeIfAbsent(partition, key -> new TreeMap<>(Arrays::compareUnsigned));
        offsets[partition] = spans.isEmpty() ? offset : Math.min(offsets[partition], offset);
        newestPage[partition] = Math.max(newestPage[partition], offset);
        if (spans.isEmpty() || spans.lastEntry().getValue() != offset) {
            spans.put(first, offset);
        }
    }

    /** Whether a change at or beyond the offsets is selected, and is news. */
    boolean wants(int partition, SerializedRow change) {
        if (!filter.matches(change.key())) {
            return false;
        }
        NavigableMap<byte[], Long> spans = change.offset() < newestPage[partition] ? pages.get(partition) : null;
        Map.Entry<byte[], Long> page = spans == null ? null : spans.floorEntry(change.key());
        return page == null || change.offset() >= page.getValue();
    }

    /** Whether nothing but its offsets and a span of keys decides what the subscriber is sent next. */
    boolean isOrdinary() {
        return readyAt == null && filter.keys() == null && ChangelogTopic.reached(offsets, newestPage);
    }

    /** Moves to where a delivery that was made for another subscriber ends. */
    void advance(ResumeToken end) {
        for (int partition = 0; partition < offsets.length; partition++) {
            advance(partition, end.offsets()[partition]);
        }
        asOf = Math.max(asOf, end.asOf());
    }

    void advance(int partition, long offset) {
        offsets[partition] = Math.max(offsets[partition], offset);
        if (!pages.isEmpty() && offsets[partition] >= newestPage[partition]) {
            pages.remove(partition);
        }
    }

    /** Whether the subscriber is to be told now that it is ready, given how far the changelog has been read. */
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

    EventBatch deliver(List<SerializedRow> changes, boolean ready) {
        return new EventBatch(null, changes, ready, position(asOf));
    }

    ResumeToken position(long latest) {
        return new ResumeToken(topic, selection, Math.min(asOf, latest), offsets.clone());
    }
}
