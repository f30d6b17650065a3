package io.fluxstreams.sql.internal.serde;

import io.fluxstreams.sql.format.FormatSpec;
import io.fluxstreams.sql.type.Field;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import org.apache.kafka.common.errors.SerializationException;
import org.jspecify.annotations.Nullable;

/** Debezium's envelope, which is the same in every format. */
final class Debezium {
    /** The option of WITH. */
    static final String ENVELOPE = "ENVELOPE";

    private Debezium() {}

    /** Whether a statement asks for it. */
    static boolean isIn(FormatSpec spec) {
        String envelope = spec.options().get(ENVELOPE);
        if (envelope != null && !envelope.equalsIgnoreCase("DEBEZIUM")) {
            throw wrongEnvelope();
        }
        return envelope != null;
    }

    static IllegalArgumentException wrongEnvelope() {
        return new IllegalArgumentException("The only envelope is VALUE_ENVELOPE = 'DEBEZIUM'.");
    }

    static IllegalArgumentException notWritable() {
        return new IllegalArgumentException("Rows cannot be written in Debezium's envelope. Write to another topic.");
    }

    /** What is read of a change. */
    static StructType changeOf(StructType columns) {
        return StructType.of(new Field("op", SqlType.STRING), new Field("after", columns));
    }

    /** The row after such a change; null if it is deleted. */
    static @Nullable Row after(Row change) {
        String operation = String.valueOf(change.get(0));
        if (operation.equals("d")) {
            return null;
        }
        if (operation.equals("t")) {
            throw new SerializationException(
                    "It says that the database's table was truncated, but not which rows to delete.");
        }
        if (!operation.matches("[cru]") || change.get(1) == null) {
            throw new SerializationException("It is not a change in Debezium's envelope. Remove VALUE_ENVELOPE.");
        }
        return (Row) change.get(1);
    }
}
