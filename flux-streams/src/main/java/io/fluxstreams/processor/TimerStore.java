package io.fluxstreams.processor;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One task's part of some {@link Timers}. Only Flux Streams implements it, and may add methods.
 *
 * @param <K> the type of the keys
 */
public interface TimerStore<K> {
    /** Sets a key's timer, in place of any that it has. One whose time has come fires once the current call has ended. */
    void set(K key, Instant time);

    /** Cancels a key's timer, and tells whether it had one. A timer that has fired is gone. */
    boolean cancel(K key);

    /** The time of a key's timer, or null. */
    @Nullable
    Instant get(K key);
}
