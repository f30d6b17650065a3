package io.fluxstreams.processor;

import io.fluxstreams.record.KeyValue;
import io.fluxstreams.record.StreamRecord;
import java.time.Duration;
import java.util.function.LongConsumer;
import java.util.function.ObjLongConsumer;
import reactor.core.Disposable;

/**
 * What a task offers a {@link Processor}. Use it only within the processor's methods and timers. Only Flux Streams
 * implements it, and may add methods.
 *
 * @param <K> the type of the keys that go out
 * @param <V> the type of the values that go out
 */
public interface ProcessorContext<K, V> {
    /** Passes a record to everything downstream. */
    void forward(StreamRecord<? extends K, ? extends V> record);

    /** Passes a record to one of the processors or sinks that are wired to this one by name. */
    void forwardTo(String child, StreamRecord<? extends K, ? extends V> record);

    /** This task's part of a store that was given to the processor. */
    <SK, SV> KeyValueStore<SK, SV> store(Store<SK, SV> store);

    /** The task's partition number. */
    int partition();

    /** The processor's stream time in epoch milliseconds, the current record included; -1 before there is any. */
    long streamTime();

    /** The wall clock in epoch milliseconds; virtual in the test driver. */
    long wallClock();

    /**
     * Calls back, with the current time, once in every interval, until disposed. Missed intervals are not made up for.
     * On stream time it calls after the record that takes time to or past a multiple of the interval, and after the
     * first record ever.
     */
    Disposable schedule(Duration interval, TimeDomain domain, LongConsumer callback);

    /**
     * Returns a callback that sweeps a store of any size: it calls the action once for each row, in the order of the
     * serialized keys, with the time that the callback was given. The action may forward records and change stores.
     *
     * <pre>{@code
     * context.schedule(Duration.ofHours(1), TimeDomain.WALL_CLOCK, context.sweeper(UNBILLED, (row, now) -> {
     *     context.forward(StreamRecord.of(row.key(), row.value(), now));
     *     context.store(UNBILLED).delete(row.key());
     * }));
     * }</pre>
     *
     * <p>The callback returns at once, and does nothing while its last sweep is unfinished. The task reads no input
     * until the sweep ends, but commits between rows, so readers see its results in parts. The position commits with
     * them: after a crash or a rebalance the sweep goes on at the next row, with the same time.
     *
     * <p>Timers, and records that the task has already read, can run between rows. The action always gets a row's
     * current value; a row that is added during a sweep may wait for the next. An exception from the action goes to the
     * error policy, and if that lets the task go on, so does the sweep.
     *
     * @throws IllegalStateException unless called in {@link Processor#init}, and at most once for each store
     */
    default <SK, SV> LongConsumer sweeper(Store<SK, SV> store, ObjLongConsumer<KeyValue<SK, SV>> action) {
        // For users' test doubles. A task's context pages the work.
        return time -> store(store).all().forEach(row -> action.accept(row, time));
    }
}
