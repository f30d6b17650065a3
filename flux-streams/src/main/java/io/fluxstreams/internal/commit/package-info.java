/**
 * Writes sealed epochs to Kafka, and then to the local stores. Not API.
 *
 * <p>An instance has one producer and one commit thread, which all its tasks share. {@code Committer} takes the steps of
 * a transaction. {@code CommitQueue} chooses the epochs for each one, so that an epoch that is too large, or that cannot
 * be written at the moment, holds up only its own task.
 */
@NullMarked
package io.fluxstreams.internal.commit;

import org.jspecify.annotations.NullMarked;
