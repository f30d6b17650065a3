package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.ReplayRequest;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** The replays that a task has been offered, and those among them that it has answered. It outlasts a rewind. */
final class ReplayInbox {
    /** Set on any thread. */
    volatile List<ReplayRequest> offered = List.of();

    /** The offsets of requests whose answers are sealed, until the offer shows that they have arrived. */
    final Set<Long> answered = new HashSet<>();
}
