package io.fluxstreams.internal.commit;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.engine.Engine.Written;
import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.kafka.GroupMember;
import io.fluxstreams.internal.kafka.Membership;
import io.fluxstreams.internal.kafka.TransactionWriter;
import io.fluxstreams.internal.kafka.RetriableWriteException;
import io.fluxstreams.internal.resources.InstanceMeters;
import io.fluxstreams.internal.resources.ThreadPools;
import io.fluxstreams.internal.task.Epoch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedTransferQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Commits all the epochs that are ready in one round, on one thread. Under exactly-once a round is: begin, write and
 * await every record, send the offsets, commit, and let each task write its stores.
 *
 * <ul>
 *   <li>The brokers fence by generation, not by partition. So the membership is read first, and then every task of the
 *       round is checked to be still owned; the coordinator drops tasks before it tells of a newer membership.
 *   <li>Until the commit is asked for, a failure means that the round is aborted, and its epochs are sent again.
 *   <li>From then on the outcome is not ours to choose. A timeout is retried. After anything else nobody here knows, so
 *       the round's tasks start again from what Kafka has.
 * </ul>
 */
public final class Committer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Committer.class);
    private static final int COMMIT_ATTEMPTS = 3;

    /** Fewer rows are written sooner than another thread would wake. */
    private static final int PARALLEL_ROWS = 500;

    private static final long MIN_BACKOFF_MILLIS = 10;
    private static final long MAX_BACKOFF_MILLIS = 1000;
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(2);

    /** Whose epoch it is. */
    public interface Owner {
        /** Once false, never true again. */
        boolean isOwned();

        /**
         * The epoch is in Kafka.
         *
         * @param changelogEnds the place of the last record of each of the epoch's changes
         * @param beganAt a time at which no other instance can have written the changelogs
         */
        void committed(Epoch epoch, List<Written> changelogEnds, long beganAt);

        /** The epoch may or may not be in Kafka. */
        void uncertain(Throwable cause);
    }

    private record Ready(Owner owner, Epoch epoch) {}

    private final Supplier<TransactionWriter> writers;
    private final @Nullable GroupMember plainOffsets;
    private final long pauseNanos;
    private final InstanceMeters meters;
    private final Consumer<Throwable> onFailure;
    private final BlockingQueue<Ready> ready = new LinkedTransferQueue<>();
    private final Executor stores;
    private final Thread thread;
    private volatile @Nullable Membership membership;
    private volatile CompletableFuture<Void> attempt = CompletableFuture.completedFuture(null);
    private volatile boolean closing;

    // The thread's.
    private @Nullable TransactionWriter writer;
    private long backoffMillis = MIN_BACKOFF_MILLIS;
    /** How many epochs are still to be committed one at a time. */
    private int alone;

    /**
     * Opens the first writer, which blocks, and starts.
     *
     * @param plainOffsets commits the offsets under at-least-once; null under exactly-once
     * @param pause the time between one round and the next
     */
    public Committer(
            Supplier<TransactionWriter> writers,
            @Nullable GroupMember plainOffsets,
            Duration pause,
            InstanceMeters meters,
            ThreadPools threads,
            Consumer<Throwable> onFailure) {
        this.writers = writers;
        this.plainOffsets = plainOffsets;
        this.pauseNanos = TimeUnit.NANOSECONDS.convert(pause);
        this.meters = meters;
        this.onFailure = onFailure;
        writer = writers.get();
        stores = threads.stores;
        thread = threads.named("commit").newThread(this::run);
        thread.start();
    }

    /** An owner submits its next epoch only after its last has been committed. */
    public void submit(Owner owner, Epoch epoch) {
        ready.add(new Ready(owner, epoch));
    }

    public void setMembership(Membership current) {
        membership = current;
    }

    /**
     * Completes when no task that has been dropped by now can commit any more, other than by a transaction whose offsets
     * the brokers already hold. The group cannot fence a successor on the same instance, so that one waits for this.
     */
    public CompletableFuture<Void> settled() {
        return attempt;
    }

    @Override
    public void close() throws InterruptedException {
        closing = true;
        // Ending a transaction properly spares readers the wait for its timeout.
        attempt.copy()
                .completeOnTimeout(null, CLOSE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                .join();
        thread.interrupt();
        thread.join();
    }

    private void run() {
        List<Ready> round = new ArrayList<>();
        try {
            while (!closing) {
                // A lost writer is replaced at once: that ends its transaction, which recovering tasks wait for.
                if (round.isEmpty() && writer != null) {
                    round.add(ready.take());
                }
                ready.drainTo(round, alone > 0 ? 1 - round.size() : Integer.MAX_VALUE);
                if (attempt(round)) {
                    round.clear();
                    alone = Math.max(0, alone - 1);
                    backoffMillis = MIN_BACKOFF_MILLIS;
                    // The brokers are still ending the transaction, and would make the next one back off for longer.
                    // Meanwhile the tasks of this round seal again, so that all share the next.
                    TimeUnit.NANOSECONDS.sleep(pauseNanos);
                } else {
                    splitIfBroken(round);
                    backOff();
                }
            }
        } catch (InterruptedException e) {
            // Closing.
        } catch (RuntimeException | Error e) {
            if (!closing) {
                onFailure.accept(e);
            }
        } finally {
            Thread.interrupted();
            closeWriter(CLOSE_TIMEOUT);
        }
    }

    /**
     * Slow brokers take partitions into a transaction almost one by one. A round that has timed out for its width would
     * do so again and again, and only grow, so its epochs go separately.
     */
    private void splitIfBroken(List<Ready> round) {
        if (writer == null && round.size() > 1) {
            alone = round.size();
            List<Ready> rest = round.subList(1, round.size());
            ready.addAll(rest);
            rest.clear();
        }
    }

    /** Returns false if the epochs must be sent again. */
    private boolean attempt(List<Ready> round) throws InterruptedException {
        CompletableFuture<Void> over = new CompletableFuture<>();
        attempt = over;
        try {
            TransactionWriter out = writer != null ? writer : writers.get();
            writer = out;
            round.removeIf(next -> !next.owner().isOwned());
            return round.isEmpty() || commit(round, out);
        } catch (RetriableWriteException e) {
            if (!closing) {
                LOG.warn("A commit failed, and is repeated with a new producer: {}", e.getMessage());
            }
            closeWriter(Duration.ZERO);
            return false;
        } finally {
            over.complete(null);
        }
    }

    private boolean commit(List<Ready> round, TransactionWriter out) throws InterruptedException {
        long start = System.nanoTime();
        long beganAt = System.currentTimeMillis();
        List<Collection<OutputRecord>> changelogs = round.stream()
                .flatMap(next -> next.epoch().changes().stream())
                .map(Epoch.Changes::records)
                .toList();
        List<Collection<OutputRecord>> outputs = round.stream()
                .map(next -> next.epoch().output())
                .filter(output -> !output.isEmpty())
                .toList();
        List<Written> ends;
        if (plainOffsets != null) {
            // State can say that a result has been given, and a replay would then not give it again. So results first.
            out.write(outputs);
            ends = out.write(changelogs);
            commitPlainly(round, plainOffsets);
        } else {
            out.begin();
            ends = out.write(
                    Stream.concat(changelogs.stream(), outputs.stream()).toList());
            if (!sendOffsets(round, out)) {
                out.abort();
                return false;
            }
            if (!endTransaction(round, out)) {
                return true;
            }
        }
        store(round, ends, beganAt);
        meters.committed(System.nanoTime() - start);
        return true;
    }

    /** Waits for all the stores, so that the tasks of one round are ready together for the next. */
    private void store(List<Ready> round, List<Written> ends, long beganAt) throws InterruptedException {
        List<CompletableFuture<Void>> aside = new ArrayList<>();
        int from = 0;
        for (Ready next : round) {
            List<Epoch.Changes> changes = next.epoch().changes();
            List<Written> its = ends.subList(from, from + changes.size());
            from += changes.size();
            int rows = changes.stream().mapToInt(some -> some.records().size()).sum();
            aside.add(CompletableFuture.runAsync(
                    () -> next.owner().committed(next.epoch(), its, beganAt),
                    rows < PARALLEL_ROWS || round.size() == 1 ? Runnable::run : stores));
        }
        await(CompletableFuture.allOf(aside.toArray(CompletableFuture<?>[]::new)));
    }

    private boolean sendOffsets(List<Ready> round, TransactionWriter out) {
        Membership current = Objects.requireNonNull(membership);
        if (!round.stream().allMatch(next -> next.owner().isOwned())) {
            return false;
        }
        try {
            out.sendOffsets(offsets(round, false), current);
            return true;
        } catch (RetriableWriteException e) {
            // Had this instance itself joined again, it would have dropped its tasks first.
            if (e.kind() == RetriableWriteException.Kind.FENCED_INSTANCE
                    && round.stream().allMatch(next -> next.owner().isOwned())) {
                throw new FluxStreamsException(
                        "Another instance has joined with this one's group.instance.id. Give each instance its own.",
                        e);
            }
            if (e.kind() != RetriableWriteException.Kind.STALE_MEMBERSHIP) {
                throw e;
            }
            LOG.info("A commit met a rebalance, and is repeated for the tasks that stay.");
            return false;
        }
    }

    /** Returns false if the outcome is unknown. */
    private boolean endTransaction(List<Ready> round, TransactionWriter out) {
        for (int attempts = 1; ; attempts++) {
            try {
                out.commit();
                return true;
            } catch (RetriableWriteException e) {
                if (e.kind() != RetriableWriteException.Kind.TIMED_OUT || attempts == COMMIT_ATTEMPTS || closing) {
                    round.forEach(next -> next.owner().uncertain(e));
                    closeWriter(Duration.ZERO);
                    return false;
                }
                LOG.warn("A commit timed out, and is asked for again: {}", e.getMessage());
                meters.commitRetried();
            }
        }
    }

    /** The records are written, so only the offsets are tried again, until no task of the round is owned any more. */
    private void commitPlainly(List<Ready> round, GroupMember group) throws InterruptedException {
        while (!await(group.commit(() -> offsets(round, true)))) {
            backOff();
        }
    }

    private static <T> T await(CompletableFuture<T> result) throws InterruptedException {
        try {
            return result.get();
        } catch (ExecutionException e) {
            if (e.getCause() instanceof Error error) {
                throw error;
            }
            throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
        }
    }

    private static Map<TopicPartition, CommittedOffset> offsets(List<Ready> round, boolean ownedOnly) {
        Map<TopicPartition, CommittedOffset> offsets = new HashMap<>();
        round.stream()
                .filter(next -> !ownedOnly || next.owner().isOwned())
                .forEach(next -> offsets.putAll(next.epoch().toCommit()));
        return offsets;
    }

    private void backOff() throws InterruptedException {
        meters.commitRetried();
        Thread.sleep(backoffMillis);
        backoffMillis = Math.min(MAX_BACKOFF_MILLIS, 2 * backoffMillis);
    }

    private void closeWriter(Duration timeout) {
        TransactionWriter old = writer;
        writer = null;
        if (old != null) {
            old.close(timeout);
        }
    }
}
