package io.fluxstreams.internal.lineage;

import io.fluxstreams.internal.plan.Node;
import io.fluxstreams.internal.plan.Stage;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A store, or a repartition of a table's changes, as one stage feeds it.
 *
 * @param name the store's name, or the repartition's topic
 * @param id a digest of the name
 * @param shape a digest of the tables and operators that it is made from
 * @param inputs the stage's inputs whose records reach it
 * @param tables the stage's stored tables that it derives from
 * @param topic the repartition that it is, or reads
 * @param steps how it is filled. What is made from a stream takes only one of its two
 * @param obstacle why it cannot be filled, as the end of a sentence; null if it can
 */
public record FillTarget(
        Kind kind,
        Node node,
        String name,
        String id,
        String shape,
        List<Stage.Input> inputs,
        Set<Node> tables,
        Stage.@Nullable Input topic,
        List<Step> steps,
        @Nullable String obstacle) {

    /** What feeds a target. */
    public enum Kind {
        /** A table that is read from a topic. */
        SOURCE_TABLE,
        /** A table that is made from other tables of its task. */
        DERIVED_TABLE,
        /** A repartition that carries a table's changes. */
        SENDER,
        /** A store that is made from such a repartition. */
        RECEIVER,
        /** What a stored table has written to its topics, which it writes again when the definition of that changes. */
        OUTPUT,
        /** A table, or an attached aggregate, that is made from a stream. It starts where it is added, and is never emptied. */
        STREAM_TABLE,
        /** The same, but it may go on with a gap: no one can query it, or the user has consented. */
        STREAM_STATE;

        public boolean isStream() {
            return this == STREAM_TABLE || this == STREAM_STATE;
        }
    }

    /** What a step of a fill does. */
    public enum Action {
        /** Deletes every row. */
        CLEAR,
        /** Reads a source topic again, up to the committed offset. */
        REPLAY,
        /** Passes on every row of a table, as an insertion. */
        SWEEP,
        /** Reads one round's rows from a repartition, beyond the committed offset. */
        RECEIVE,
        /** Gives every row a value of the next revision. */
        MIGRATE
    }

    /**
     * One step of a fill.
     *
     * @param from the node whose records are given to the path
     * @param path the only operators that run, upstream first
     */
    public record Step(Action action, Node from, List<Node> path) {}

    /** The store that it is, or that users know it by: the first that it leads to. */
    public String store() {
        if (kind == Kind.OUTPUT) {
            return node.stores().get(0).name();
        }
        return isStore() ? name : node.children().get(0).stores().get(0).name();
    }

    /** Whether it is a store that a later stage holds, and that gets this stage's records through a repartition. */
    public boolean isRemote(Stage stage) {
        return !stage.nodes().contains(node);
    }

    /** Whether it is a store or its output, rather than a repartition. */
    public boolean isStore() {
        return kind != Kind.SENDER;
    }
}
