package io.fluxstreams.sql.server.internal.shell;

import java.util.List;

/** Writes the rows of one result, one after the other. */
interface ResultWriter {
    void row(List<Cell> row);

    /** Shows the rows so far, since the next may be long in coming. */
    void flush();

    /** There are no more rows. */
    void end();
}
