package io.fluxstreams.query;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fluxstreams.window.Window;
import java.io.ByteArrayOutputStream;
import org.apache.kafka.common.utils.Bytes;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.SerializationFeature;
import tools.jackson.databind.json.JsonMapper;

/** Writes JSON on one line. The application's mapper writes keys and values, but has no say in what is around them. */
final class Json {
    static final ObjectMapper PLAIN = JsonMapper.builder().build();

    private final ObjectWriter writer;

    Json(ObjectMapper mapper) {
        writer = mapper.writer().without(SerializationFeature.INDENT_OUTPUT);
    }

    /** Writes a document of the contract that holds none of the application's types. */
    static byte[] own(Object document) {
        return PLAIN.writeValueAsBytes(document);
    }

    /** Writes a row, or without a value its deletion. */
    byte[] row(Object key, @Nullable Window window, @Nullable Object value, long timestamp, boolean stale) {
        ByteArrayOutputStream out = new ByteArrayOutputStream(128);
        append(out, "{\"key\":");
        out.writeBytes(theirs(key));
        if (window != null) {
            append(out, ",\"window\":{\"start\":" + window.start() + ",\"end\":" + window.end() + "}");
        }
        if (value != null) {
            append(out, ",\"value\":");
            out.writeBytes(theirs(value));
            append(out, ",\"timestamp\":" + timestamp);
        }
        append(out, stale ? ",\"stale\":true}" : "}");
        return out.toByteArray();
    }

    static void append(ByteArrayOutputStream out, String text) {
        out.writeBytes(text.getBytes(UTF_8));
    }

    private byte[] theirs(Object value) {
        byte[] json = writer.writeValueAsBytes(value instanceof Bytes bytes ? bytes.get() : value);
        // A raw value can bring line breaks, which in JSON are only white space but would end an event.
        for (int i = 0; i < json.length; i++) {
            if (json[i] == '\n' || json[i] == '\r') {
                json[i] = ' ';
            }
        }
        return json;
    }
}
