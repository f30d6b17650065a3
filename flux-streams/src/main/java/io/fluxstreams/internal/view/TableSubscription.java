package io.fluxstreams.internal.view;

import static io.fluxstreams.internal.view.ChangelogTopic.HEARTBEAT_INTERVAL;

import io.fluxstreams.internal.format.RecordBatch;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.internal.view.ChangelogTopic.LogOffsets;
import io.fluxstreams.view.TableUnavailableException;
import io.fluxstreams.view.TableUnavailableException.Reason;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.apache.kafka.common.errors.AuthorizationException;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * One subscription, as a loop of phases. Each phase compares the subscriber's position with the changelog's offsets,
 * and then takes a snapshot, follows the tailer, or catches up with a borrowed reader. If a phase fails, the next one
 * starts. Phases never overlap, so there are no locks.
 */
final class TableSubscription {
    private static final Duration RETRY_BACKOFF = Duration.ofMillis(500);
    private static final long MIN_SNAPSHOT_RETENTION_MS = 60_000;

    /** After this many catch-up attempts in a row that do not reduce the lag, a new snapshot is taken instead. */
    private static final int MAX_FAILED_CATCH_UPS = 3;

    /**
     * How often to back off before rejecting a token that is beyond the changelog's read-committed end. A store, and so
     * a valid token, can be ahead of that end while commit markers are being written, or until a dead instance's
     * transaction times out.
     */
    private static final int MAX_TOKEN_AHEAD_RETRIES = 24;

    private final SerializedTable table;
    private final ChangelogTopic changelog;
    private final ChangelogTailer tailer;
    private final SubscriptionBudget budget;
    private final RowFilter filter;
    private final int fingerprint;

    /** Null until a snapshot, a token or the end of the changelog has given a position. */
    private @Nullable SubscriberPosition current;

    /** Why the next snapshot is taken; null to start at the changelog's end without one. */
    private @Nullable String resetReason;

    private boolean fromToken;
    private int tokenAheadRetries;
    private int failedCatchUps;
    private long lastLag = Long.MAX_VALUE;

    TableSubscription(
            SerializedTable table,
            ChangelogTopic changelog,
            ChangelogTailer tailer,
            SubscriptionBudget budget,
            RowFilter filter,
            boolean snapshot,
            String token) {
        this.table = table;
        this.changelog = changelog;
        this.tailer = tailer;
        this.budget = budget;
        this.filter = filter;
        this.fingerprint = table.fingerprint(filter);
        this.resetReason = snapshot ? "initial" : null;
        if (token.equals(ResumeToken.SNAPSHOT_TOKEN)) {
            resetReason = "initial";
        } else if (!token.isEmpty()) {
            resume(token);
        }
    }

    /** See {@link SerializedTable#subscribe}. A shared batch stays retained until the subscriber requests the next. */
    Flux<EventBatch> batches(boolean mayShare) {
        Flux<EventBatch> phase = table.router()
                .plan(table.storeName(), HEARTBEAT_INTERVAL)
                .zipWhen(plan -> changelog.describe().timeout(HEARTBEAT_INTERVAL))
                .flatMapMany(both -> nextPhase(both.getT1(), both.getT2(), mayShare))
                .onErrorResume(this::recover);
        Disposable.Swap held = Disposables.swap();
        return Reads.onDemand(phase)
                .repeat()
                .doOnNext(batch -> {
                    batch.retain();
                    held.update(batch::release);
                })
                .doOnRequest(requested -> held.update(null))
                .doFinally(signal -> held.dispose());
    }

    private void resume(String token) {
        try {
            ResumeToken parsed = ResumeToken.parse(token);
            if (parsed.selection() != fingerprint) {
                throw new ResumeToken.InvalidTokenException("foreign-token");
            }
            current = new SubscriberPosition(parsed.topic(), filter, fingerprint, parsed.asOf(), parsed.offsets());
            fromToken = true;
        } catch (ResumeToken.InvalidTokenException invalid) {
            resetReason = invalid.getMessage();
        }
    }

    private Flux<EventBatch> nextPhase(Plan plan, LogOffsets log, boolean mayShare) {
        SubscriberPosition position = current;
        if (position == null) {
            return resetReason == null ? Flux.just(startAtEnd(log)) : snapshot(resetReason, plan, log);
        }
        if (!log.isSameTopic(position.topic, position.offsets.length)) {
            return reset("foreign-token");
        }
        if (hasExpired(position, log)) {
            return reset(fromToken ? "expired-token" : "too-slow");
        }
        if (fromToken && !ChangelogTopic.reached(log.ends(), position.offsets)) {
            return ++tokenAheadRetries <= MAX_TOKEN_AHEAD_RETRIES ? backOff() : reset("foreign-token");
        }
        if (fromToken) {
            fromToken = false;
            position.asOf = Math.min(position.asOf, log.time());
            position.readyAt = log.ends();
        }
        return tailer.follow(position, log, mayShare)
                .doOnNext(batch -> lastLag = Long.MAX_VALUE)
                .switchIfEmpty(Flux.defer(() -> catchUp(position, log)))
                .handle((batch, sink) -> {
                    if (batch.isFilled()) {
                        // The snapshot waits until the table is whole again.
                        var unused = reset("filled");
                        sink.complete();
                    } else {
                        sink.next(batch);
                    }
                });
    }

    /**
     * Whether the changelog may have lost a record that the subscriber needs. Only 90% of the tombstone retention
     * counts, which leaves a margin for reading time and clock skew.
     */
    private boolean hasExpired(SubscriberPosition position, LogOffsets log) {
        long retention = log.info().deleteRetention().toMillis() / 10 * 9;
        long oldest = log.time() - (fromToken ? retention : Math.max(retention, MIN_SNAPSHOT_RETENTION_MS));
        return position.asOf < oldest || !ChangelogTopic.reached(position.offsets, log.starts());
    }

    private Flux<EventBatch> reset(String reason) {
        current = null;
        resetReason = reason;
        fromToken = false;
        failedCatchUps = 0;
        lastLag = Long.MAX_VALUE;
        return Flux.empty();
    }

    private EventBatch startAtEnd(LogOffsets log) {
        current = new SubscriberPosition(log.topic(), filter, fingerprint, log.time(), log.ends());
        return current.toBatch(List.of(), true);
    }

    private Flux<EventBatch> snapshot(String reason, Plan plan, LogOffsets log) {
        SubscriberPosition position = new SubscriberPosition(log.topic(), filter, fingerprint, log.time(), log.ends());
        Flux<EventBatch> rows = Flux.concat(table.partitionsOf(plan, filter).stream()
                .map(partition -> PartitionScan.read(filter, scan -> nextPage(partition, scan, position, log)))
                .toList());
        return Flux.just(new EventBatch(reason, List.of(), false, null))
                .concatWith(rows)
                .concatWith(Mono.fromSupplier(() -> {
                    current = position;
                    return position.toBatch(List.of(), true);
                }));
    }

    /** Reads the next page from the partition's current owner, or emits a heartbeat if it is not ready. */
    private Flux<EventBatch> nextPage(int partition, PartitionScan scan, SubscriberPosition position, LogOffsets log) {
        Page.Request request = new Page.Request(
                table.storeName(), partition, scan.remaining(), Integer.MAX_VALUE, budget.batchBytes(), false);
        return table.router()
                .read(request, HEARTBEAT_INTERVAL)
                .map(page -> {
                    recordPage(page, partition, scan.startKey(), position, log);
                    scan.advancePast(page);
                    return new EventBatch(null, page.rows(), false, null);
                })
                .filter(batch -> !batch.changes().isEmpty() || scan.hasMore())
                .onErrorReturn(QueryRouter::isNotReady, EventBatch.HEARTBEAT)
                .flux();
    }

    private void recordPage(Page page, int partition, byte[] startKey, SubscriberPosition position, LogOffsets log) {
        if (!page.checkpoint().topicId().equals(log.info().id())) {
            throw new IllegalStateException("A store was built from an earlier topic named " + changelog.topic());
        }
        IntStream partitions = table.kind() == TableSpec.Kind.GLOBAL
                ? IntStream.range(0, position.offsets.length)
                : IntStream.of(partition);
        partitions.forEach(each -> position.recordSnapshotPage(
                each,
                startKey,
                Math.max(log.starts()[each], page.checkpoint().offsets().getOrDefault(each, 0L))));
    }

    /** Borrows a reader for at most one heartbeat interval, so that a stalled subscriber cannot keep it. */
    private Flux<EventBatch> catchUp(SubscriberPosition position, LogOffsets log) {
        long lag = log.lag(position.offsets);
        if (lag == 0) {
            return backOff();
        }
        Flux<EventBatch> batches = Flux.defer(() -> changelog.read(log.info().id(), position.offsets))
                .concatMap(fetched -> Flux.fromIterable(split(fetched, position)), 0)
                .take(HEARTBEAT_INTERVAL)
                .map(chunk -> toBatch(chunk, position, log))
                .takeUntil(batch -> ChangelogTopic.reached(position.offsets, log.ends()));
        return Flux.using(
                budget::requestReader,
                permit -> permit.granted()
                        .timeout(HEARTBEAT_INTERVAL, Mono.just(false))
                        .flatMapMany(granted -> {
                            failedCatchUps = granted && lag < lastLag ? 0 : failedCatchUps + 1;
                            lastLag = lag;
                            if (failedCatchUps >= MAX_FAILED_CATCH_UPS) {
                                return reset(granted ? "too-slow" : "busy");
                            }
                            return granted
                                    ? batches.defaultIfEmpty(EventBatch.HEARTBEAT)
                                    : Flux.just(EventBatch.HEARTBEAT);
                        }));
    }

    /** The changes of one partition that fit in one batch, and the offset that follows them. */
    private record Chunk(int partition, List<SerializedRow> changes, long next) {}

    private List<Chunk> split(RecordBatch fetched, SubscriberPosition position) {
        int partition = fetched.partition().partition();
        List<SerializedRow> wanted = changelog.changes(fetched);
        wanted.removeIf(change -> !position.needs(partition, change));
        Map<ByteBuffer, SerializedRow> latest = new HashMap<>();
        wanted.forEach(change -> latest.put(ByteBuffer.wrap(change.key()), change));
        wanted.removeIf(change -> !Objects.equals(latest.get(ByteBuffer.wrap(change.key())), change));

        List<Chunk> chunks = new ArrayList<>();
        List<SerializedRow> changes = new ArrayList<>();
        long room = budget.batchBytes();
        for (SerializedRow change : wanted) {
            if (room <= 0) {
                chunks.add(new Chunk(partition, changes, change.offset()));
                changes = new ArrayList<>();
                room = budget.batchBytes();
            }
            changes.add(change);
            room -= change.estimatedBytes();
        }
        chunks.add(new Chunk(partition, changes, fetched.position()));
        return chunks;
    }

    private static EventBatch toBatch(Chunk chunk, SubscriberPosition position, LogOffsets log) {
        position.advance(chunk.partition(), chunk.next());
        if (ChangelogTopic.reached(position.offsets, log.ends())) {
            position.asOf = Math.max(position.asOf, log.time());
        }
        return position.toBatch(chunk.changes(), position.becomesReady(position.offsets));
    }

    private Flux<EventBatch> recover(Throwable error) {
        if (error instanceof TableUnavailableException unavailable) {
            return unavailable.reason() == Reason.ELSEWHERE ? Flux.error(error) : backOff();
        }
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
            if (cause instanceof AuthorizationException) {
                return Flux.error(error);
            }
        }
        if (!(error instanceof TimeoutException)) {
            changelog.logRetry(error);
        }
        return backOff();
    }

    private static Flux<EventBatch> backOff() {
        return Mono.delay(RETRY_BACKOFF).thenReturn(EventBatch.HEARTBEAT).flux();
    }
}
