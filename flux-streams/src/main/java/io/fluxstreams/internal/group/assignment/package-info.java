/**
 * Decides which member runs which task. In a rebalance each member sends a {@code SubscriptionInfo} to the leader,
 * where {@code GroupLeader} asks an {@code Assignor} for a placement and answers each member with an {@code
 * AssignmentInfo}. Everything here is a pure function of its input. Not API.
 */
@NullMarked
package io.fluxstreams.internal.group.assignment;

import org.jspecify.annotations.NullMarked;
