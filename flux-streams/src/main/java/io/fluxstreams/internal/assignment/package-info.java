/**
 * Who runs which task. Members send an {@code Offer} to the group's leader, which answers each with a {@code Roster}.
 * Everything here is a pure function of its input. Not API.
 */
@NullMarked
package io.fluxstreams.internal.assignment;

import org.jspecify.annotations.NullMarked;
