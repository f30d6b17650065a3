package io.fluxstreams.sql.internal.serde;

import io.fluxstreams.sql.format.Format;
import io.fluxstreams.sql.format.FormatSpec;
import io.fluxstreams.sql.type.Row;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;

/** NONE, for a key that is ignored when read and null when written. */
final class NoneFormat implements Format {
    static final Serde<Row> NOTHING = Serdes.serdeFrom((topic, row) -> null, (topic, bytes) -> null);

    @Override
    public String name() {
        return "NONE";
    }

    @Override
    public Serde<Row> serde(FormatSpec spec) {
        if (spec.columns().size() > 0) {
            throw new IllegalArgumentException("The format NONE cannot hold the column "
                    + spec.columns().field(0) + ". Choose another " + (spec.isKey() ? "KEY_FORMAT." : "VALUE_FORMAT."));
        }
        return NOTHING;
    }
}
