package io.fluxstreams.sql.server.internal.shell;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Shows the result of one query while it arrives. */
interface ResultView {
    /** A row to add, or with a key to replace. A key without a row is a deletion. */
    void accept(@Nullable List<Cell> key, @Nullable List<Cell> row);

    /** The rows so far no longer count, and the whole table follows. */
    void reset();

    /** Called several times a second. */
    void refresh();

    /** Says what is wrong with the connection, or with null that it works again. */
    void trouble(@Nullable String text);

    void end();
}
