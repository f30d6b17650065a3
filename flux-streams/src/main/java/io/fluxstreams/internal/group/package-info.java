/**
 * Membership in the consumer group, and the ownership of tasks that follows from it. Not API.
 *
 * <p>{@code TaskManager} follows the group's rebalances, {@code ActiveTasks} holds the tasks that they give this instance,
 * and an {@code ActiveTask} takes one task from its restore to its last commit. Ownership is given and revoked only on the
 * poll thread.
 */
@NullMarked
package io.fluxstreams.internal.group;

import org.jspecify.annotations.NullMarked;
