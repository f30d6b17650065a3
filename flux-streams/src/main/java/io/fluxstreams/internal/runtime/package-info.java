/**
 * Runs tasks on Kafka. Not API.
 *
 * <p>Each piece of state has one thread. The {@code TaskManager}, on the poll thread, decides which tasks are this
 * instance's. An {@code ActiveTask} is one unbroken ownership of a task: it restores, runs on a worker, and once dropped
 * never comes back. The {@code Committer}'s thread writes epochs to Kafka and then to the stores. A store is written
 * only through its newest {@code Lease}, so whoever lost it can be late without doing harm.
 */
@NullMarked
package io.fluxstreams.internal.runtime;

import org.jspecify.annotations.NullMarked;
