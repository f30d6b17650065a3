package io.fluxstreams.sql.internal.command;

import io.fluxstreams.record.StreamRecord;
import io.fluxstreams.record.Topic;
import io.fluxstreams.sql.format.FormatSpec;
import io.fluxstreams.sql.internal.catalog.Codecs;
import io.fluxstreams.sql.internal.catalog.KeyWindow;
import io.fluxstreams.sql.internal.catalog.Source;
import io.fluxstreams.sql.internal.value.Coercions;
import io.fluxstreams.sql.type.Row;
import io.fluxstreams.sql.type.SqlType;
import io.fluxstreams.sql.type.StructType;
import io.fluxstreams.window.Window;
import io.fluxstreams.window.Windowed;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.jspecify.annotations.Nullable;

/** Turns the records of one topic, as a job shows them, into the bytes of the topic's formats, and back. */
final class ShownRecords {
    private static final Serde<byte[]> BYTES = Serdes.ByteArray();

    private final Source source;
    private final Codecs codecs;
    private final String name;

    ShownRecords(Source source, Codecs codecs) {
        this.source = source;
        this.codecs = codecs;
        this.name = Objects.requireNonNull(source.topic());
    }

    /** A row as a JSON array, with its values as the format JSON writes them. */
    static List<?> show(Row row, Codecs codecs) {
        Object object = JobJson.read(text(json(codecs, FormatSpec.ofValue("result", row.type()))
                .serializer()
                .serialize("result", row)));
        return new ArrayList<>(JobJson.asObject(object, "A row").values());
    }

    /** The topic as bytes. A window ends the key's bytes, but has no part in choosing its partition. */
    @SuppressWarnings("unchecked")
    Topic<Object, byte[]> topic() {
        KeyWindow window = source.window();
        return Topic.of(name, (Serde<Object>) (Serde<?>) (window == null ? BYTES : window.serde(BYTES)), BYTES);
    }

    StreamRecord<Object, byte[]> parse(Map<?, ?> shown) {
        byte[] key = bytes(shown.get("key"), true);
        Object whole = key;
        if (source.window() != null && key != null) {
            Map<?, ?> window = JobJson.asObject(shown.get("window"), "The 'window' of a record of " + name);
            long start = JobJson.number(window, "start", 0, 0, Long.MAX_VALUE);
            Duration size = source.window().size();
            // The topic holds only the start of a window of a known size.
            long end = size == null
                    ? JobJson.number(window, "end", start, start, Long.MAX_VALUE)
                    : start + size.toMillis();
            whole = new Windowed<>(key, new Window(start, end));
        }
        Headers headers = new RecordHeaders();
        for (Object entry : JobJson.list(shown, "headers")) {
            Map<?, ?> header = JobJson.asObject(entry, "A header");
            Object value = header.get("value");
            headers.add(
                    JobJson.text(header.get("key"), "A header's key"),
                    value == null ? null : Base64.getDecoder().decode(JobJson.text(value, "A header's value")));
        }
        return StreamRecord.of(
                        whole,
                        bytes(shown.get("value"), false),
                        JobJson.number(shown, "timestamp", 0, 0, Long.MAX_VALUE))
                .withHeaders(headers);
    }

    Map<String, @Nullable Object> show(StreamRecord<Object, byte[]> record) {
        Object key = record.key();
        Object window = null;
        if (key instanceof Windowed<?> windowed) {
            key = windowed.key();
            boolean session = Objects.requireNonNull(source.window()).size() == null;
            window = JobJson.object(
                    "start",
                    windowed.window().start(),
                    "end",
                    windowed.window().end(),
                    "type",
                    session ? "session" : "time");
        }
        List<?> headers = Stream.of(record.headers().toArray())
                .map(header -> JobJson.object(
                        "key",
                        header.key(),
                        "value",
                        header.value() == null ? null : Base64.getEncoder().encodeToString(header.value())))
                .toList();
        return JobJson.object(
                "topic",
                name,
                "key",
                shown((byte[]) key, true),
                "value",
                shown(record.value(), false),
                "timestamp",
                record.timestamp(),
                "headers",
                headers,
                "window",
                window);
    }

    private byte @Nullable [] bytes(@Nullable Object shown, boolean isKey) {
        if (shown == null) {
            return null;
        }
        SqlType number = kafkaNumber(isKey);
        if (number != null) {
            Row row = Row.of(columns(isKey), Coercions.literal(shown.toString(), number));
            return serde(isKey).serializer().serialize(name, row);
        }
        return switch (format(isKey)) {
            case "JSON" -> utf8(JobJson.write(shown));
            case "KAFKA", "DELIMITED", "NONE" -> utf8(shown instanceof String text ? text : JobJson.write(shown));
            default ->
                serde(isKey)
                        .serializer()
                        .serialize(name, asJson(isKey).deserializer().deserialize(name, utf8(JobJson.write(shown))));
        };
    }

    private @Nullable Object shown(byte @Nullable [] bytes, boolean isKey) {
        if (bytes == null) {
            return null;
        }
        if (kafkaNumber(isKey) != null) {
            return serde(isKey).deserializer().deserialize(name, bytes).get(0);
        }
        return switch (format(isKey)) {
            case "JSON" -> JobJson.read(text(bytes));
            case "KAFKA", "DELIMITED", "NONE" -> text(bytes);
            default ->
                JobJson.read(text(asJson(isKey)
                        .serializer()
                        .serialize(name, serde(isKey).deserializer().deserialize(name, bytes))));
        };
    }

    /** The column's type, if it is a number in the format KAFKA. */
    private @Nullable SqlType kafkaNumber(boolean isKey) {
        StructType columns = columns(isKey);
        return format(isKey).equals("KAFKA")
                        && columns.size() == 1
                        && columns.field(0).type().kind().isNumber()
                ? columns.field(0).type()
                : null;
    }

    private String format(boolean isKey) {
        return (isKey ? source.keyEncoding() : source.valueEncoding()).format();
    }

    private StructType columns(boolean isKey) {
        return isKey ? source.keyType() : source.valueType();
    }

    private Serde<Row> serde(boolean isKey) {
        return isKey ? codecs.rowKeys(source) : codecs.values(source);
    }

    private Serde<Row> asJson(boolean isKey) {
        return json(codecs, isKey ? FormatSpec.ofKey(name, columns(true)) : FormatSpec.ofValue(name, columns(false)));
    }

    private static Serde<Row> json(Codecs codecs, FormatSpec spec) {
        return codecs.formats().serde("JSON", spec);
    }

    private static byte[] utf8(String text) {
        return text.getBytes(StandardCharsets.UTF_8);
    }

    private static String text(byte[] bytes) {
        return new String(bytes, StandardCharsets.UTF_8);
    }
}
