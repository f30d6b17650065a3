package io.fluxstreams.internal.time;

import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.format.Watermark;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoredRow;
import java.nio.LongBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;

/**
 * The latest watermark of each task that writes one repartition topic.
 *
 * <p>Stored under the key {@code watermarks}: for each upstream partition its time, bound, position, date, generation
 * and status. Release 0.1.0 stored each one's time and a generation under {@code upstreams}.
 */
public final class InputWatermarks {
    private static final byte[] KEY = "watermarks".getBytes(StandardCharsets.UTF_8);
    private static final byte[] FIRST_KEY = "upstreams".getBytes(StandardCharsets.UTF_8);
    private static final int FIELDS = 6;

    private final String upstreamTopic;
    private final CachedStore<long[]> store;
    private final DateHistory dates;
    private final boolean feedback;
    private final Watermark[] latest;

    /** Each task's bound, raised by what its proofs of idleness have released. */
    private final long[] bounds;

    private long greatestTime = Watermark.UNKNOWN;
    private int generation;
    private boolean changed;

    InputWatermarks(String upstreamTopic, CachedStore<long[]> store, int count, boolean feedback, DateHistory dates) {
        this.upstreamTopic = upstreamTopic;
        this.store = store;
        this.dates = dates;
        this.feedback = feedback;
        this.latest = new Watermark[count];
        this.bounds = new long[count];
        long[] first = row(FIRST_KEY);
        long[] row = row(KEY);
        for (int i = 0; i < count; i++) {
            int at = FIELDS * i;
            latest[i] = at < row.length
                    ? new Watermark(
                            i,
                            row[at],
                            row[at + 1],
                            row[at + 2],
                            row[at + 3],
                            (int) row[at + 4],
                            Watermark.Status.of((int) row[at + 5]))
                    : Watermark.ofTime(i, 2 * i < first.length ? first[2 * i] : Watermark.UNKNOWN);
            bounds[i] = latest[i].bound();
            greatestTime = Math.max(greatestTime, latest[i].time());
        }
    }

    /** The number of upstream tasks. */
    public int count() {
        return latest.length;
    }

    public void accept(Watermark watermark) {
        int i = watermark.partition();
        // A partition that this plan lacks belongs to a newer one, which a rebalance is about to bring here.
        if (i < latest.length) {
            // A task's successor starts without its predecessor's time.
            latest[i] = new Watermark(
                    i,
                    Math.max(latest[i].time(), watermark.time()),
                    watermark.bound(),
                    watermark.position(),
                    watermark.date(),
                    watermark.generation(),
                    watermark.status());
            // It may be lower than the last, if that followed timestamps which were wrong.
            bounds[i] = Math.max(latest[i].time(), watermark.bound());
            greatestTime = Math.max(greatestTime, watermark.time());
            release(i);
            changed = true;
        }
    }

    /** The lowest position that an upstream task's latest watermark allows it to send. */
    public long position(int upstream) {
        return latest[upstream].promisedPosition();
    }

    /**
     * Below which position an upstream task will send nothing more, as far as its proof of having caught up shows.
     * {@link EventClock#NEVER} while that proof is current, so that live records flow as they arrive.
     */
    public long releasedPosition(int upstream) {
        return isCaughtUp(upstream)
                ? EventClock.NEVER
                : Times.plus(dates.seenBy(dateOf(upstream)).position(), 1);
    }

    /** Whether every upstream task has a current proof that it has caught up. */
    public boolean allCaughtUp() {
        return IntStream.range(0, latest.length).allMatch(this::isCaughtUp);
    }

    /** The earliest date among the upstream tasks' proofs. */
    public long date() {
        return IntStream.range(0, latest.length).mapToLong(this::dateOf).min().orElseThrow();
    }

    boolean allIdle() {
        return IntStream.range(0, latest.length).allMatch(this::isIdle);
    }

    /** The lowest bound among the upstream tasks that hold results back, or {@link EventClock#NEVER}. */
    long heldBound() {
        long lowest = EventClock.NEVER;
        for (int i = 0; i < latest.length; i++) {
            if (latest[i].status() == Watermark.Status.HELD) {
                lowest = Math.min(lowest, bounds[i]);
            }
        }
        return lowest;
    }

    /** How far a clock that follows this topic may go. */
    public long bound() {
        return bounds[slowest()];
    }

    /** The partition that an upstream task reads. */
    public TopicPartition partitionOf(int upstream) {
        return new TopicPartition(upstreamTopic, upstream);
    }

    TopicPartition slowestPartition() {
        return partitionOf(slowest());
    }

    long greatestTime() {
        return greatestTime;
    }

    long greatestBound() {
        return Arrays.stream(bounds).max().orElseThrow();
    }

    /** Applies the proofs of idleness to what has been dated since. */
    void update(int currentGeneration) {
        generation = currentGeneration;
        for (int i = 0; i < latest.length; i++) {
            release(i);
        }
    }

    void save() {
        if (changed) {
            changed = false;
            LongBuffer row = LongBuffer.allocate(FIELDS * latest.length);
            for (Watermark watermark : latest) {
                row.put(watermark.time())
                        .put(bounds[watermark.partition()])
                        .put(watermark.position())
                        .put(watermark.date())
                        .put(watermark.generation())
                        .put(watermark.status().code);
            }
            store.update(store.entry(KEY), row.array(), OutputRecord.NO_TIMESTAMP);
        }
    }

    private void release(int upstream) {
        if (isIdle(upstream)) {
            bounds[upstream] =
                    Math.max(bounds[upstream], dates.seenBy(dateOf(upstream)).time());
        }
    }

    private boolean isIdle(int upstream) {
        return latest[upstream].status() == Watermark.Status.IDLE && dateOf(upstream) != Watermark.UNKNOWN;
    }

    /** In a cycle, tasks that wait for each other are behind for that reason alone, so there only the date counts. */
    private boolean isCaughtUp(int upstream) {
        return (feedback || latest[upstream].status() != Watermark.Status.BEHIND) && !dates.hasLapsed(dateOf(upstream));
    }

    /** Dates are comparable only within a generation, since the set of source topics can change between two. */
    private long dateOf(int upstream) {
        return latest[upstream].generation() == generation ? latest[upstream].date() : Watermark.UNKNOWN;
    }

    private int slowest() {
        int slowest = 0;
        for (int i = 1; i < bounds.length; i++) {
            if (bounds[i] < bounds[slowest]) {
                slowest = i;
            }
        }
        return slowest;
    }

    private long[] row(byte[] key) {
        StoredRow<long[]> stored = store.get(key);
        return stored == null ? new long[0] : stored.value();
    }
}
