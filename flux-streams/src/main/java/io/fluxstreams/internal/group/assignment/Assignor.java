package io.fluxstreams.internal.group.assignment;

import io.fluxstreams.internal.plan.TaskId;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Chooses a member for each task and standby. It knows nothing of the group protocol, and a bad choice cannot break a
 * guarantee: {@link GroupLeader} makes sure that a task is revoked from one member before another gets it.
 */
public interface Assignor {
    /** Returns a placement for each candidate, in order. Every task that some candidate can run is active on one. */
    List<Placement> assign(List<Candidate> candidates, Set<TaskId> stateful);

    /**
     * A member of the group.
     *
     * @param lags for each task that it can run, how many offsets its state is behind the group's most recent copy
     * @param owned the tasks that it runs now; no two members own the same
     */
    record Candidate(Map<TaskId, Long> lags, Set<TaskId> owned) {}

    /**
     * What a member is to do.
     *
     * @param warming the standbys that become active here once they have caught up
     */
    record Placement(Set<TaskId> active, Set<TaskId> standby, Set<TaskId> warming) {}
}
