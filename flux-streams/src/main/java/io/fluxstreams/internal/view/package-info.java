/**
 * Queries and subscriptions on serialized rows, for the whole table wherever its partitions are.
 *
 * <p>Every read is a bounded {@code Page} of one partition, from a local replica or through {@code PeerTransport}, and comes with
 * the changelog offset that it reflects. Nothing stays open between pages, so a reader may be slow, and a partition may
 * move under it.
 *
 * <p>A subscription ({@code TableSubscription}) is only a position in the changelog. It gets one from a snapshot or a token, and then
 * reads the recent changes that the table's shared {@code ChangelogTailer} keeps in memory. Subscribers have no queues: one that
 * stalls costs nothing, and skips the superseded changes when it reads again. One that is behind what the tail keeps
 * borrows a reader of the changelog until it is back within it.
 */
@NullMarked
package io.fluxstreams.internal.view;

import org.jspecify.annotations.NullMarked;
