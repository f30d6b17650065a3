package io.fluxstreams.sql.format;

import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.StructType;
import java.util.Set;
import org.apache.kafka.common.serialization.Serde;
import org.jspecify.annotations.Nullable;

/**
 * What KEY_FORMAT and VALUE_FORMAT name. Besides the built-in formats, SQL finds those that a jar on the class path
 * declares as services of this interface.
 */
public interface Format {
    /** The name that statements use, in upper case. */
    String name();

    /**
     * A serde for rows of the given columns, which many threads may use at once. It maps null to null. A record that
     * cannot be read or written gives a {@code SerializationException} that names the cause.
     *
     * @throws IllegalArgumentException if the format cannot hold these columns, or an option is wrong. This refuses the
     *     statement, so the message should give the remedy
     */
    Serde<Row> serde(FormatSpec spec);

    /** The options of WITH that this format takes, without their prefix KEY_ or VALUE_. Any other is refused. */
    default Set<String> options() {
        return Set.of();
    }

    /** The columns of a topic for which a statement gives none, as from a schema registry; null if the format cannot tell. */
    default @Nullable StructType inferColumns(FormatSpec spec) {
        return null;
    }

    /** The options that describe one topic, and so do not pass from a source to the result of a query. */
    default Set<String> uninheritedOptions() {
        return Set.of();
    }

    /** Refuses, with an {@code IllegalArgumentException}, columns that are known not to fit what the topic holds. */
    default void checkSource(FormatSpec spec) {}

    /** Refuses, with an {@code IllegalArgumentException}, columns that a query may not write to the topic. */
    default void checkResult(FormatSpec spec) {}

    /** Called for a query's result once its statement has passed every check. This is where to register a schema. */
    default void registerResult(FormatSpec spec) {}
}
