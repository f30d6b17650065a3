package io.fluxstreams.internal.view;

import static io.fluxstreams.internal.view.ChangelogTopic.PATIENCE;

import io.fluxstreams.internal.format.RecordBatch;
import io.fluxstreams.internal.plan.Plan;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.internal.view.ChangelogTopic.Extent;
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
 * One subscription, as a loop of phases. Each turn looks at the changelog and at the subscriber's bookmark, and then
 * takes a snapshot, follows the tail, or catches up with a borrowed reader. A phase that fails is simply followed by
 * another turn. Phases run one after another, so nothing here is locked.
 */
final class TableSubscription {
    private static final Duration PAUSE = Duration.ofMillis(500);
    private static final long MIN_SNAPSHOT_LIFE_MS = 60_000;

    /** How many turns in a row may fail to bring a subscriber closer before a snapshot is the better way. */
    private static final int MAX_SETBACKS = 3;

    /**
     * How many pauses a token beyond the changelog's readable end is given. A store, and so a token, can be ahead of that
     * end while a commit's markers are being written, or until a dead instance's transaction times out.
     */
    private static final int MAX_DOUBTS = 24;

    private final SerializedTable table;
    private final ChangelogTopic changelog;
    private final ChangelogTailer tail;
    private final SubscriptionBudget allowance;
    private final RowFilter filter;

    /** Null until there is a place to go on from. */
    private @Nullable SubscriberOffsets bookmark;

    /** Why the next snapshot is taken; null to start at the changelog's end without one. */
    private @Nullable String resetReason;

    private boolean fromToken;
    private int doubts;
    private int setbacks;
    private long lastLag = Long.MAX_VALUE;

    TableSubscription(SerializedTable table, ChangelogTopic log, ChangelogTailer tail, SubscriptionBudget allowance, RowFilter filter, boolean snapshot, String token) {
        this.table = table;
        this.changelog = log;
        this.tail = tail;
        this.allowance = allowance;
        this.filter = filter;
        this.resetReason = snapshot ? "initial" : null;
        if (token.equals(ResumeToken.SNAPSHOT_TOKEN)) {
            resetReason = "initial";
        } else if (!token.isEmpty()) {
            resume(token);
        }
    }

    /** As {@link SerializedTable#subscribe}. A shared delivery counts as held until the subscriber asks for the next. */
    Flux<EventBatch> deliveries(boolean mayShare) {
        Flux<EventBatch> turn = table.router()
                .plan(table.name(), PATIENCE)
                .zipWhen(plan -> changelog.describe().timeout(PATIENCE))
                .flatMapMany(both -> turn(both.getT1(), both.getT2(), mayShare))
                .onErrorResume(this::recover);
        Disposable.Swap held = Disposables.swap();
        return Backpressure.<EventBatch>awaited()
                .concatWith(turn)
                .repeat()
                .doOnNext(delivery -> {
                    delivery.hold();
                    held.update(delivery::release);
                })
                .doOnRequest(requested -> held.update(null))
                .doFinally(signal -> held.dispose());
    }

    private void resume(String token) {
        try {
            ResumeToken position = ResumeToken.parse(token);
            if (position.selection() != filter.fingerprint()) {
                throw new ResumeToken.Refused("foreign-token");
            }
            bookmark = new SubscriberOffsets(position.topic(), filter, position.asOf(), position.offsets());
            fromToken = true;
        } catch (ResumeToken.Refused refused) {
            resetReason = refused.getMessage();
        }
    }

    private Flux<EventBatch> turn(Plan plan, Extent extent, boolean mayShare) {
        SubscriberOffsets place = bookmark;
        if (place == null) {
            return resetReason == null ? Flux.just(startAtEnd(extent)) : snapshot(resetReason, plan, extent);
        }
        if (!extent.isOf(place.topic, place.offsets.length)) {
            return startOver("foreign-token");
        }
        if (hasExpired(place, extent)) {
            return startOver(fromToken ? "expired-token" : "too-slow");
        }
        if (fromToken && !ChangelogTopic.reached(extent.ends(), place.offsets)) {
            return ++doubts <= MAX_DOUBTS ? pause() : startOver("foreign-token");
        }
        if (fromToken) {
            fromToken = false;
            place.asOf = Math.min(place.asOf, extent.time());
            place.readyAt = extent.ends();
        }
        return tail.follow(place, extent, mayShare)
                .doOnNext(delivery -> lastLag = Long.MAX_VALUE)
                .switchIfEmpty(Flux.defer(() -> catchUp(place, extent)));
    }

    /** Whether the changelog may have lost a record that the subscriber needs. A tenth is kept for reading and skew. */
    private boolean hasExpired(SubscriberOffsets place, Extent extent) {
        long life = extent.info().deleteRetention().toMillis() / 10 * 9;
        long oldest = extent.time() - (fromToken ? life : Math.max(life, MIN_SNAPSHOT_LIFE_MS));
        return place.asOf < oldest || !ChangelogTopic.reached(place.offsets, extent.starts());
    }

    private Flux<EventBatch> startOver(String reason) {
        bookmark = null;
        resetReason = reason;
        fromToken = false;
        setbacks = 0;
        lastLag = Long.MAX_VALUE;
        return Flux.empty();
    }

    private EventBatch startAtEnd(Extent extent) {
        bookmark = new SubscriberOffsets(extent.topic(), filter, extent.time(), extent.ends());
        return bookmark.deliver(List.of(), true);
    }

    private Flux<EventBatch> snapshot(String reason, Plan plan, Extent extent) {
        SubscriberOffsets place = new SubscriberOffsets(extent.topic(), filter, extent.time(), extent.ends());
        Flux<EventBatch> rows = Flux.concat(table.partitionsOf(plan, filter).stream()
                .map(partition -> PartitionScan.read(filter, pager -> nextRows(partition, pager, place, extent)))
                .toList());
        return Flux.just(new EventBatch(reason, List.of(), false, null))
                .concatWith(rows)
                .concatWith(Mono.fromSupplier(() -> {
                    bookmark = place;
                    return place.deliver(List.of(), true);
                }));
    }

    /** Reads a page, or else sends a heartbeat. Wherever a partition moves, its next page comes from there. */
    private Flux<EventBatch> nextRows(int partition, PartitionScan pager, SubscriberOffsets place, Extent extent) {
        Page.Request request = new Page.Request(
                table.name(), partition, pager.rest(), Integer.MAX_VALUE, allowance.deliveryBytes(), false);
        return table.router()
                .read(request, PATIENCE)
                .map(page -> {
                    note(page, partition, pager.first(), place, extent);
                    pager.pass(page);
                    return new EventBatch(null, page.rows(), false, null);
                })
                .filter(delivery -> !delivery.changes().isEmpty() || pager.hasMore())
                .onErrorReturn(QueryRouter::isNotReady, EventBatch.HEARTBEAT)
                .flux();
    }

    private void note(Page page, int partition, byte[] first, SubscriberOffsets place, Extent extent) {
        if (!page.checkpoint().topicId().equals(extent.info().id())) {
            throw new IllegalStateException("A store was built from an earlier topic named " + changelog.topic());
        }
        IntStream partitions = table.kind() == TableSpec.Kind.GLOBAL
                ? IntStream.range(0, place.offsets.length)
                : IntStream.of(partition);
        partitions.forEach(each -> place.notePage(
                each,
                first,
                Math.max(extent.starts()[each], page.checkpoint().offsets().getOrDefault(each, 0L))));
    }

    /** Reads the changelog for a while. The reader goes back after that, so a stalled subscriber cannot keep it. */
    private Flux<EventBatch> catchUp(SubscriberOffsets place, Extent extent) {
        long lag = extent.lag(place.offsets);
        if (lag == 0) {
            return pause();
        }
        Flux<EventBatch> reading = Flux.defer(() -> changelog.read(place.offsets))
                .concatMap(batch -> Flux.fromIterable(cut(batch, place)), 0)
                .take(PATIENCE)
                .map(piece -> deliver(piece, place, extent))
                .takeUntil(delivery -> ChangelogTopic.reached(place.offsets, extent.ends()));
        return Flux.using(
                allowance::queue,
                turn -> turn.granted().timeout(PATIENCE, Mono.just(false)).flatMapMany(granted -> {
                    setbacks = granted && lag < lastLag ? 0 : setbacks + 1;
                    lastLag = lag;
                    if (setbacks >= MAX_SETBACKS) {
                        return startOver(granted ? "too-slow" : "busy");
                    }
                    return granted ? reading.defaultIfEmpty(EventBatch.HEARTBEAT) : Flux.just(EventBatch.HEARTBEAT);
                }));
    }

    /** Changes of one partition that fit a delivery, and the offset to go on from. */
    private record Piece(int partition, List<SerializedRow> changes, long next) {}

    private List<Piece> cut(RecordBatch batch, SubscriberOffsets place) {
        int partition = batch.partition().partition();
        List<SerializedRow> wanted = ChangelogTopic.changes(batch);
        wanted.removeIf(change -> !place.wants(partition, change));
        Map<ByteBuffer, SerializedRow> latest = new HashMap<>();
        wanted.forEach(change -> latest.put(ByteBuffer.wrap(change.key()), change));
        wanted.removeIf(change -> !Objects.equals(latest.get(ByteBuffer.wrap(change.key())), change));

        List<Piece> pieces = new ArrayList<>();
        List<SerializedRow> changes = new ArrayList<>();
        long room = allowance.deliveryBytes();
        for (SerializedRow change : wanted) {
            if (room <= 0) {
                pieces.add(new Piece(partition, changes, change.offset()));
                changes = new ArrayList<>();
                room = allowance.deliveryBytes();
            }
            changes.add(change);
            room -= change.weight();
        }
        pieces.add(new Piece(partition, changes, batch.position()));
        return pieces;
    }

    private static EventBatch deliver(Piece piece, SubscriberOffsets place, Extent extent) {
        place.advance(piece.partition(), piece.next());
        if (ChangelogTopic.reached(place.offsets, extent.ends())) {
            place.asOf = Math.max(place.asOf, extent.time());
        }
        return place.deliver(piece.changes(), place.becomesReady(place.offsets));
    }

    private Flux<EventBatch> recover(Throwable error) {
        if (error instanceof TableUnavailableException unavailable) {
            return unavailable.reason() == Reason.ELSEWHERE ? Flux.error(error) : pause();
        }
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
            if (cause instanceof AuthorizationException) {
                return Flux.error(error);
            }
        }
        if (!(error instanceof TimeoutException)) {
            changelog.report(error);
        }
        return pause();
    }

    private static Flux<EventBatch> pause() {
        return Mono.delay(PAUSE).thenReturn(EventBatch.HEARTBEAT).flux();
    }
}
