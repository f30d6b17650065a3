/**
 * Queries and subscriptions on a table's serialized rows, whichever instances hold its partitions.
 *
 * <p>Every read returns a bounded {@code Page} of one partition, from a local replica or through the {@code
 * PeerTransport}, with the changelog offset that it reflects. Nothing stays open between pages, so a reader may be slow
 * and a partition may move during a scan.
 *
 * <p>A {@code TableSubscription} holds only a position in the changelog, taken from a snapshot or a resume token. It
 * then reads the recent changes that the table's one {@code ChangelogTailer} keeps in memory. There is no queue per
 * subscriber: a stalled one costs nothing, and skips superseded changes when it reads again. One that falls behind the
 * tailer's buffer borrows a consumer until it has caught up.
 */
@NullMarked
package io.fluxstreams.internal.view;

import org.jspecify.annotations.NullMarked;
