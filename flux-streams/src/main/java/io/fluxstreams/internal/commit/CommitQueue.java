package io.fluxstreams.internal.commit;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.kafka.Retries;
import io.fluxstreams.internal.plan.TaskId;
import io.fluxstreams.internal.task.Epoch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Holds the sealed epochs, and chooses those for the next transaction: normally all of them. It learns from each outcome.
 *
 * <ul>
 *   <li>An epoch that writes to an unavailable partition stays out until the metadata shows that it is back.
 *   <li>An epoch that has failed for another reason goes in a transaction of its own, after a backoff of its own.
 *   <li>Throttling and repeated failure lower the size of a task's epochs, and the number of epochs in a transaction.
 *       Quick commits raise both again.
 *   <li>A sealed epoch cannot change. If it is too large, or writes to a deleted topic, its task is restarted.
 * </ul>
 *
 * <p>Used on the commit thread, except where a method says otherwise.
 */
final class CommitQueue {
    private static final Logger LOG = LoggerFactory.getLogger(CommitQueue.class);

    /** Unless the brokers are throttling, an epoch this small does not fail for its size. */
    private static final long SMALL_EPOCH_BYTES = 64 << 10;

    private static final int SHRINK_FACTOR = 8;
    private static final long MAX_BACKOFF_NANOS = TimeUnit.SECONDS.toNanos(60);
    private static final long LOG_INTERVAL_NANOS = TimeUnit.SECONDS.toNanos(10);

    record Entry(Committer.Owner owner, Epoch epoch) {}

    /** What has gone wrong since a task's last commit. It outlives a restart of the task. */
    private static final class RetryState {
        final Set<TopicAvailability.Problem> restartedFor = new HashSet<>();
        long restartedAtBytes = Long.MAX_VALUE;
        int failures;
        long commitsAtLastFailure;
        long retryAt;
        long logAt;

        RetryState(long now) {
            retryAt = now;
            logAt = now;
        }
    }

    private final TopicAvailability topics;
    private final LongSupplier nanoClock;

    /** How long a transaction should take at most, which leaves a wide margin before it times out. */
    private final long targetNanos;

    private final BlockingQueue<Entry> submitted = new LinkedTransferQueue<>();
    private final List<Entry> waiting = new ArrayList<>();
    private final Map<TaskId, RetryState> retries = new HashMap<>();
    private final Map<TaskId, AdaptiveLimit> epochBytes = new ConcurrentHashMap<>();
    private final AdaptiveLimit epochsPerTransaction = new AdaptiveLimit();
    private final Map<Committer.Owner, CompletableFuture<Void>> heldBack = new ConcurrentHashMap<>();
    private long commits;

    final CommitObstacles obstacles = new CommitObstacles();

    CommitQueue(TopicAvailability topics, Duration transactionTimeout, LongSupplier nanoClock) {
        this.topics = topics;
        this.targetNanos = transactionTimeout.toNanos() / 4;
        this.nanoClock = nanoClock;
    }

    /** Any thread may call. */
    void add(Entry entry) {
        submitted.add(entry);
    }

    /** Any thread may call. */
    long epochLimit(TaskId task) {
        AdaptiveLimit limit = epochBytes.get(task);
        return limit == null ? Long.MAX_VALUE : limit.get();
    }

    /** Complete while the owner's epoch is set aside for a second or more. Any thread may call. */
    CompletableFuture<Void> whenHeldBack(Committer.Owner owner) {
        return heldBack.computeIfAbsent(owner, key -> new CompletableFuture<>());
    }

    /** Like {@link #poll}, but first waits until an epoch is submitted or due, for at most the given time. */
    List<Entry> take(long maxWaitNanos) throws InterruptedException {
        List<Entry> batch = poll();
        if (!batch.isEmpty()) {
            return batch;
        }
        long now = nanoClock.getAsLong();
        long delay = waiting.stream()
                .mapToLong(entry -> retryState(entry, now).retryAt - now)
                .reduce(maxWaitNanos, Math::min);
        Entry next = submitted.poll(delay, TimeUnit.NANOSECONDS);
        if (next != null) {
            waiting.add(next);
        }
        return poll();
    }

    /** The epochs of the next transaction, oldest first; empty if none is due. */
    List<Entry> poll() throws InterruptedException {
        submitted.drainTo(waiting);
        waiting.removeIf(entry -> !entry.owner().isOwned());
        heldBack.keySet().removeIf(owner -> !owner.isOwned());
        long now = nanoClock.getAsLong();
        if (topics.isStale(now)) {
            topics.refresh(epochsWith(List.of()), now);
        }
        List<Entry> batch = new ArrayList<>();
        for (Iterator<Entry> entries = waiting.iterator(); entries.hasNext(); ) {
            Entry entry = entries.next();
            RetryState retry = retries.get(entry.epoch().task());
            boolean alone = retry != null && retry.failures > 0;
            if ((retry != null && now - retry.retryAt < 0) || (alone && !batch.isEmpty()) || holdBack(entry, now)) {
                if (retryState(entry, now).retryAt - now >= TopicAvailability.MAX_AGE_NANOS) {
                    whenHeldBack(entry.owner()).complete(null);
                }
                continue;
            }
            entries.remove();
            heldBack.computeIfPresent(entry.owner(), (owner, held) -> held.isDone() ? null : held);
            batch.add(entry);
            if (alone || batch.size() >= epochsPerTransaction.get()) {
                break;
            }
        }
        return batch;
    }

    /** Takes back epochs that were aborted through no fault of theirs. */
    void requeue(List<Entry> batch) {
        waiting.addAll(batch);
    }

    /** @param throttled tells whether the brokers have lately throttled the producer; asked only after a slow commit */
    void onCommitted(List<Entry> batch, long elapsedNanos, BooleanSupplier throttled) {
        commits++;
        long now = nanoClock.getAsLong();
        boolean quick = elapsedNanos < targetNanos / 2;
        // A commit can also be slow for reasons that smaller ones would make worse, such as distant brokers.
        boolean tooLarge = elapsedNanos > targetNanos && throttled.getAsBoolean();
        if (tooLarge) {
            LOG.info(
                    "The brokers are throttling the producer, and a commit took {} ms. Epochs are made smaller.",
                    TimeUnit.NANOSECONDS.toMillis(elapsedNanos));
            epochsPerTransaction.shrinkTo(batch.size() / 2, targetNanos, now);
        } else if (quick) {
            epochsPerTransaction.grow(batch.size(), now);
        }
        for (Entry entry : batch) {
            Epoch epoch = entry.epoch();
            obstacles.onCommitted(epoch.task());
            if (retries.remove(epoch.task()) != null) {
                LOG.info("Task {} commits again.", epoch.task());
            }
            if (tooLarge) {
                limitOf(epoch).shrinkTo(epoch.bytes() / 2, targetNanos, now);
            } else if (quick) {
                limitOf(epoch).grow(epoch.bytes(), now);
            }
        }
    }

    /** Takes back the epochs of a transaction that failed. */
    void onFailed(List<Entry> batch, long elapsedNanos, boolean throttled, String cause) throws InterruptedException {
        topics.refresh(epochsWith(batch), nanoClock.getAsLong());
        requeue(batch);
        if (batch.stream().anyMatch(entry -> topics.problemOf(entry.epoch()) != null)) {
            // The next poll holds back the epochs that are at fault, and lets the others go.
            return;
        }
        long now = nanoClock.getAsLong();
        // A quota lets a burst through at full speed, so quick commits are then weak evidence.
        long growthInterval = throttled ? targetNanos : 0;
        if (batch.size() > 1) {
            epochsPerTransaction.shrinkTo(batch.size() / 2, growthInterval, now);
        }
        String reason = throttled ? "the brokers are throttling the producer; check its quota (" + cause + ")" : cause;
        for (Entry entry : batch) {
            Epoch epoch = entry.epoch();
            RetryState retry = retryState(entry, now);
            retry.failures++;
            obstacles.onFailed(epoch.task(), throttled, cause);
            long minBytes = throttled ? 0 : SMALL_EPOCH_BYTES;
            if ((throttled || retry.failures > 1) && epoch.bytes() > minBytes) {
                limitOf(epoch).shrinkTo(Math.max(minBytes, epoch.bytes() / SHRINK_FACTOR), growthInterval, now);
            }
            long backoff = Retries.backoffNanos(retry.failures);
            long limit = epochLimit(epoch.task());
            // If a restart gave no smaller epoch, then one input record makes all of it, and another would not help.
            if (epoch.bytes() / 2 > limit && epoch.bytes() < retry.restartedAtBytes) {
                retry.restartedAtBytes = epoch.bytes();
                entry.owner()
                        .restart(new FluxStreamsException("An epoch of " + epoch.bytes()
                                + " bytes did not commit, so the next are limited to " + limit + "."));
            } else if (retry.failures > 1 && commits > retry.commitsAtLastFailure) {
                // Others commit, so the trouble is this task's own, and they should have the producer most of the time.
                backoff = Math.max(backoff, Math.min(MAX_BACKOFF_NANOS, elapsedNanos << Math.min(retry.failures, 10)));
            }
            retry.commitsAtLastFailure = commits;
            retry.retryAt = now + backoff;
            LOG.warn(
                    "Task {} failed to commit, and tries again in {} ms: {}",
                    epoch.task(),
                    TimeUnit.NANOSECONDS.toMillis(backoff),
                    reason);
        }
    }

    /** Returns true, and arranges another look, if the epoch is known to be unwritable. */
    private boolean holdBack(Entry entry, long now) {
        TopicAvailability.Problem problem = topics.problemOf(entry.epoch());
        if (problem == null) {
            return false;
        }
        RetryState retry = retryState(entry, now);
        retry.retryAt = now + TopicAvailability.MAX_AGE_NANOS;
        obstacles.onFailed(entry.epoch().task(), false, problem.description());
        if (problem.deleted() && retry.restartedFor.add(problem)) {
            // Processed again, a record that is routed to the topic meets the error policy.
            entry.owner().restart(new FluxStreamsException("Cannot commit: " + problem.description() + "."));
        } else if (now - retry.logAt >= 0) {
            retry.logAt = now + LOG_INTERVAL_NANOS;
            LOG.warn(
                    "Task {} cannot commit: {}. {} The task then goes on, and the others are not held up meanwhile.",
                    entry.epoch().task(),
                    problem.description(),
                    problem.deleted() ? "Create it again." : "Bring its brokers back.");
        }
        return true;
    }

    /** The epochs that are being committed, and those that wait. */
    List<Epoch> epochsWith(List<Entry> inProgress) {
        return Stream.concat(inProgress.stream(), waiting.stream())
                .map(Entry::epoch)
                .toList();
    }

    private RetryState retryState(Entry entry, long now) {
        return retries.computeIfAbsent(entry.epoch().task(), task -> new RetryState(now));
    }

    private AdaptiveLimit limitOf(Epoch epoch) {
        return epochBytes.computeIfAbsent(epoch.task(), task -> new AdaptiveLimit());
    }
}
