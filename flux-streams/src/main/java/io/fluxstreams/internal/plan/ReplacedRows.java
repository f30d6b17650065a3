package io.fluxstreams.internal.plan;

import io.fluxstreams.internal.store.CacheEntry;
import io.fluxstreams.internal.store.StoredRow;
import org.jspecify.annotations.Nullable;

/**
 * A table's earlier rows, for a join whose stream comes through a feedback edge and so lags behind the table. The
 * table's writer calls {@link #keep}, and the join calls {@link #get}.
 */
public interface ReplacedRows<S> {
    /** Keeps a row that is about to change, if a record that is still to come must see it. */
    void keep(CacheEntry<S> row);

    /** A key's row as it was at the position of the record that is being joined. */
    @Nullable
    StoredRow<S> get(byte[] key);

    /** The lowest position among the records that are still to be joined. */
    long frontier();
}
