package io.fluxstreams.internal.task;

import io.fluxstreams.internal.format.InputLineage.Cursor;

/** The work of one step of a fill, in pieces after each of which an epoch can be sealed. */
interface FillStep {
    /** What became of a call to {@link #advance}. */
    enum Result {
        MOVED,
        /** Nothing can be done until the task is woken. */
        WAITING,
        FINISHED,
        /** The fill must start again, without the open epoch. */
        SUPERSEDED
    }

    Result advance();

    /** Where a successor would go on. */
    Cursor cursor(int step);

    /** The rows or offsets that are done. */
    long done();

    /** Whether a finished step may have left out rows that the table once had, and that later input replaces. */
    default boolean mayLackRows() {
        return false;
    }

    /** The same in all, or -1 if that is not known. */
    default long total() {
        return -1;
    }
}
