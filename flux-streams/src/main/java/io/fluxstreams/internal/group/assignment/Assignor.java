package io.fluxstreams.internal.group.assignment;

import io.fluxstreams.internal.plan.TaskId;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Decides where tasks should be. It knows nothing of Kafka's protocol, and no choice of its can break a guarantee: the
 * {@link GroupLeader} sees to it that a task leaves one member before it reaches another.
 */
public interface Assignor {
    /** Returns a placement for each candidate, in order. Every task that some candidate can run is active on one. */
    List<Placement> assign(List<Candidate> candidates, Set<TaskId> stateful);

    /**
     * A member of the group.
     *
     * @param lags for each task that it can run, how many offsets its state is behind the best in the group
     * @param owned the tasks that it runs now; no two members own the same
     */
    record Candidate(Map<TaskId, Long> lags, Set<TaskId> owned) {}

    /**
     * What a member is to do.
     *
     * @param warming those of the standbys that are to become active here once they have caught up
     */
    record Placement(Set<TaskId> active, Set<TaskId> standby, Set<TaskId> warming) {}
}
