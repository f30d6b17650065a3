package io.fluxstreams.sql.server.internal.http;

import static java.util.Objects.requireNonNullElse;

import io.fluxstreams.sql.server.internal.config.Refusal;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How the JSON values of a streamed answer are set apart. */
enum Framing {
    /** A line for each. */
    DELIMITED("application/vnd.ksqlapi.delimited.v1", false, ""),
    /** One array. */
    ARRAY("application/json", true, "\n"),
    /** One array, of the objects that {@code /query} gives. */
    KSQL("application/vnd.ksql.v1+json", true, "\n"),
    /** A line for each, with keys, deletions and tokens. */
    EVENTS("application/vnd.flux.events.v1+ndjson", false, "{}\n");

    final String contentType;
    final boolean array;

    /** What shows that a quiet query is alive. Clients that parse each frame by itself allow nothing. */
    final String heartbeat;

    Framing(String contentType, boolean array, String heartbeat) {
        this.contentType = contentType;
        this.array = array;
        this.heartbeat = heartbeat;
    }

    /** A value as it follows another. */
    String frame(String value) {
        return array ? ",\n" + value : value + "\n";
    }

    /** The first that an Accept header names. */
    static Framing accepted(@Nullable String header) {
        for (String range :
                requireNonNullElse(header, "*/*").toLowerCase(Locale.ROOT).split(",", -1)) {
            String type = range.split(";", -1)[0].strip();
            for (Framing framing : values()) {
                if (type.equals(framing.contentType) || type.equals("*/*") || type.equals("application/*")) {
                    return framing;
                }
            }
        }
        throw new Refusal(
                Refusal.NOT_ACCEPTABLE,
                "The answer can be "
                        + Stream.of(values())
                                .map(framing -> framing.contentType)
                                .collect(Collectors.joining(", ")) + ". Accept one.");
    }
}
