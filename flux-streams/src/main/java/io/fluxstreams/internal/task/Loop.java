package io.fluxstreams.internal.task;

/** Drives one pipeline, on the task's thread. */
interface Loop {
    /** What other threads have told the task, read once for each turn. */
    record Conditions(boolean committerReady, boolean paused, boolean finishing, int generation) {}

    /** Does a bounded amount of work. Returns true if there is more to do at once. */
    boolean turn(Conditions conditions);

    /** Whether everything admitted has been handed to the committer. */
    boolean isClean();

    /** Whether the task must go on with another pipeline. */
    default boolean isOver() {
        return false;
    }
}
