package io.fluxstreams.internal.time;

import io.fluxstreams.internal.format.Times;
import io.fluxstreams.internal.format.Watermark;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Decides what a task announces to the readers of one repartition topic, and when. */
public final class WatermarkEmitter {
    /**
     * The repartition topic.
     *
     * @param partition the partition number of the task that writes it
     * @param ordered whether its readers wait for positions
     * @param followsSource whether records reach it with their sources' timestamps, or later ones. Its bound can then
     *     follow the sources even while nothing is sent
     * @param inputs the progress in the inputs that feed it
     */
    public record Target(
            String topic,
            int partition,
            int partitions,
            boolean ordered,
            boolean followsSource,
            Supplier<InputProgress> inputs,
            Consumer<Watermark> send) {}

    private final Target target;
    private final OperatorClock clock = new OperatorClock(now -> {}, null);
    private final long interval;
    private final long idleAfter;

    private @Nullable Watermark announced;
    private long nextAnnouncement = Long.MIN_VALUE;
    private long sent;
    private boolean upToDate;
    private boolean hasSent;
    private long sourceTime = Watermark.UNKNOWN;
    private long quietSince = Long.MIN_VALUE;

    WatermarkEmitter(Target target, TimeSettings settings) {
        this.target = target;
        this.interval = settings.intervalFor(target.partitions());
        this.idleAfter = settings.idleAfter();
    }

    /** The greatest timestamp sent, as far as upstream tasks and holds allow. */
    public OperatorClock clock() {
        return clock;
    }

    /** Notes the timestamp of a record that is in the topic. */
    public void observe(long timestamp) {
        hasSent = true;
        upToDate = false;
        clock.observe(timestamp);
    }

    String topic() {
        return target.topic();
    }

    /** How many watermarks it has sent. */
    long sent() {
        return sent;
    }

    /** Whether the readers have been told all that there is to tell. */
    boolean isUpToDate() {
        return upToDate;
    }

    /** The greatest timestamp in the topic from this task, if no watermark has come so far. */
    OptionalLong unannounced() {
        long time = announced == null ? Watermark.UNKNOWN : announced.time();
        return clock.observed() > time ? OptionalLong.of(clock.observed()) : OptionalLong.empty();
    }

    /** Announces what has changed, if that is due, and gives the time at which to call again. */
    long tick(TaskTime.Tick tick, boolean withEveryEpoch) {
        InputProgress inputs = target.inputs().get();
        if (hasSent || (target.followsSource() && inputs.sourceTime() != sourceTime)) {
            quietSince = tick.now();
        }
        hasSent = false;
        sourceTime = inputs.sourceTime();
        long idleAt = Times.plus(Math.max(quietSince, tick.activeSince()), idleAfter);
        boolean mayIdle = tick.running() && !inputs.behind() && clock.upstreamIdle();
        Watermark next = watermark(inputs, tick.generation(), mayIdle && inputs.provenAt() >= idleAt);
        if (!next.equals(announced)) {
            // A task that is stopping has no later chance, and its successor may be long in coming.
            boolean urgent = !tick.running()
                    || (withEveryEpoch && tick.sealing())
                    || (readersWait(next) && (tick.sealing() || tick.waiting()));
            if (tick.now() < nextAnnouncement && !urgent) {
                upToDate = false;
                return nextAnnouncement;
            }
            target.send().accept(next);
            sent++;
            announced = next;
            nextAnnouncement = Times.plus(tick.now(), interval);
        }
        upToDate = true;
        return mayIdle && next.status() != Watermark.Status.IDLE ? idleAt : EventClock.NEVER;
    }

    private boolean readersWait(Watermark next) {
        return target.ordered()
                && (next.status() == Watermark.Status.BEHIND
                        || announced == null
                        || announced.status() == Watermark.Status.BEHIND);
    }

    private Watermark watermark(InputProgress inputs, int generation, boolean idle) {
        long time = Math.max(
                announced == null ? Watermark.UNKNOWN : announced.time(), Math.min(clock.now(), clock.heldAt()));
        long bound = target.followsSource() ? Math.max(time, Math.min(clock.ceiling(), sourceTime)) : time;
        long position = inputs.position() == EventClock.NEVER ? inputs.lastPosition() : inputs.position();
        Watermark.Status active =
                clock.heldBound() == EventClock.NEVER ? Watermark.Status.CAUGHT_UP : Watermark.Status.HELD;
        Watermark.Status status = inputs.behind() ? Watermark.Status.BEHIND : idle ? Watermark.Status.IDLE : active;
        return new Watermark(target.partition(), time, bound, position, inputs.date(), generation, status);
    }
}
