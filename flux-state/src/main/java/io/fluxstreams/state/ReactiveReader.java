package io.fluxstreams.state;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/**
 * Reads a store or a {@link Snapshot} without blocking the caller.
 *
 * <p>Nothing happens until subscription, and each subscription reads afresh. The work and its signals run on {@link
 * Schedulers#boundedElastic()}. A {@link StoreException} arrives as an error signal. Closing the store or snapshot
 * remains the job of whoever opened it.
 */
public sealed class ReactiveReader permits ReactiveStore {
    private final ByteReader reader;

    ReactiveReader(ByteReader reader) {
        this.reader = requireNonNull(reader, "reader");
    }

    /** Wraps a snapshot, or a store that is only to be read. */
    public static ReactiveReader of(ByteReader reader) {
        return new ReactiveReader(reader);
    }

    /** Emits the value of a key, or completes empty if it has none. */
    public final Mono<byte[]> get(byte[] key) {
        requireNonNull(key, "key");
        return offload(() -> reader.get(key));
    }

    /** Emits the values of these keys at one moment, in the same order, with null for each key that has none. */
    public final Mono<List<byte @Nullable []>> getAll(List<byte[]> keys) {
        List<byte[]> fixed = List.copyOf(keys);
        return offload(() -> reader.getAll(fixed));
    }

    /** Emits the checkpoint, or completes empty if there is none. */
    public final Mono<byte[]> checkpoint() {
        return offload(reader::checkpoint);
    }

    /**
     * Emits the rows of a range, in its direction, as they were when the scan began. A row is read only when it is
     * requested, and no thread is held while there is no demand. The cursor is freed before completion or an error is
     * signalled, and soon after a cancel.
     */
    public final Flux<Entry> scan(KeyRange range) {
        requireNonNull(range, "range");
        return using(() -> reader.scan(range), ReactiveReader::rows);
    }

    private static Flux<Entry> rows(Cursor cursor) {
        return Flux.generate(sink -> {
            Entry entry = cursor.next();
            if (entry == null) {
                sink.complete();
            } else {
                sink.next(entry);
            }
        });
    }

    static <T> Mono<T> offload(Callable<? extends @Nullable T> work) {
        return Mono.<T>fromCallable(work).subscribeOn(Schedulers.boundedElastic());
    }

    /** Like {@link Flux#using}, but opens, requests and closes only where blocking is allowed. */
    static <R extends AutoCloseable, T> Flux<T> using(Supplier<R> open, Function<R, Flux<T>> read) {
        return Flux.defer(() -> {
                    R resource = open.get();
                    AtomicBoolean cancelled = new AtomicBoolean();
                    Mono<T> close = Mono.fromCallable(() -> {
                        resource.close();
                        return null;
                    });
                    Scheduler scheduler = Schedulers.boundedElastic();
                    Mono<T> closeSafely =
                            Mono.defer(() -> Schedulers.isInNonBlockingThread() ? close.subscribeOn(scheduler) : close);
                    return Flux.defer(() -> read.apply(resource))
                            // A cancel closes the resource under a read in progress, whose error nobody awaits.
                            .onErrorResume(
                                    error -> cancelled.get() ? Mono.empty() : closeSafely.then(Mono.error(error)))
                            .concatWith(closeSafely)
                            .doOnCancel(() -> {
                                cancelled.set(true);
                                close.subscribeOn(scheduler).subscribe();
                            });
                })
                .subscribeOn(Schedulers.boundedElastic());
    }
}
