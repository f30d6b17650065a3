package io.fluxstreams.query.internal.table;

import io.fluxstreams.internal.view.EventBatch;
import io.fluxstreams.internal.view.ResumeToken;
import io.fluxstreams.internal.view.RowFilter;
import io.fluxstreams.internal.view.SerializedRow;
import java.util.function.Function;
import java.util.function.Predicate;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** What one request follows of one table. */
record TableChanges(
        ExposedTable exposed, RowFilter filter, boolean snapshot, Visibility visibility, MaskedChanges.Budget budget) {
    /**
     * Subscribes from a token, and maps each batch that the caller may see to what is sent.
     *
     * @param mayShare whether {@code encode} keeps no copy of its own, and so can take batches that subscribers share
     */
    <T> Flux<T> encoded(String token, boolean mayShare, Function<EventBatch, T> encode) {
        if (visibility.dependsOnValues()) {
            return Flux.using(
                    () -> new MaskedChanges(exposed, visibility, budget),
                    masked -> filtered(ResumeToken.SNAPSHOT_TOKEN, masked::filter, encode),
                    MaskedChanges::close);
        } else if (visibility.hidesRows()) {
            return filtered(token, this::withVisibleKeys, encode);
        }
        return exposed.table.subscribe(filter, snapshot, token, mayShare).concatMap(batch -> encode(batch, encode), 0);
    }

    /** Encodes one change of the batches that {@link #encoded} gives. */
    Function<SerializedRow, byte[]> encoder() {
        return visibility.dependsOnValues() ? MaskedChanges.ENCODER : exposed.eventEncoder;
    }

    private <T> Flux<T> filtered(
            String token, Function<EventBatch, Mono<EventBatch>> visiblePart, Function<EventBatch, T> encode) {
        // One concatMap does both steps. With two, a failed test would cancel the previous batch's unsent chunk.
        return Flux.defer(() -> {
            Predicate<EventBatch> worthSending = throttleProgress();
            return exposed.table
                    .subscribe(filter, snapshot, token, false)
                    .concatMap(
                            batch -> visiblePart
                                    .apply(batch)
                                    .filter(worthSending)
                                    .flatMap(part -> encode(part, encode)),
                            0);
        });
    }

    private Mono<EventBatch> withVisibleKeys(EventBatch batch) {
        return exposed.visibleChanges(Flux.fromIterable(batch.changes()), visibility)
                .collectList()
                .map(rows -> new EventBatch(batch.resetReason(), rows, batch.ready(), batch.resumeToken()));
    }

    private static <T> Mono<T> encode(EventBatch batch, Function<EventBatch, T> encode) {
        Mono<T> chunk = Mono.fromSupplier(() -> encode.apply(batch));
        // This runs for every chunk of every client, and offEventLoop would lose concatMap's fast path for a supplier.
        return Schedulers.isInNonBlockingThread() ? chunk.subscribeOn(Schedulers.boundedElastic()) : chunk;
    }

    /**
     * Passes at most one empty batch every 4 seconds. Otherwise each change that the client may not see would reach it
     * as a progress event.
     */
    private static Predicate<EventBatch> throttleProgress() {
        long[] lastSent = {System.nanoTime()};
        return batch -> {
            boolean empty = batch.resetReason() == null
                    && !batch.ready()
                    && batch.changes().isEmpty();
            if (empty && System.nanoTime() - lastSent[0] <= 4_000_000_000L) {
                return false;
            }
            lastSent[0] = System.nanoTime();
            return true;
        };
    }
}
