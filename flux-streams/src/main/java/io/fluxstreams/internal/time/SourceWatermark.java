package io.fluxstreams.internal.time;

import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.format.Watermark;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** How far a task has come in one partition of a source topic, and up to which date that is proven to be all. */
public final class SourceWatermark {
    private final TopicPartition partition;
    private final DateHistory dates;
    private final long idleAfter;

    private long lastTimestamp = Watermark.UNKNOWN;
    private long previousTimestamp = Watermark.UNKNOWN;
    private boolean hadRecord;
    private long quietSince = Long.MIN_VALUE;

    /** A timestamp that is evidence of progress. One odd record is not, since a filter may be there to drop it. */
    private long time = Watermark.UNKNOWN;

    private long released = Watermark.UNKNOWN;
    private long date = Watermark.UNKNOWN;
    private long provenAt = Long.MIN_VALUE;
    private long idleDate = Watermark.UNKNOWN;

    /** End offsets that the task has yet to reach. Under steady traffic it never reaches the latest. */
    private @Nullable EndOffsets unreached;

    SourceWatermark(TopicPartition partition, DateHistory dates, long idleAfter) {
        this.partition = partition;
        this.dates = dates;
        this.idleAfter = idleAfter;
    }

    public void observe(long timestamp) {
        previousTimestamp = lastTimestamp;
        lastTimestamp = timestamp;
        hadRecord = true;
    }

    /**
     * Compares the task's offset with the brokers' latest answer.
     *
     * @param now on the monotonic clock
     */
    public void update(long offset, @Nullable EndOffsets latest, long now, long wallClock) {
        if (hadRecord) {
            hadRecord = false;
            quietSince = now;
            long steady = Math.min(lastTimestamp, previousTimestamp);
            time = steady <= wallClock ? steady : time;
        }
        if (unreached == null || reaches(offset, unreached)) {
            unreached = latest;
        }
        if (latest != null && reaches(offset, latest)) {
            unreached = null;
        }
    }

    /**
     * How far a clock may go that has other inputs too. A consumer that hears nothing from one broker cannot tell that
     * from a quiet partition, so this partition releases only what the task had seen when it was proven to be idle.
     */
    public long bound() {
        return Math.max(time, released);
    }

    public InputProgress progress(long position, long furthestPosition, boolean behind) {
        return new InputProgress(position, lastTimestamp, furthestPosition, time, date, provenAt, behind);
    }

    void release() {
        released = Math.max(released, dates.seenBy(idleDate).time());
    }

    private boolean reaches(long offset, EndOffsets ends) {
        if (offset < ends.ends().getOrDefault(partition, Long.MAX_VALUE)) {
            return false;
        }
        date = ends.earlierDate();
        provenAt = ends.requestedAt();
        // After a break in contact, producers first have to send what they have held.
        if (provenAt >= Times.plus(Math.max(quietSince, ends.inContactSince()), idleAfter)) {
            idleDate = date;
        }
        return true;
    }
}
