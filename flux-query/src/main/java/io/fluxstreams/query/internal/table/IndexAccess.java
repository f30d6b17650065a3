package io.fluxstreams.query.internal.table;

import io.fluxstreams.internal.store.IndexKeys;
import io.fluxstreams.internal.view.LogThrottle;
import io.fluxstreams.table.Indexed;
import java.util.Arrays;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.Mono;

/** Applies the grant of a table to one of its secondary indexes. */
public final class IndexAccess {
    private static final Logger LOG = LoggerFactory.getLogger(IndexAccess.class);

    private final String name;
    private final IndexKeys<Object, Object, Object> index;
    private final LogThrottle warnings = new LogThrottle();

    IndexAccess(String name, IndexKeys<Object, Object, Object> index) {
        this.name = name;
        this.index = index;
    }

    /** The name of the table that is indexed. */
    public String table() {
        return index.table().name();
    }

    /**
     * A row's place in the index tells its indexed value, which a mask may have been meant to hide. So a masked row is
     * shown only if it would have the same place, unless the grant says that these values are no secret.
     */
    public Visibility under(Visibility table, boolean valuesMayShow) {
        Function<Object, Mono<Boolean>> keyTest =
                key -> key instanceof Indexed<?, ?> row ? table.allows(row.key()) : Mono.just(true);
        BiFunction<Object, Object, Mono<?>> mask = (key, value) -> {
            Indexed<?, ?> row = (Indexed<?, ?>) key;
            return table.show(row.key(), value).filter(shown -> valuesMayShow || hasSamePlace(row, shown));
        };
        return new Visibility(table.keyTest() == null ? null : keyTest, table.mask() == null ? null : mask);
    }

    private boolean hasSamePlace(Indexed<?, ?> row, Object shown) {
        try {
            if (Arrays.equals(index.sortKeyOf(row.key(), shown), index.order().writeOrNull(row.index()))) {
                return true;
            }
        } catch (RuntimeException e) {
            LOG.debug("The function of index '{}' does not take a masked row", name, e);
        }
        if (warnings.tryAcquire()) {
            LOG.warn(
                    "Index '{}' leaves out rows whose mask does not show the indexed value. If that value is no secret,"
                            + " name the index in Grant.showingIndexes.",
                    name);
        }
        return false;
    }
}
