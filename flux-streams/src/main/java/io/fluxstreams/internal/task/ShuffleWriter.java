package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.RepartitionFormat;
import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.plan.OperatorContext;
import io.fluxstreams.internal.plan.Stage;
import io.fluxstreams.internal.time.EventClock;
import java.util.OptionalLong;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/** The writing end of a repartition topic: records to the partition of their key, and markers of time to all. */
final class ShuffleWriter implements OperatorContext.Shuffle {
    /** Markers go from every task to every partition, so beyond this many partitions they are sent less often. */
    private static final int PARTITIONS_PER_INTERVAL = 32;

    private final Stage.Input topic;
    private final int partition;
    private final OutputBuffer output;
    private final ProcessingTimers timers;
    private final @Nullable OperatorClock clock;
    private final long interval;
    private final long idleAfter;

    private long announcedTime = EventClock.UNKNOWN;
    private long nextAnnouncement = Long.MIN_VALUE;

    /** Until the first announcement it is unknown what downstream believes, and idle is the worse case. */
    private int announcedIdleIn = Integer.MAX_VALUE;

    /** The clock is null if nothing downstream uses time. */
    ShuffleWriter(
            Stage.Input topic,
            int partition,
            OutputBuffer output,
            ProcessingTimers timers,
            @Nullable OperatorClock clock,
            TaskSettings settings) {
        this.topic = topic;
        this.partition = partition;
        this.output = output;
        this.timers = timers;
        this.clock = clock;
        this.interval = Times.millis(
                settings.markerInterval().multipliedBy(Math.max(1, topic.partitions() / PARTITIONS_PER_INTERVAL)));
        this.idleAfter = Times.millis(settings.idleAfter());
    }

    @Override
    public String topic() {
        return topic.topic();
    }

    @Override
    public void send(byte @Nullable [] key, byte @Nullable [] value, long timestamp, @Nullable Headers headers) {
        wake();
        int target = key == null ? partition % topic.partitions() : OutputRecord.partitionOf(key, topic.partitions());
        byte[] wrapped = RepartitionFormat.wrap(value, topic.accumulators());
        output.add(new OutputRecord(topic.topic(), target, timestamp, key, wrapped, headers));
        observe(timestamp);
    }

    /** Notes the timestamp of a record that is in the topic. */
    void observe(long timestamp) {
        if (clock != null) {
            clock.observe(timestamp);
        }
    }

    /** The greatest timestamp in the topic from this task, if no announcement has come so far. */
    OptionalLong unannounced() {
        return clock != null && clock.observed() > announcedTime
                ? OptionalLong.of(clock.observed())
                : OptionalLong.empty();
    }

    /** Announces that the task is not idle; false if downstream knows that already. */
    boolean wake() {
        boolean idle = clock != null && announcedIdleIn != RepartitionFormat.ACTIVE;
        if (idle) {
            announce(announcedTime, RepartitionFormat.ACTIVE, timers.now());
        }
        return idle;
    }

    /** Announces what has changed, if that is due, and gives the time at which to ask again. */
    long tick(long now, IdleConditions conditions) {
        if (clock == null) {
            return ProcessingTimers.NEVER;
        }
        long idleAt = Times.plus(clock.quietSince(now), idleAfter);
        boolean mayIdle = conditions.live() && conditions.caughtUp() && clock.upstreamIdle();
        int idleIn = mayIdle && now >= idleAt ? conditions.generation() : RepartitionFormat.ACTIVE;
        long time = Math.max(announcedTime, Math.min(clock.now(), clock.heldAt()));
        if (time != announcedTime || idleIn != announcedIdleIn) {
            // A task that is stopping has no later chance, and its successor may be long in coming.
            if (now < nextAnnouncement && conditions.live()) {
                return nextAnnouncement;
            }
            announce(time, idleIn, now);
        }
        return mayIdle && now < idleAt ? idleAt : ProcessingTimers.NEVER;
    }

    private void announce(long time, int idleIn, long now) {
        byte[] marker = RepartitionFormat.encode(new RepartitionFormat.Marker(partition, time, idleIn));
        for (int target = 0; target < topic.partitions(); target++) {
            // Stamped with its own time, a marker waits for the earlier records of the reader's other inputs.
            output.add(new OutputRecord(topic.topic(), target, Math.max(0, time), null, marker, null));
        }
        announcedTime = time;
        announcedIdleIn = idleIn;
        nextAnnouncement = Times.plus(now, interval);
    }
}
