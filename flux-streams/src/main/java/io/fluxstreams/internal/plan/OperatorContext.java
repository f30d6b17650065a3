package io.fluxstreams.internal.plan;

import io.fluxstreams.error.Phase;
import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.internal.format.SourceRecord;
import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.RowLayout;
import io.fluxstreams.internal.store.StoreSpec;
import io.fluxstreams.internal.store.TableSpec;
import io.fluxstreams.internal.time.EventClock;
import io.fluxstreams.record.Origin;
import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.state.ByteReader;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.scheduler.Scheduler;

/** What a task offers one of its operators. Only {@link #execute} and {@link #timers} are for other threads. */
public interface OperatorContext {
    String applicationId();

    int partition();

    /**
     * A number that changes whenever this task fills the store of this name through a repartition, or sends a fill
     * through the repartition topic of this name. It is 0 before the first time, and fixed for the operator's life.
     */
    int fillCount(String name);

    /** Whether the operator has been made for a step of a fill, in which nothing after its target runs. */
    boolean isFilling();

    /** All children of the node, in the order that they were added. */
    <K, V> Downstream<K, V> downstream();

    /**
     * As {@link #downstream()}, for results that come after the task has gone on to other records. Across a repartition
     * they keep the place of the record that they stem from.
     */
    <K, V> Downstream<K, V> delayedDownstream();

    boolean hasChildren();

    /** One child of the node. */
    <K, V> Downstream<K, V> downstream(Node child);

    /** A store of this stage. */
    <S> CachedStore<S> store(StoreSpec<S> spec);

    /** The earlier rows of a table that this node writes or looks up; null if no join can lag behind that table. */
    <S> @Nullable ReplacedRows<S> replacedRows(StoreSpec<S> table);

    /** A global table's rows, laid out as in {@link RowLayout}. */
    ByteReader globalStore(TableSpec<?, ?, ?> table);

    /** The clock that the node declared with {@link Node#usesTime}. Ask once, while the operator is created. */
    EventClock clock(EventClock.Listener listener);

    /** For a table: the lowest timestamp that a join may yet look up, among records that other tasks are delaying. */
    long lookupHold();

    /** The topic of a repartition node. Ask once, while the operator is created. */
    Shuffle shuffle();

    /** Adds a record to the epoch's output; throws if it is too large or its timestamp is negative. */
    void write(OutputRecord record);

    /** The partition count of a topic to write to; throws if there is no such topic. */
    int partitionCount(String topic);

    /** Adds bytes that the operator buffers until its next flush to the size of the epoch. */
    void retain(long bytes);

    /** Counts a row that user code has written, and ends the task if the current step has grown too large. */
    void countWrite(@Nullable Origin origin);

    /** Applies the error policy, which may throw. The record is null if no single one is to blame. */
    void fail(@Nullable StreamRecord<?, ?> record, Phase phase, Throwable cause);

    /** Ends the task whatever the error policy, and gives the exception to throw. */
    RuntimeException abort(RuntimeException cause);

    /** As {@link #fail}, for a function that fails on a row which a table already had. The record itself goes on. */
    void failOldRow(@Nullable StreamRecord<?, ?> record, Throwable cause);

    /**
     * As {@link #fail}, for a call that can be made again by itself.
     *
     * @return the delay after which the operator is to make it again; null if the record is done with
     */
    @Nullable
    Duration failCall(StreamRecord<?, ?> record, Throwable cause);

    /**
     * Has the open epoch's input processed again in smaller epochs, to find the record behind a failure. It returns
     * only if the epoch holds one record at most.
     */
    void isolateRecord();

    /**
     * Says that what the operator has stored or forwarded so far, such as windows that closed, is no effect of the
     * current record. A record that fails before it has had any effect can be replayed.
     */
    void beginEffects();

    /** Counts a record that is dropped on purpose, under a reason such as {@code null-key} or {@code late}. */
    void drop(String reason);

    /** Counts and logs a record that is too far behind the operator's clock. */
    void dropLate(StreamRecord<?, ?> record);

    /** As {@link #dropLate(StreamRecord)}, for an operator that goes by the time of another. */
    void dropLate(StreamRecord<?, ?> record, long time);

    /** Counts asynchronous calls as they start and end. */
    void callsInFlight(int change);

    /** Registers the operator's timers, so ask once. */
    CallObserver callObserver();

    /**
     * Runs long work in short steps, until a step returns false. The task reads no input meanwhile, but may seal epochs
     * between steps. So what is left to do must be in the stores, and {@link Operator#start} must resume it.
     */
    void defer(BooleanSupplier step);

    /** Runs an action on the task's thread, after a delay on the wall clock. Timers wait while the task is paused. */
    Disposable schedule(Duration delay, Runnable action);

    /** The wall clock, in epoch milliseconds. */
    long wallClock();

    /** Runs an action on the task's thread soon, unless the task has ended. */
    void execute(Runnable action);

    /** For timeouts; virtual in the test driver. */
    Scheduler timers();

    /** The writing end of a repartition topic. */
    interface Shuffle {
        String topic();

        /** The source record to send along with a record of this origin. Null unless a dead letter may need it. */
        @Nullable
        SourceRecord sourceOf(@Nullable Origin origin);

        /** Sends a record to the partition of its key. */
        void send(
                byte @Nullable [] key,
                byte @Nullable [] value,
                long timestamp,
                @Nullable Headers headers,
                @Nullable SourceRecord source);

        /** Whether its readers put the records in order, so that none may be held back. */
        boolean isOrdered();

        /** Has an action send what the operator holds back, before each watermark. */
        void beforeWatermarks(Runnable flush);

        /** Lets watermarks count a record as sent, which it will be before the next one and before the seal. */
        void holdBack(long timestamp);

        /** Sends the accumulator of several records to the partition of its key. The topic must not be ordered. */
        void sendSeveral(byte[] key, byte[] accumulator, int count, long timestamp, @Nullable Headers headers);

        /** Sends a record to a given partition. */
        void sendTo(
                int partition,
                byte @Nullable [] key,
                byte @Nullable [] value,
                long timestamp,
                @Nullable Headers headers,
                @Nullable SourceRecord source);
    }
}
