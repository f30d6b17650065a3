package io.fluxstreams.internal.time;

import java.util.Collection;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * How far time must come in a task for the input that it had taken at one moment to have had its whole effect. Each
 * clock must reach the greatest time that it had seen, and the downstream tasks must be told.
 *
 * <p>A clock is not waited for beyond a result that is held back, since only later records release that. Nor is it
 * waited for beyond the wall clock, or one record from next year would keep the goal from being met under traffic.
 */
public final class TimeGoal {
    private final List<OperatorClock> clocks;
    private final long[] times;
    private final List<WatermarkEmitter> emitters;

    /** How many watermarks each emitter had sent when the clocks got there. Null until they have. */
    private long @Nullable [] sent;

    TimeGoal(Collection<OperatorClock> clocks, List<WatermarkEmitter> emitters, long wallClock) {
        this.clocks = List.copyOf(clocks);
        this.times = clocks.stream()
                .mapToLong(clock -> Math.min(clock.wanted(), wallClock))
                .toArray();
        this.emitters = emitters;
    }

    /** Ask only while no record is on its way between the task's operators. */
    public boolean isMet() {
        if (sent == null
                && IntStream.range(0, times.length).allMatch(i -> clocks.get(i).hasFollowed(times[i]))) {
            sent = emitters.stream().mapToLong(WatermarkEmitter::sent).toArray();
        }
        long[] before = sent;
        return before != null
                && IntStream.range(0, before.length)
                        .allMatch(i ->
                                emitters.get(i).isUpToDate() || emitters.get(i).sent() > before[i]);
    }
}
