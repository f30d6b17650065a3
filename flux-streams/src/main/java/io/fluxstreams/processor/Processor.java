package io.fluxstreams.processor;

import io.fluxstreams.record.StreamRecord;

/**
 * An operator of your own. Each task has its own instance and calls it from one thread at a time. It must not block.
 *
 * <p>Fields are lost when the task moves or restarts; what must last belongs in a {@link Store}.
 *
 * @param <K> the type of the keys that come in
 * @param <V> the type of the values that come in
 * @param <K2> the type of the keys that go out
 * @param <V2> the type of the values that go out
 */
@FunctionalInterface
public interface Processor<K, V, K2, V2> {
    /** Called each time a task starts, with its stores restored. This is the place to schedule timers. */
    default void init(ProcessorContext<K2, V2> context) {}

    /** Handles a record. An exception goes to the error policy; what was stored or forwarded before it stays. */
    void process(StreamRecord<K, V> record, ProcessorContext<K2, V2> context);

    /** Called when the task ends. It can no longer forward or use a store. */
    default void close() {}
}
