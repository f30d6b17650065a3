/**
 * Brings local stores up to date from their changelogs. Not API.
 *
 * <p>A {@code LocalStore} is this instance's copy of one partition of a store, in the {@code StateDirectory}. A standby,
 * a restoring task and a running task write it in turn, each through a lease. Only the newest lease can write, so an
 * earlier holder that is late does no harm. A {@code StoreRestoration} reads the changelog from the copy's checkpoint.
 */
@NullMarked
package io.fluxstreams.internal.restore;

import org.jspecify.annotations.NullMarked;
