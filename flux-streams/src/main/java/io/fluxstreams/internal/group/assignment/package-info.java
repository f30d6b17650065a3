/**
 * Who runs which task. Members send an {@code SubscriptionInfo} to the group's leader, which answers each with a {@code AssignmentInfo}.
 * Everything here is a pure function of its input. Not API.
 */
@NullMarked
package io.fluxstreams.internal.group.assignment;

import org.jspecify.annotations.NullMarked;
