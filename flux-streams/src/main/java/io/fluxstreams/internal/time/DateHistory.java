package io.fluxstreams.internal.time;

import io.fluxstreams.internal.format.Watermark;
import java.util.Iterator;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What a task had seen by each recent date, and how old a proof may be before it lapses. */
final class DateHistory {
    private static final int MAX_DATES = 64;

    /** The greatest event time, and the furthest position, among what has reached the task. */
    record Seen(long time, long position) {
        static final Seen NOTHING = new Seen(Watermark.UNKNOWN, Watermark.UNKNOWN);
    }

    private final long lapse;
    private final NavigableMap<Long, Seen> seenByDate = new TreeMap<>();

    /** By date, when the task first learned that the sources had come that far. */
    private final NavigableMap<Long, Long> learnedAt = new TreeMap<>();

    private Seen dated = Seen.NOTHING;
    private @Nullable Seen undated;
    private long undatedSince;
    private long requiredDate = EventClock.NEVER;

    /** @param lapse for how many milliseconds the sources may be ahead of a proof */
    DateHistory(long lapse) {
        this.lapse = lapse;
    }

    /**
     * Takes in the latest answer of the brokers. Returns whether something new has been given a date.
     *
     * @param notBefore an answer to an earlier request says nothing about the present
     */
    boolean update(@Nullable EndOffsets ends, Seen seen, long now, long notBefore) {
        Seen before = dated;
        if (ends != null && undated != null && undatedSince <= ends.requestedAt()) {
            date(undated, ends);
        }
        if (undated == null && !seen.equals(dated)) {
            undated = seen;
            undatedSince = now;
            if (ends != null && now <= ends.requestedAt()) {
                date(seen, ends);
            }
        }
        updateRequiredDate(ends, now, notBefore);
        return !dated.equals(before);
    }

    private void updateRequiredDate(@Nullable EndOffsets ends, long now, long notBefore) {
        if (ends == null
                || ends.requestedAt() < Math.max(notBefore, ends.inContactSince())
                || now - ends.requestedAt() > 2 * lapse) {
            requiredDate = EventClock.NEVER;
            return;
        }
        if (requiredDate == EventClock.NEVER) {
            learnedAt.clear();
            requiredDate = ends.date();
        }
        learnedAt.putIfAbsent(ends.date(), now);
        while (!learnedAt.isEmpty() && now - learnedAt.firstEntry().getValue() >= lapse) {
            requiredDate = learnedAt.pollFirstEntry().getKey();
        }
    }

    /** Whether the task has seen something that only the next answer of the brokers can date. */
    boolean awaitsDate() {
        return undated != null || requiredDate == EventClock.NEVER;
    }

    boolean hasLapsed(long date) {
        return date < requiredDate;
    }

    /** What had reached the task by a date, or less. */
    Seen seenBy(long date) {
        Map.Entry<Long, Seen> entry = seenByDate.floorEntry(date);
        return entry == null ? Seen.NOTHING : entry.getValue();
    }

    private void date(Seen seen, EndOffsets ends) {
        seenByDate.put(ends.date(), seen);
        dated = seen;
        undated = null;
        if (seenByDate.size() > MAX_DATES) {
            // Every other date goes, so that a proof that was long on its way still finds an old one.
            Iterator<Long> dates = seenByDate.keySet().iterator();
            for (int i = 0; dates.hasNext(); i++) {
                dates.next();
                if (i % 2 == 1) {
                    dates.remove();
                }
            }
        }
    }
}
