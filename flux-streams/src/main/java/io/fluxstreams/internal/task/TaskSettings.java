package io.fluxstreams.internal.task;

import io.fluxstreams.error.ErrorPolicy;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What tunes every task of an application.
 *
 * @param commitInterval the longest that an epoch stays open under a backlog
 * @param commitSpacing the shortest time between two epochs of a task that has caught up
 * @param maxRecordBytes the size of key, value and headers beyond which a record cannot be written
 * @param markerInterval the shortest time between two announcements of time across a repartition
 * @param idleAfter how long a caught-up task stays quiet before it stops holding back downstream time
 * @param idleTimeout how long a caught-up task stays quiet before its time follows the wall clock; null for never
 * @param maxFuture how far a timestamp may lie ahead of the wall clock; null for any distance
 */
public record TaskSettings(
        Duration commitInterval,
        Duration commitSpacing,
        int maxRecordBytes,
        ErrorPolicy errorPolicy,
        Duration markerInterval,
        Duration idleAfter,
        @Nullable Duration idleTimeout,
        @Nullable Duration maxFuture) {}
