package io.fluxstreams.sql.internal.topology;

import io.fluxstreams.KTable;
import io.fluxstreams.sql.format.FormatSpec;
import io.fluxstreams.sql.internal.catalog.Codecs;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.plan.Key;
import io.fluxstreams.sql.internal.plan.Step;
import io.fluxstreams.sql.internal.serde.BinaryRows;
import io.fluxstreams.sql.internal.serde.ViewKeys;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import java.util.Map;
import java.util.function.BiFunction;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;

/** Gives the serdes of the steps' keys. */
record KeySerdes(Codecs codecs) {
    @SuppressWarnings("unchecked")
    Serde<Object> of(Key key) {
        Serde<Row> columns = columns(key);
        return (Serde<Object>)
                (Serde<?>) (key.window() == null ? columns : key.window().serde(columns));
    }

    /** Only with Kafka's own serde does the query server know that keys have prefixes. */
    Serde<?> ofView(Key key, Source table) {
        return key.isPlain() && key.type().field(0).type().equals(SqlType.STRING)
                ? Serdes.String()
                : new ViewKeys(table.keyType(), columns(key));
    }

    /** The table of a step, with the rows that a function makes of another table's. */
    <K, V> KTable<Object, Row> flatMap(
            KTable<K, V> input, BiFunction<K, V, Map<Object, Row>> rows, Step step, String store) {
        return input.flatMap(store, rows, of(step.key()), BinaryRows.serde(step.row()));
    }

    private Serde<Row> columns(Key key) {
        if (key.writtenAs() != null) {
            return codecs.rowKeys(key.writtenAs());
        }
        return key.isPlain()
                ? codecs.formats().serde("KAFKA", FormatSpec.ofKey("internal", key.type()))
                : BinaryRows.keySerde(key.type());
    }
}
