package io.fluxstreams.internal.plan;

import io.fluxstreams.record.StreamRecord;

/** The instance of a node that runs in one task. Every method is called on the task's thread. */
@FunctionalInterface
public interface Operator<K, V> {
    /** Handles a record. What it throws goes to the error policy, and does not reach the operators upstream. */
    void accept(StreamRecord<K, V> record);

    /**
     * The operator that takes the records of the parent with this index. Joins override it to tell their sides apart.
     */
    default Operator<?, ?> input(int parent) {
        return this;
    }

    /**
     * Takes a change that was on its way through a repartition when a fill began. The fill has applied it in silence,
     * so this must change no row. It passes on the row as it is, since the topics and streams after it never saw that.
     */
    default void acceptApplied(StreamRecord<K, V> record) {}

    /** Called once, upstream first, when every operator of the task exists. Only from then on may it forward. */
    default void start() {}

    /** Called as an epoch is sealed, to write what it has buffered to a topic or store. It must not forward. */
    default void flush() {}

    /** Called when the task ends in any way. Nothing that it does is committed. */
    default void close() {}

    /** An operator, such as a join, that takes records only through a separate input for each parent. */
    interface MultiInput extends Operator<Object, Object> {
        @Override
        Operator<?, ?> input(int parent);

        @Override
        default void accept(StreamRecord<Object, Object> record) {
            throw new IllegalStateException("Each parent has its own input");
        }
    }

    /** An operator whose first store is no table, and which a fill therefore takes through the keys of that store. */
    interface Sweepable {
        /**
         * Forwards the results that the row under this key stands for, if any, or leaves that to {@link #step}.
         *
         * @param source which store has the key: 0 for its own, or if it has none, the index of the parent
         */
        void passOn(int source, byte[] key);

        /** Does a bounded piece of what is left; false if nothing was. What is left at a seal must be stored. */
        default boolean step() {
            return false;
        }
    }

    /** Makes a node's operator for one task. */
    @FunctionalInterface
    interface Factory {
        Operator<?, ?> create(OperatorContext context);
    }
}
