package io.fluxstreams.processor;

import io.fluxstreams.record.KeyValue;
import io.fluxstreams.record.StreamRecord;
import java.time.Duration;
import java.time.Instant;
import java.util.function.BiConsumer;
import java.util.function.LongConsumer;
import java.util.function.ObjLongConsumer;
import org.jspecify.annotations.Nullable;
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

    /** This task's part of a timeline that was given to the processor. */
    default <SK, SV> TimelineStore<SK, SV> timeline(Timeline<SK, SV> timeline) {
        throw new UnsupportedOperationException("This context has no timelines");
    }

    /** This task's part of some timers that were given to the processor. */
    default <TK> TimerStore<TK> timers(Timers<TK> timers) {
        throw new UnsupportedOperationException("This context has no keyed timers");
    }

    /**
     * Says what to do when one of these timers fires. The action gets the timer's key and the time that it was set for,
     * and may do all that {@link Processor#process} may. What it throws goes to the error policy.
     *
     * <p>Timers fire in the order of their times, before the record that takes the clock to or past them. If more than
     * 1,000 are due at once, that record waits for the first 1,000 and for the timer of its own key. The rest fire before
     * the task reads on, with commits between them. Where stream time lags behind the records, as after a repartition, a
     * record still fires its own key's timer up to its timestamp.
     *
     * @throws IllegalStateException unless called in {@link Processor#init}, where it is needed once for each {@code Timers}
     */
    default <TK> void onTimer(Timers<TK> timers, BiConsumer<? super TK, Instant> action) {
        throw new UnsupportedOperationException("This context has no keyed timers");
    }

    /**
     * The value of a row in a table that was given to the processor, or null. It is what a join would find: a backlog is
     * read in timestamp order, and a versioned table gives the row as it was at the time of the current record or timer.
     *
     * @throws IllegalArgumentException if the table is not global, and the key is not that of the current record, keyed
     *     timer or swept row. Another key's row may be in another task
     */
    default <TK, TV> @Nullable TV lookup(ReadableTable<TK, TV> table, TK key) {
        throw new UnsupportedOperationException("This context has no tables");
    }

    /** The task's partition number. */
    int partition();

    /** The processor's stream time in epoch milliseconds, the current record included; -1 before there is any. */
    long streamTime();

    /** The wall clock in epoch milliseconds; virtual in the test driver. */
    long wallClock();

    /** The time on either clock. Stream time is a millisecond before the epoch until there is any. */
    default Instant now(TimeDomain domain) {
        return Instant.ofEpochMilli(domain == TimeDomain.WALL_CLOCK ? wallClock() : streamTime());
    }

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
