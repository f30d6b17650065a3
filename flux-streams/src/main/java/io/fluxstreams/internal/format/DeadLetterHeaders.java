package io.fluxstreams.internal.format;

import io.fluxstreams.record.Origin;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.jspecify.annotations.Nullable;

/** The headers that a dead letter has besides those of its record. Their values are UTF-8 text. */
public final class DeadLetterHeaders {
    private static final String PREFIX = "flux.error.";
    private static final String SOURCE = "source.";

    private DeadLetterHeaders() {}

    public static void put(Headers headers, String name, Object value) {
        put(headers, name, value.toString().getBytes(StandardCharsets.UTF_8));
    }

    public static void put(Headers headers, String name, byte[] value) {
        headers.remove(PREFIX + name).add(PREFIX + name, value);
    }

    public static void putInput(Headers headers, InputRecord input) {
        putPlace(headers, "", input, input.timestamp());
    }

    public static void putSource(Headers headers, SourceRecord source) {
        putPlace(headers, SOURCE, source, source.timestamp());
    }

    /** A copy of only the letter's own headers. */
    public static Headers own(Headers headers) {
        return select(headers, true);
    }

    /** A copy of only the record's headers. */
    public static Headers others(@Nullable Headers headers) {
        return headers == null ? new RecordHeaders() : select(headers, false);
    }

    private static Headers select(Headers headers, boolean own) {
        return new RecordHeaders(Arrays.stream(headers.toArray())
                .filter(header -> header.key().startsWith(PREFIX) == own)
                .toArray(Header[]::new));
    }

    private static void putPlace(Headers headers, String prefix, Origin place, long timestamp) {
        put(headers, prefix + "topic", place.topic());
        put(headers, prefix + "partition", place.partition());
        put(headers, prefix + "offset", place.offset());
        put(headers, prefix + "timestamp", timestamp);
    }
}
