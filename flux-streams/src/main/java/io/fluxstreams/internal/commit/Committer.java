package io.fluxstreams.internal.commit;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.commit.CommitQueue.Entry;
import io.fluxstreams.internal.config.EngineConfig;
import io.fluxstreams.internal.engine.Engine.Written;
import io.fluxstreams.internal.format.CommittedOffset;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.kafka.Causes;
import io.fluxstreams.internal.kafka.GroupMember;
import io.fluxstreams.internal.kafka.Membership;
import io.fluxstreams.internal.kafka.RetriableWriteException;
import io.fluxstreams.internal.kafka.RetriableWriteException.Kind;
import io.fluxstreams.internal.kafka.Retries;
import io.fluxstreams.internal.kafka.TransactionWriter;
import io.fluxstreams.internal.plan.TaskId;
import io.fluxstreams.internal.resources.InstanceMeters;
import io.fluxstreams.internal.resources.ThreadPools;
import io.fluxstreams.internal.task.Epoch;
import io.fluxstreams.internal.task.TaskSettings;
import io.fluxstreams.internal.time.TimeStoreSerde;
import io.fluxstreams.internal.topics.ClusterAdmin;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Commits the epochs that are ready as one batch, on one thread. Under exactly-once the steps are: begin, write and await
 * every record, send the offsets, commit, and let each task write its stores.
 *
 * <ul>
 *   <li>The brokers fence by generation, not by partition. So the membership is read first, and then every task of the
 *       batch is checked to be still owned; the task manager closes tasks before it tells of a newer membership.
 *   <li>Until the commit is asked for, a failure aborts the transaction, and its epochs go back to the {@link CommitQueue}.
 *   <li>From then on the outcome is not ours to choose. A timeout is retried. After anything else the outcome is unknown,
 *       so the batch's tasks restart from what Kafka has.
 * </ul>
 */
public final class Committer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Committer.class);
    private static final int COMMIT_ATTEMPTS = 3;

    /** Fewer rows than this are written on the commit thread, which is quicker than waking another. */
    private static final int PARALLEL_ROWS = 500;

    /** A stop waits for the pause between commits, so it stays short whatever the settings. */
    private static final Duration MAX_PAUSE = Duration.ofMillis(50);

    /** A write that takes this long may be waiting for a partition that is unavailable. */
    private static final Duration STALL_CHECK_INTERVAL = Duration.ofSeconds(1);

    private static final Duration METADATA_TIMEOUT = Duration.ofMillis(500);
    private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(2);

    /** The task that an epoch belongs to. Called on the commit thread or a store thread. */
    public interface Owner {
        /** Once false, never true again. */
        boolean isOwned();

        /** The id of an input topic, which is committed with its offsets. */
        default Uuid topicId(String topic) {
            return Uuid.ZERO_UUID;
        }

        /**
         * The epoch is in Kafka.
         *
         * @param changelogEnds the place of the last record of each of the epoch's changes
         * @param beganAt a time at which no other instance can have written the changelogs
         */
        void onCommitted(Epoch epoch, List<Written> changelogEnds, long beganAt);

        /** The epoch may or may not be in Kafka. The task must give it up, and start again from its committed offsets. */
        void restart(Throwable cause);
    }

    private final WriterFactory writers;
    private final @Nullable GroupMember offsetConsumer;
    private final long pauseNanos;
    private final long writeTimeoutNanos;
    private final InstanceMeters meters;
    private final Consumer<Throwable> onFailure;
    private final TopicAvailability topics;
    private final CommitQueue queue;
    private final Executor storeWriters;
    private final Thread thread;
    private volatile @Nullable Membership membership;
    private volatile CompletableFuture<Void> currentAttempt = CompletableFuture.completedFuture(null);
    private volatile boolean closing;

    // Only the commit thread uses these.
    private @Nullable TransactionWriter writer;
    private int abortsInARow;

    /**
     * Opens the first writer, which blocks, and starts.
     *
     * @param consumer commits the offsets under at-least-once
     */
    public Committer(
            EngineConfig config,
            LaneName lane,
            WriterFactory writers,
            GroupMember consumer,
            ClusterAdmin admin,
            InstanceMeters meters,
            ThreadPools threads,
            Consumer<Throwable> onFailure) {
        this.writers = writers;
        this.offsetConsumer = config.exactlyOnce() ? null : consumer;
        this.meters = meters;
        this.onFailure = onFailure;
        TaskSettings settings = config.taskSettings();
        pauseNanos = Collections.min(List.of(settings.commitSpacing(), settings.commitInterval(), MAX_PAUSE))
                .toNanos();
        // Without transactions there is nothing to repeat an abort with, so the file is left for a later start.
        topics = new TopicAvailability(
                names -> admin.topicStatus(names, METADATA_TIMEOUT),
                new MissedAbortFile(lane.missedAborts(config), config.exactlyOnce() ? writers.ids() : List.of()));
        writeTimeoutNanos = config.transactionTimeout().plusSeconds(5).toNanos();
        queue = new CommitQueue(topics, config.transactionTimeout(), System::nanoTime);
        writer = writers.open(topics::hasMissedAborts);
        storeWriters = threads.stores;
        thread = threads.named("commit" + lane.suffix()).newThread(this::run);
        thread.start();
    }

    /** An owner submits its next epoch only after its last has been committed. */
    public void submit(Owner owner, Epoch epoch) {
        queue.add(new Entry(owner, epoch));
    }

    /** How many bytes the brokers can be expected to take as one epoch of a task. */
    public long epochLimit(TaskId task) {
        return queue.epochLimit(task);
    }

    /** Completes, at once or on the commit thread, when an epoch of the owner is set aside for a second or more. */
    public CompletableFuture<Void> whenHeldBack(Owner owner) {
        return queue.whenHeldBack(owner);
    }

    public CommitObstacles obstacles() {
        return queue.obstacles;
    }

    public void setMembership(Membership current) {
        membership = current;
    }

    /**
     * Completes when no task that has been closed by now can commit any more, other than by a transaction whose offsets
     * the brokers already hold. The group cannot fence a successor on the same instance, so that one waits for this.
     */
    public CompletableFuture<Void> currentAttempt() {
        return currentAttempt;
    }

    @Override
    public void close() throws InterruptedException {
        closing = true;
        // Ending a transaction properly spares readers the wait for its timeout.
        currentAttempt
                .copy()
                .completeOnTimeout(null, CLOSE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
                .join();
        thread.interrupt();
        thread.join();
    }

    private void run() {
        List<Entry> unfinished = List.of();
        try {
            if (writers.ids().stream().anyMatch(topics::hasMissedAborts)) {
                topics.refresh(List.of(), System.nanoTime());
            }
            while (!closing) {
                // A failed writer is replaced at once: that ends its transaction, which restarting tasks wait for.
                TransactionWriter out = writer != null
                        ? writer
                        : Retries.retry((failure, attempts) -> shouldRetry(failure), writers::reopen);
                writer = out;
                String id = writers.currentId();
                topics.verifyAbort(id, () -> queue.epochsWith(List.of()), System.nanoTime());
                unfinished = queue.take(maxIdleNanos());
                attempt(unfinished, out);
                unfinished = List.of();
                if (writer != null
                        && writers.isOnSpare()
                        && !topics.knowsOfProblems()
                        && topics.abortsToRepeat(id).isEmpty()
                        && writers.tryLeaveSpare()) {
                    closeWriter(CLOSE_TIMEOUT);
                }
                // The brokers are still ending the transaction, and would make the next one back off for longer.
                // Meanwhile the tasks of this batch seal again, so that all share the next.
                TimeUnit.NANOSECONDS.sleep(abortsInARow == 0 ? pauseNanos : Retries.backoffNanos(abortsInARow));
            }
        } catch (InterruptedException e) {
            // Closing.
        } catch (RuntimeException | Error e) {
            if (!closing) {
                onFailure.accept(e);
            }
        } finally {
            Thread.interrupted();
            closeLastWriter(unfinished);
        }
    }

    /** Closing aborts an open transaction, and the next start must know if a partition may have missed that. */
    private void closeLastWriter(List<Entry> unfinished) {
        TransactionWriter out = writer;
        closeWriter(CLOSE_TIMEOUT);
        if (out != null && !unfinished.isEmpty()) {
            noteAbort(unfinished, out);
            try {
                topics.verifyAbort(writers.currentId(), List::of, System.nanoTime());
            } catch (InterruptedException e) {
                // The next start repeats the abort to be safe.
            }
        }
    }

    /** A missed abort holds up the readers of its partition, so making up for it must not wait for the next epoch. */
    private long maxIdleNanos() {
        if (!topics.abortsToRepeat(writers.currentId()).isEmpty()) {
            return 0;
        }
        return topics.knowsOfProblems() || writers.isOnSpare() ? TopicAvailability.MAX_AGE_NANOS : Long.MAX_VALUE;
    }

    private void attempt(List<Entry> batch, TransactionWriter out) throws InterruptedException {
        CompletableFuture<Void> done = new CompletableFuture<>();
        currentAttempt = done;
        long start = System.nanoTime();
        try {
            repeatMissedAborts(batch, out);
            batch.removeIf(entry -> !entry.owner().isOwned());
            if (!batch.isEmpty()) {
                commit(batch, out, start);
            }
        } catch (RetriableWriteException e) {
            boolean throttled = out.isThrottled();
            closeWriter(Duration.ZERO);
            noteAbort(batch, out);
            if (!closing) {
                meters.commitRetried();
                queue.onFailed(batch, System.nanoTime() - start, throttled, Causes.describe(e));
            }
        } finally {
            done.complete(null);
        }
    }

    private void commit(List<Entry> batch, TransactionWriter out, long start) throws InterruptedException {
        long beganAt = System.currentTimeMillis();
        List<Collection<OutputRecord>> changelogs = batch.stream()
                .flatMap(entry -> entry.epoch().changes().stream())
                .map(Epoch.Changes::records)
                .toList();
        List<Collection<OutputRecord>> outputs = batch.stream()
                .map(entry -> entry.epoch().output())
                .filter(output -> !output.isEmpty())
                .toList();
        List<Written> ends;
        if (offsetConsumer != null) {
            // State can say that a result has been given, and a replay would then not give it again. So results first.
            write(batch, outputs, out);
            ends = writeTimeStoresLast(batch, out);
            commitOffsets(batch, offsetConsumer);
        } else {
            out.begin();
            ends = write(
                    batch, Stream.concat(changelogs.stream(), outputs.stream()).toList(), out);
            if (!sendOffsets(batch, out)) {
                noteAbort(batch, out);
                out.abort();
                abortsInARow++;
                meters.commitRetried();
                queue.requeue(batch);
                return;
            }
            topics.beforeCommit();
            commitTransaction(batch, out);
        }
        abortsInARow = 0;
        queue.onCommitted(batch, System.nanoTime() - start, out::isThrottled);
        queue.obstacles.onWritingStores();
        writeStores(batch, ends, beganAt);
        queue.obstacles.onStoresWritten();
        meters.committed(System.nanoTime() - start);
    }

    /** A time store can say that input has been taken, and a replay would then pass over it. So the other state first. */
    private List<Written> writeTimeStoresLast(List<Entry> batch, TransactionWriter out) throws InterruptedException {
        List<Epoch.Changes> changes = batch.stream()
                .flatMap(entry -> entry.epoch().changes().stream())
                .toList();
        Predicate<Epoch.Changes> isTime =
                one -> TimeStoreSerde.SERDE.equals(one.store().serde());
        Iterator<Written> states = write(
                        batch,
                        changes.stream()
                                .filter(isTime.negate())
                                .map(Epoch.Changes::records)
                                .toList(),
                        out)
                .iterator();
        Iterator<Written> times = write(
                        batch,
                        changes.stream()
                                .filter(isTime)
                                .map(Epoch.Changes::records)
                                .toList(),
                        out)
                .iterator();
        return changes.stream()
                .map(one -> isTime.test(one) ? times.next() : states.next())
                .toList();
    }

    /**
     * Kafka 4.4 writes no marker to a partition that has no leader, so its aborted records would count as part of this
     * producer's next transaction there. That one is therefore a single record, which is aborted too.
     */
    private void repeatMissedAborts(List<Entry> batch, TransactionWriter out) throws InterruptedException {
        List<OutputRecord> records = topics.abortsToRepeat(writers.currentId());
        if (!records.isEmpty()) {
            out.begin();
            write(batch, List.of(records), out);
            out.abort();
            topics.onAbortsRepeated(writers.currentId(), records);
        }
    }

    private void noteAbort(List<Entry> batch, TransactionWriter out) {
        topics.onAbort(writers.currentId(), epochs(batch), out.uncommittedPartitions());
    }

    /**
     * Gives up long before the producer would, if the metadata shows a problem. A transaction waits for an unavailable
     * partition all the same: any record that was sent there may have been appended, and an abort might not reach it.
     */
    private List<Written> write(List<Entry> batch, List<Collection<OutputRecord>> runs, TransactionWriter out)
            throws InterruptedException {
        CompletableFuture<List<Written>> written = out.write(runs);
        long start = System.nanoTime();
        while (true) {
            try {
                return written.get(STALL_CHECK_INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
            } catch (ExecutionException e) {
                throw unwrap(e);
            } catch (TimeoutException e) {
                // The brokers have ended the transaction by now, and tasks that restart here wait for this attempt.
                if (offsetConsumer == null && System.nanoTime() - start > writeTimeoutNanos) {
                    throw new RetriableWriteException(
                            Kind.TIMED_OUT, new FluxStreamsException("The producer did not answer in time."));
                }
                queue.obstacles.onSlowWrite(out.isThrottled());
                topics.onStall(writers.currentId(), epochs(batch), out.uncommittedPartitions());
                topics.refresh(queue.epochsWith(batch), System.nanoTime());
                if (offsetConsumer == null
                        && topics.hasUnavailablePartition(runs.stream().flatMap(Collection::stream))) {
                    continue;
                }
                TopicAvailability.Problem problem =
                        topics.problemOf(runs.stream().flatMap(Collection::stream));
                if (problem != null && !written.isDone()) {
                    throw new RetriableWriteException(Kind.BROKEN, new FluxStreamsException(problem.description()));
                }
            }
        }
    }

    /** Returns false if a rebalance has come between, so that the transaction must be aborted. */
    private boolean sendOffsets(List<Entry> batch, TransactionWriter out) {
        Membership current = Objects.requireNonNull(membership);
        if (!allOwned(batch)) {
            return false;
        }
        try {
            out.sendOffsets(offsets(batch.stream()), current);
            return true;
        } catch (RetriableWriteException e) {
            // Had this instance itself joined again, it would have closed its tasks first.
            if (e.kind() == Kind.FENCED_INSTANCE && allOwned(batch)) {
                throw GroupMember.fencedInstance(e);
            }
            if (e.kind() != Kind.STALE_MEMBERSHIP) {
                throw e;
            }
            LOG.info("A commit met a rebalance, and is repeated for the tasks that stay.");
            return false;
        }
    }

    private void commitTransaction(List<Entry> batch, TransactionWriter out) {
        try {
            Retries.retry(
                    (failure, attempts) -> failure instanceof RetriableWriteException e
                            && e.kind() == Kind.TIMED_OUT
                            && attempts < COMMIT_ATTEMPTS
                            && shouldRetry(failure),
                    () -> {
                        out.commit();
                        return true;
                    });
        } catch (RetriableWriteException outcomeUnknown) {
            batch.forEach(entry -> entry.owner().restart(outcomeUnknown));
            throw outcomeUnknown;
        }
    }

    /** The records are written, so only the offsets are tried again, until no task of the batch is owned any more. */
    private void commitOffsets(List<Entry> batch, GroupMember consumer) {
        Supplier<Map<TopicPartition, CommittedOffset>> owned =
                () -> offsets(batch.stream().filter(entry -> entry.owner().isOwned()));
        Retries.retry((failure, attempts) -> shouldRetry(failure), () -> await(consumer.commit(owned)));
    }

    /** Waits for all the stores, so that the tasks of one batch are ready together for the next. */
    private void writeStores(List<Entry> batch, List<Written> ends, long beganAt) {
        List<CompletableFuture<Void>> writes = new ArrayList<>();
        int from = 0;
        for (Entry entry : batch) {
            List<Epoch.Changes> changes = entry.epoch().changes();
            List<Written> ownEnds = ends.subList(from, from + changes.size());
            from += changes.size();
            int rows =
                    changes.stream().mapToInt(store -> store.records().size()).sum();
            writes.add(CompletableFuture.runAsync(
                    () -> entry.owner().onCommitted(entry.epoch(), ownEnds, beganAt),
                    rows < PARALLEL_ROWS || batch.size() == 1 ? Runnable::run : storeWriters));
        }
        await(CompletableFuture.allOf(writes.toArray(CompletableFuture<?>[]::new)));
    }

    /** Returns whether to try a step again, and counts it if so. */
    private boolean shouldRetry(RuntimeException failure) {
        boolean again = failure instanceof RetriableWriteException && !closing;
        if (again) {
            meters.commitRetried();
        }
        return again;
    }

    private static List<Epoch> epochs(List<Entry> batch) {
        return batch.stream().map(Entry::epoch).toList();
    }

    private static boolean allOwned(List<Entry> batch) {
        return batch.stream().allMatch(entry -> entry.owner().isOwned());
    }

    private static Map<TopicPartition, CommittedOffset> offsets(Stream<Entry> entries) {
        Map<TopicPartition, CommittedOffset> offsets = new HashMap<>();
        entries.forEach(entry -> entry.epoch()
                .toCommit()
                .forEach((partition, at) ->
                        offsets.put(partition, at.withTopicId(entry.owner().topicId(partition.topic())))));
        return offsets;
    }

    private static <T> T await(CompletableFuture<T> result) {
        try {
            return result.get();
        } catch (ExecutionException e) {
            throw unwrap(e);
        } catch (InterruptedException closing) {
            throw new CancellationException();
        }
    }

    private static RuntimeException unwrap(ExecutionException failure) {
        if (failure.getCause() instanceof Error error) {
            throw error;
        }
        return failure.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(failure);
    }

    private void closeWriter(Duration timeout) {
        TransactionWriter old = writer;
        writer = null;
        if (old != null) {
            old.close(timeout);
        }
    }
}
