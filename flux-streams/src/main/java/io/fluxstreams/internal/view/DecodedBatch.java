package io.fluxstreams.internal.view;

import io.fluxstreams.view.TableEvent;
import io.fluxstreams.view.TableView;
import io.fluxstreams.view.Watch;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Flux;

/**
 * A batch whose events are decoded only when they are asked for, which a subscriber that finds the batch {@linkplain
 * EventBatch#encoding encoded} never does. Only batches of changes and progress are shared, so it misses no reset or
 * ready event.
 *
 * <p>It arrives on the tailer's thread or a network thread. Its events run serdes, so read them on another.
 */
public record DecodedBatch<E>(EventBatch source, Supplier<Stream<E>> events) {
    /** Like {@link TableView#subscribe(Watch)} on an application's view, but in batches, and without empty heartbeats. */
    public static <K, V> Flux<DecodedBatch<TableEvent<K, V>>> subscribe(TableView<K, V> view, Watch<K> watch) {
        return ((TypedTableView<K, V>) view).subscribeInBatches(watch);
    }

    public <T> DecodedBatch<T> mapNotNull(Function<E, @Nullable T> mapper) {
        return new DecodedBatch<>(source, () -> events.get().<T>map(mapper).filter(Objects::nonNull));
    }
}
