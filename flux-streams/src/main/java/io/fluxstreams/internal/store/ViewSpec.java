package io.fluxstreams.internal.store;

import io.fluxstreams.internal.format.SerdeTraits;
import java.util.function.BiFunction;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * A table as its readers know it.
 *
 * @param keySerde reads and writes the same bytes as the table's own
 * @param values gives what is shown for the table's own key and value, or is null to show the value
 */
public record ViewSpec(
        String name,
        TableSpec<?, ?, ?> table,
        Serde<?> keySerde,
        @Nullable BiFunction<?, ?, ?> values) {

    public ViewSpec {
        keySerde = values == null ? keySerde : SerdeTraits.forKeys(keySerde);
    }

    /** The table as it is. */
    public static ViewSpec of(TableSpec<?, ?, ?> table) {
        return new ViewSpec(table.name(), table, table.keySerde(), null);
    }
}
