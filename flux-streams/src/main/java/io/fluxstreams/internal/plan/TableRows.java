package io.fluxstreams.internal.plan;

import io.fluxstreams.record.StreamRecord;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** How a fill reads a table, whether that is stored or derived. */
@FunctionalInterface
public interface TableRows<K> {
    /** The function gives the change that inserts a key's current row, or deletes it; null if there is none. */
    Function<K, @Nullable StreamRecord<K, ?>> open(OperatorContext context);

    /** The value of such a change. */
    interface Restatable {
        /** The same row, to replace whatever the table's topics have for its key. */
        Restatable restate();
    }
}
