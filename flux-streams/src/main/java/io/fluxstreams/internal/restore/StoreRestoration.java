package io.fluxstreams.internal.restore;

import io.fluxstreams.error.FluxStreamsException;
import io.fluxstreams.internal.engine.Tables.TopicInfo;
import io.fluxstreams.internal.format.InputRecord;
import io.fluxstreams.internal.format.RecordBatch;
import io.fluxstreams.internal.format.Unavailability;
import io.fluxstreams.internal.kafka.OffsetGoneException;
import io.fluxstreams.internal.kafka.Retries;
import io.fluxstreams.internal.store.Checkpoint;
import io.fluxstreams.internal.store.GlobalRows;
import io.fluxstreams.internal.store.RowLayout;
import io.fluxstreams.internal.store.StorePartition;
import io.fluxstreams.state.Batch;
import io.fluxstreams.state.StoreException;
import io.fluxstreams.status.Health;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.retry.Retry;

/**
 * Brings one store up to the end of its topic, and for a standby or a global table keeps it there.
 *
 * <p>The target is the {@code read_uncommitted} end offset, and the reader is {@code read_committed}. So the restoration
 * waits for an open transaction to end. It compares the reader's position with the target, not the last record's
 * offset, because transaction markers take offsets too. One step runs at a time, never on a poll thread.
 */
public final class StoreRestoration {
    private static final Logger LOG = LoggerFactory.getLogger(StoreRestoration.class);
    private static final int ROW_OVERHEAD = 32;
    private static final int MAX_REBUILDS = 3;

    /** A shorter gap in reading never causes a rebuild, whatever the topic's delete.retention.ms. */
    private static final Duration MIN_TOMBSTONE_RETENTION = Duration.ofMinutes(1);

    /** What the store is for. */
    public enum Role {
        ACTIVE,
        STANDBY,
        GLOBAL
    }

    /** A store's topic, and the partitions of it that the store holds. */
    record Source(
            String store,
            TopicInfo topic,
            List<TopicPartition> partitions,
            @Nullable GlobalRows globalRows) {}

    private final Restorer restorer;
    private final LocalStore.Lease lease;
    private final Source source;
    private final Role role;
    private final CompletableFuture<Void> caughtUp = new CompletableFuture<>();
    private final Disposable.Swap reading = Disposables.swap();
    private volatile long done;
    private volatile long total;
    private volatile long lag = Long.MAX_VALUE;
    private volatile long upToDateAt;
    private volatile long loadedAt;

    // Used by one step at a time.
    private final Map<Integer, Long> positions = new HashMap<>();
    private final Map<Integer, Long> lags = new HashMap<>();
    private Map<TopicPartition, Long> ends = Map.of();
    private Batch pending = new Batch();
    private long pendingBytes;
    private long startedAt;
    private boolean loaded;
    private int rebuilds;

    StoreRestoration(Restorer restorer, LocalStore.Lease lease, Source source, Role role) {
        this.restorer = restorer;
        this.lease = lease;
        this.source = source;
        this.role = role;
    }

    /** Completes when the store first holds all that its topic had at the start. Failures go to the restorer. */
    public CompletableFuture<Void> caughtUp() {
        return caughtUp;
    }

    void start() {
        runOn(restorer.threads().lookups, this::begin);
    }

    private void runOn(Executor threads, Runnable step) {
        threads.execute(() -> {
            try {
                step.run();
            } catch (RuntimeException | Error e) {
                failed(e);
            }
        });
    }

    public void cancel() {
        reading.dispose();
        restorer.ended(this);
    }

    /** Null unless an active task or a global table waits for this. */
    Health.@Nullable Restore progress() {
        return role == Role.STANDBY || caughtUp.isDone()
                ? null
                : new Health.Restore(source.store(), source.partitions().get(0).partition(), done, total);
    }

    /** Call when the brokers have just answered: a store with no lag is then known to be up to date. */
    void confirmUpToDate() {
        if (lag == 0 && !mayHaveMissedTombstones()) {
            upToDateAt = System.currentTimeMillis();
        }
    }

    private void begin() {
        startedAt = System.currentTimeMillis();
        ends = Retries.retryWhile(
                () -> !reading.isDisposed(),
                () -> restorer.admin().endOffsets(source.partitions(), IsolationLevel.READ_UNCOMMITTED));
        Map<TopicPartition, Long> starts = Retries.retryWhile(
                () -> !reading.isDisposed(), () -> restorer.admin().startOffsets(source.partitions()));
        Checkpoint local = lease.open();
        String reasonToRebuild = local == null ? null : reasonToRebuild(local, starts);
        if (reasonToRebuild != null) {
            LOG.warn("Rebuilding {} from its topic, because {}.", this, reasonToRebuild);
            lease.markCorrupted();
            local = lease.open();
        }
        Snapshots snapshots = restorer.snapshots();
        // A second attempt trusts only the changelog.
        if (local == null && snapshots != null && rebuilds == 0 && role != Role.GLOBAL && !lease.isInMemory()) {
            StorePartition id = new StorePartition(
                    source.store(), source.partitions().get(0).partition());
            runOn(
                    restorer.threads().downloads,
                    () -> continueFrom(
                            snapshots.load(id, lease, found -> reasonToRebuild(found, starts), reading::isDisposed),
                            starts));
        } else {
            continueFrom(local, starts);
        }
    }

    private void continueFrom(@Nullable Checkpoint found, Map<TopicPartition, Long> starts) {
        Checkpoint local = found;
        GlobalRows globalRows = source.globalRows();
        if (local != null && globalRows != null && !local.convertedRows()) {
            local = convertRows(local, globalRows);
        }
        for (TopicPartition partition : source.partitions()) {
            long start = starts.getOrDefault(partition, 0L);
            positions.put(
                    partition.partition(),
                    local == null ? start : local.offsets().getOrDefault(partition.partition(), start));
        }
        // An empty store has no row whose tombstone it could miss.
        upToDateAt = local == null ? startedAt : local.caughtUpAt();
        pending = new Batch();
        pendingBytes = 0;
        lags.clear();
        lag = Long.MAX_VALUE;
        loaded = false;
        done = 0;
        total = remaining();
        if (total == 0) {
            finishLoading();
        } else {
            LOG.info("Restoring {}: {} offsets to read.", this, total);
        }
        if (!loaded || role != Role.ACTIVE) {
            read();
        }
    }

    /**
     * Converts a global table's store that holds its topic's records unchanged. The checkpoint that is returned has no
     * offsets: the topic is read again over the rows, for its headers and for the deletions that missed their row.
     */
    private Checkpoint convertRows(Checkpoint old, GlobalRows globalRows) {
        LOG.info("Converting the rows of {}, and reading its topic again.", this);
        globalRows.moveRows(lease.store(), batch -> lease.write(batch, old));
        return new Checkpoint(old.topicId(), startedAt, Map.of(), true);
    }

    /** Why the local copy cannot be continued, or null if it can. */
    private @Nullable String reasonToRebuild(Checkpoint local, Map<TopicPartition, Long> starts) {
        if (!local.topicId().equals(source.topic().id())) {
            return "the topic has been created anew";
        }
        boolean missed = false;
        for (TopicPartition partition : source.partitions()) {
            long start = starts.getOrDefault(partition, 0L);
            long end = ends.getOrDefault(partition, 0L);
            long offset = local.offsets().getOrDefault(partition.partition(), start);
            if (offset < start) {
                return "its offset " + offset + " is below the topic's start, " + start;
            }
            if (offset > end) {
                return "its offset " + offset + " is beyond the topic's end, " + end;
            }
            // The committer's checkpoint stops short of its own transaction's marker.
            missed |= end - offset > (role != Role.GLOBAL && restorer.transactional() ? 1 : 0);
        }
        return missed && age(local.caughtUpAt()).compareTo(source.topic().deleteRetention()) > 0
                ? "it was last up to date longer ago than delete.retention.ms, and may have missed deletions"
                : null;
    }

    private void read() {
        List<Flux<RecordBatch>> partitions = source.partitions().stream()
                .map(partition -> restorer.read(
                        partition, source.topic().id(), positions.getOrDefault(partition.partition(), 0L), role))
                .toList();
        Disposable.Swap subscription = Disposables.swap();
        if (!reading.update(subscription)) {
            return;
        }
        subscription.update(Flux.fromIterable(partitions)
                .flatMap(batches -> batches, partitions.size(), 1)
                .publishOn(Schedulers.fromExecutor(restorer.threads().disk), 1)
                .transform(this::toRows)
                .takeWhile(this::tryApply)
                .onErrorComplete(failure -> {
                    failed(failure);
                    return true;
                })
                .subscribe());
    }

    /** A global table's keys pass through its serde, which may have to wait for a schema registry. */
    private Flux<RecordBatch> toRows(Flux<RecordBatch> batches) {
        GlobalRows rows = source.globalRows();
        if (rows == null) {
            return batches;
        }
        Retry whileUnavailable = Retry.backoff(Long.MAX_VALUE, Duration.ofMillis(100))
                .maxBackoff(Duration.ofSeconds(30))
                .filter(Unavailability::isCauseOf)
                .doBeforeRetry(retry ->
                        LOG.warn("Loading {} waits: {}", this, retry.failure().getMessage()));
        return batches.concatMap(batch -> Mono.fromCallable(() -> new RecordBatch(
                        batch.partition(),
                        batch.records().stream().map(rows::toRow).toList(),
                        batch.position(),
                        batch.lag()))
                .subscribeOn(Schedulers.fromExecutor(restorer.threads().disk))
                .retryWhen(whileUnavailable));
    }

    /** Returns whether to read on. */
    private boolean tryApply(RecordBatch batch) {
        try {
            apply(batch);
            return !loaded || role != Role.ACTIVE;
        } catch (RuntimeException | Error e) {
            failed(e);
            return false;
        }
    }

    private void apply(RecordBatch batch) {
        long span = batch.position() - positions.getOrDefault(batch.partition().partition(), 0L);
        if (loaded && span > batch.records().size() && mayHaveMissedTombstones()) {
            throw new MissedTombstonesException();
        }
        for (InputRecord record : batch.records()) {
            byte[] key = record.key();
            byte[] value = record.value();
            if (key == null) {
                restorer.meters().droppedNullKey();
            } else {
                RowLayout.apply(pending, key, value, record.timestamp());
                pendingBytes += ROW_OVERHEAD + key.length + (value == null ? 0 : value.length);
            }
        }
        restorer.meters().restored(batch.records().size());
        positions.put(batch.partition().partition(), batch.position());
        lags.put(batch.partition().partition(), batch.lag());
        boolean known = lags.size() == ends.size() && !lags.containsValue(RecordBatch.UNKNOWN_LAG);
        lag = known ? lags.values().stream().mapToLong(Long::longValue).sum() : Long.MAX_VALUE;
        done = total - remaining();
        if (!loaded && done == total) {
            finishLoading();
        } else if (loaded || batch.lag() == 0 || pendingBytes >= restorer.batchBytes()) {
            if (loaded && lag == 0) {
                upToDateAt = System.currentTimeMillis();
            }
            write();
        }
        if (known) {
            lease.setLag(lag);
        }
    }

    private void finishLoading() {
        upToDateAt = startedAt;
        loadedAt = System.currentTimeMillis();
        write();
        loaded = true;
        rebuilds = 0;
        lease.enableQueries(role == Role.STANDBY);
        if (total > 0) {
            LOG.info("Restored {} in {} ms.", this, age(startedAt).toMillis());
        }
        if (role == Role.ACTIVE) {
            restorer.ended(this);
        }
        caughtUp.complete(null);
    }

    private void write() {
        lease.write(
                pending,
                new Checkpoint(source.topic().id(), upToDateAt, Map.copyOf(positions), source.globalRows() != null));
        pending = new Batch();
        pendingBytes = 0;
    }

    private long remaining() {
        return ends.entrySet().stream()
                .mapToLong(end -> Math.max(
                        0, end.getValue() - positions.getOrDefault(end.getKey().partition(), 0L)))
                .sum();
    }

    private boolean mayHaveMissedTombstones() {
        Duration age = age(Math.max(upToDateAt, loadedAt));
        return age.compareTo(MIN_TOMBSTONE_RETENTION) > 0
                && age.compareTo(source.topic().deleteRetention()) > 0;
    }

    private void failed(Throwable failure) {
        if (reading.isDisposed() || failure instanceof CancellationException) {
            return;
        }
        reading.update(Disposables.disposed());
        boolean unusable = failure instanceof OffsetGoneException
                || failure instanceof MissedTombstonesException
                || (failure instanceof StoreException store && store.reason() == StoreException.Reason.DAMAGED);
        if (unusable) {
            lease.markCorrupted();
        }
        // Tasks read a global table, so it cannot be emptied under them.
        if (unusable && rebuilds++ < MAX_REBUILDS && !(role == Role.GLOBAL && caughtUp.isDone())) {
            LOG.warn("Rebuilding {} from its topic: {}", this, failure.getMessage());
            lease.disableQueries();
            start();
        } else {
            String remedy = unusable ? " Start the application again to rebuild it." : "";
            restorer.fail(
                    new FluxStreamsException("Cannot load " + this + ": " + failure.getMessage() + remedy, failure));
        }
    }

    private static Duration age(long epochMillis) {
        return Duration.ofMillis(System.currentTimeMillis() - epochMillis);
    }

    @Override
    public String toString() {
        return role == Role.GLOBAL
                ? "the global table " + source.store()
                : source.store() + " partition " + source.partitions().get(0).partition();
    }

    private static final class MissedTombstonesException extends RuntimeException {
        private static final long serialVersionUID = 1L;

        MissedTombstonesException() {
            super("It fell further behind than delete.retention.ms, and may have missed deletions.");
        }
    }
}
