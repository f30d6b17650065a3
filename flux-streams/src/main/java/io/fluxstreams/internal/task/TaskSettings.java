package io.fluxstreams.internal.task;

import io.fluxstreams.error.ErrorPolicy;
import io.fluxstreams.internal.lineage.FillOptions;
import io.fluxstreams.internal.time.TimeSettings;
import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What tunes every task of an application.
 *
 * @param commitInterval the longest that an epoch stays open under a backlog
 * @param commitSpacing the shortest time between two epochs of a task that has caught up
 * @param maxRecordBytes the size of key, value and headers beyond which a record cannot be written
 * @param maxFuture how far a timestamp may lie ahead of the wall clock; null for any distance
 * @param acceptedGaps the tables that may go on without stream records which they have missed
 * @param tracing null if it is off
 */
public record TaskSettings(
        Duration commitInterval,
        Duration commitSpacing,
        boolean exactlyOnce,
        int maxRecordBytes,
        ErrorPolicy errorPolicy,
        TimeSettings time,
        @Nullable Duration maxFuture,
        Set<String> acceptedGaps,
        @Nullable Tracing tracing) {

    public FillOptions fillOptions() {
        return new FillOptions(acceptedGaps, exactlyOnce);
    }

    /** The same without any of the delays that save commits, for the test driver. */
    public TaskSettings withoutDelays() {
        TimeSettings prompt = new TimeSettings(0, 0, time.idleTimeout(), time.ordered());
        return new TaskSettings(
                commitInterval,
                Duration.ZERO,
                exactlyOnce,
                maxRecordBytes,
                errorPolicy,
                prompt,
                maxFuture,
                acceptedGaps,
                tracing);
    }
}
