package io.fluxstreams.internal.task;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.internal.format.OutputRecord;
import io.fluxstreams.record.StreamRecord;
import java.util.Arrays;
import java.util.Map;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.jspecify.annotations.Nullable;

/** Reads and writes the headers that carry a trace. W3C's is {@code traceparent: VERSION-TRACE-PARENT-FLAGS}, in hex. */
final class TraceHeaders {
    private static final int TRACE_START = 3;
    private static final int TRACE_END = 35;
    private static final int LENGTH = 55;

    private TraceHeaders() {}

    /** The value of {@code traceparent}; null if there is none, or it has another shape. */
    static byte @Nullable [] parent(@Nullable Headers headers) {
        Header header = headers == null ? null : headers.lastHeader("traceparent");
        byte[] value = header == null ? null : header.value();
        boolean fits = value != null
                && value.length >= LENGTH
                && value[TRACE_START - 1] == '-'
                && value[TRACE_END] == '-'
                && value[LENGTH - 3] == '-';
        return fits ? value : null;
    }

    static byte @Nullable [] parent(StreamRecord<?, ?> record) {
        return record.hasHeaders() ? parent(record.headers()) : null;
    }

    static boolean isSampled(byte[] parent) {
        int flags = Character.digit(parent[LENGTH - 1], 16);
        return flags > 0 && (flags & 1) == 1;
    }

    static boolean sameTrace(byte[] one, byte[] other) {
        return Arrays.equals(one, TRACE_START, TRACE_END, other, TRACE_START, TRACE_END);
    }

    static @Nullable String text(Headers headers, String name) {
        Header header = headers.lastHeader(name);
        return header == null || header.value() == null ? null : new String(header.value(), UTF_8);
    }

    /** The record with these headers in place of any of the same names. */
    static OutputRecord with(OutputRecord record, Map<String, String> fields) {
        if (fields.isEmpty()) {
            return record;
        }
        Headers own = record.headers();
        Headers headers = own == null ? new RecordHeaders() : new RecordHeaders(own.toArray());
        fields.forEach((name, value) -> headers.remove(name).add(name, value.getBytes(UTF_8)));
        return new OutputRecord(
                record.topic(), record.partition(), record.timestamp(), record.key(), record.value(), headers);
    }
}
