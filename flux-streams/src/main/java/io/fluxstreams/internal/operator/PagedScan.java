package io.fluxstreams.internal.operator;

import io.fluxstreams.internal.store.CachedStore;
import io.fluxstreams.internal.store.StoredRow;
import io.fluxstreams.state.KeyRange;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import org.jspecify.annotations.Nullable;

/** Iterates over a range of a store, a page at a time. It holds no cursor open, so the store may change meanwhile. */
public final class PagedScan<S> implements Iterator<StoredRow<S>> {
    public static final int MAX_PAGE = 256;

    private final CachedStore<S> store;
    private Iterator<StoredRow<S>> page = Collections.emptyIterator();
    private @Nullable KeyRange unread;
    private int pageSize;

    /** Pages grow from the first size, so that a caller that usually stops early reads little. */
    public PagedScan(CachedStore<S> store, KeyRange range, int firstPageSize) {
        this.store = store;
        this.unread = range;
        this.pageSize = firstPageSize;
    }

    @Override
    public boolean hasNext() {
        if (!page.hasNext() && unread != null) {
            List<StoredRow<S>> rows = store.scan(unread, pageSize);
            unread = rows.size() < pageSize
                    ? null
                    : unread.after(rows.get(pageSize - 1).key());
            page = rows.iterator();
            pageSize = Math.min(MAX_PAGE, 4 * pageSize);
        }
        return page.hasNext();
    }

    @Override
    public StoredRow<S> next() {
        if (!hasNext()) {
            throw new NoSuchElementException();
        }
        return page.next();
    }
}
